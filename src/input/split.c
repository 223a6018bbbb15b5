#include "gpuacct/input/split.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "gpuacct/base/speed.h"

/* Bit i says whether byte i of a 64-byte block is the one sought. */
typedef uint64_t byte_finder(const char *block, char byte);

static ALWAYS_INLINE size_t split_with(byte_finder *find, const char *line, char delimiter,
				       uint32_t *edges, size_t most)
{
	size_t count = 0;

	edges[0] = 0;
	for (uint32_t at = 0; count <= most; at += 64) {
		uint64_t ends = find(line + at, '\n');
		uint64_t marks = (find(line + at, delimiter) | ends) & (ends ^ (ends - 1));
		uint32_t *edge = edges + count + 1;

		count += (size_t)__builtin_popcountll(marks);
		/* Storing a few edges too many is cheaper than a branch that is hard to foresee. */
		do {
#pragma GCC unroll 6
			for (int i = 0; i < 6; i++) {
				*edge++ = at + 1 +
					  (uint32_t)__builtin_ctzll(marks | UINT64_C(1) << 63);
				marks &= marks - 1;
			}
		} while (marks);
		if (ends)
			return count <= most ? count : 0;
	}
	return 0;
}

static ALWAYS_INLINE uint64_t find_portably(const char *block, char byte)
{
	const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
	uint64_t found = 0, word;

	for (int at = 0; at < 64; at += 8) {
		memcpy(&word, block + at, sizeof(word));
		word = le64toh(word) ^ (unsigned char)byte * UINT64_C(0x0101010101010101);
		word = ~(((word & low_bits) + low_bits) | word | low_bits);
		found |= (word * 0x0002040810204081U) >> 56 << at;
	}
	return found;
}

static size_t split_portably(const char *line, char delimiter, uint32_t *edges, size_t most)
{
	return split_with(find_portably, line, delimiter, edges, most);
}

#ifdef __x86_64__
#define NEEDS_AVX2 __attribute__((target("avx2,bmi,popcnt")))

static ALWAYS_INLINE uint64_t find_sse2(const char *block, char byte)
{
	uint64_t found = 0;

#pragma GCC unroll 4
	for (int at = 0; at < 64; at += 16) {
		__m128i bytes = _mm_loadu_si128((const void *)(block + at));

		found |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)))
			 << at;
	}
	return found;
}

static size_t split_sse2(const char *line, char delimiter, uint32_t *edges, size_t most)
{
	return split_with(find_sse2, line, delimiter, edges, most);
}

NEEDS_AVX2 static ALWAYS_INLINE uint64_t find_avx2(const char *block, char byte)
{
	__m256i sought = _mm256_set1_epi8(byte);
	__m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), sought);
	__m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), sought);

	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
							     << 32;
}

NEEDS_AVX2 static size_t split_avx2(const char *line, char delimiter, uint32_t *edges, size_t most)
{
	return split_with(find_avx2, line, delimiter, edges, most);
}
#endif

line_splitter *split_choose(void)
{
	const char *limit = getenv("GPUACCT_SIMD");

	if (limit && strcmp(limit, "none") == 0)
		return split_portably;
#ifdef __x86_64__
	if ((limit && strcmp(limit, "sse2") == 0) || !__builtin_cpu_supports("avx2") ||
	    !__builtin_cpu_supports("bmi"))
		return split_sse2;
	return split_avx2;
#else
	return split_portably;
#endif
}
