#pragma once

#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(number) (1U << (number))

/* These evaluate their arguments twice. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

static inline void free_at(void *pointer)
{
	free(*(void **)pointer);
}

/* A local struct that NAME_release() ends with its block, and a local pointer that free() does. */
#define SCOPED(name) __attribute__((cleanup(name##_release))) struct name
#define OWNED __attribute__((cleanup(free_at)))
