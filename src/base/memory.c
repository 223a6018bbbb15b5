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
