#include "gpuacct/base/memory.h"

#include <stdint.h>
#include <string.h>

#include "gpuacct/base/macros.h"

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*give_up)(void))
{
	exhaustion_handler = give_up;
}

void memory_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

static void *granted(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return granted(calloc(count ? count : 1, size));
}

void *memory_resize(void *items, size_t count, size_t size)
{
	if (count > SIZE_MAX / size)
		memory_exhausted();
	return granted(realloc(items, count ? count * size : 1));
}

char *memory_copy_string(const char *text)
{
	return granted(strdup(text));
}

void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

int memory_compare_int64(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A radix sort, which passes over the bytes in which all are alike. */
void memory_sort_from_bit(uint64_t *numbers, size_t count, unsigned lowest)
{
	enum {
		DIGITS = 256
	};
	uint64_t *from = numbers, *to, *spare, differing = 0;

	if (count < DIGITS / 4) {
		memory_sort(numbers, count, sizeof(*numbers), compare_numbers);
		return;
	}
	to = spare = memory_resize(NULL, count, sizeof(*spare));
	for (size_t i = 0; i < count; i++)
		differing |= numbers[i] ^ numbers[0];
	for (unsigned shift = lowest; shift < 64; shift += 8) {
		size_t next[DIGITS + 1] = { 0 };

		if ((differing >> shift) % DIGITS == 0)
			continue;
		for (size_t i = 0; i < count; i++)
			next[(from[i] >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[(from[i] >> shift) % DIGITS]++] = from[i];
		from = to;
		to = from == spare ? numbers : spare;
	}
	if (from != numbers)
		memcpy(numbers, from, count * sizeof(*numbers));
	free(spare);
}
