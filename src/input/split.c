#include "gpuacct/input/split.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

static size_t split_by_memchr(const char *line, char delimiter, uint32_t *edges, size_t most)
{
	const char *end = rawmemchr(line, '\n');
	size_t count = 0;

	edges[0] = 0;
	for (const char *at = line; (at = memchr(at, delimiter, (size_t)(end - at)));) {
		if (++count >= most)
			return 0;
		edges[count] = (uint32_t)(++at - line);
	}
	edges[++count] = (uint32_t)(end + 1 - line);
	return count;
}

#ifdef __x86_64__
#define NEEDS_AVX2 __attribute__((target("avx2,bmi,popcnt")))

/* Bit i says whether byte i of a 64-byte block is the one sought. */
NEEDS_AVX2 static inline uint64_t find_byte(const char *block, char byte)
{
	__m256i sought = _mm256_set1_epi8(byte);
	__m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), sought);
	__m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), sought);

	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
							     << 32;
}

NEEDS_AVX2 static size_t split_by_avx2(const char *line, char delimiter, uint32_t *edges,
				       size_t most)
{
	size_t count = 0;

	edges[0] = 0;
	for (uint32_t at = 0; count <= most; at += 64) {
		uint64_t ends = find_byte(line + at, '\n');
		uint64_t marks = (find_byte(line + at, delimiter) | ends) & (ends ^ (ends - 1));
		uint32_t *edge = edges + count + 1;

		count += (size_t)__builtin_popcountll(marks);
		/* Storing a few edges too many is cheaper than a branch that is hard to foresee. */
		do {
#pragma GCC unroll 6
			for (int i = 0; i < 6; i++) {
				*edge++ = at + 1 + (uint32_t)_tzcnt_u64(marks);
				marks &= marks - 1;
			}
		} while (marks);
		if (ends)
			return count <= most ? count : 0;
	}
	return 0;
}
#endif

line_splitter *split_choose(void)
{
#ifdef __x86_64__
	const char *limit = getenv("GPUACCT_SIMD");

	if (!(limit && strcmp(limit, "none") == 0) && __builtin_cpu_supports("avx2") &&
	    __builtin_cpu_supports("bmi"))
		return split_by_avx2;
#endif
	return split_by_memchr;
}
