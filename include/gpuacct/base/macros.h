#pragma once

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(number) (1U << (number))

/* These evaluate their arguments twice. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
