/* Allocation that does not fail, and arrays that grow. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Name the function that ends the program when memory runs out. The default is abort(). */
void memory_on_exhaustion(void (*give_up)(void));
_Noreturn void memory_exhausted(void);

/* None of these returns NULL. The caller frees the result. */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_copy_string(const char *text) __attribute__((returns_nonnull));

/* Make room for `wanted` items, doubling so that appending takes constant time. */
static inline void *memory_grow(void *items, size_t *room, size_t wanted, size_t size)
{
	if (items && wanted <= *room)
		return items;
	*room = wanted > *room * 2 ? wanted : *room * 2;
	return memory_resize(items, *room, size);
}

/* qsort() that accepts an empty array at NULL. */
void memory_sort(void *items, size_t count, size_t size,
		 int (*compare)(const void *, const void *));

/*
 * In ascending order, and for many numbers several times as fast as qsort(). Those that differ only
 * below the `lowest` bit come in any order.
 */
void memory_sort_from_bit(uint64_t *numbers, size_t count, unsigned lowest);

static inline void memory_sort_numbers(uint64_t *numbers, size_t count)
{
	memory_sort_from_bit(numbers, count, 0);
}

/* For memory_sort(). */
int memory_compare_int64(const void *a, const void *b);

/* An array that grows. All zero is empty; free(vector.items) releases it. */
#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */           \
		size_t count, room;                                                                \
	}

/* Append an item, not yet set, and point to it. Earlier items may move. */
#define VECTOR_PUSH(vector)                                                                        \
	((vector)->items = memory_grow((vector)->items, &(vector)->room, (vector)->count + 1,      \
				       sizeof(*(vector)->items)),                                  \
	 &(vector)->items[(vector)->count++])

/* Append items of all zero until there are at least so many. */
#define VECTOR_LENGTHEN(vector, length)                                                            \
	while ((vector)->count < (length))                                                         \
	memset(VECTOR_PUSH(vector), 0, sizeof(*(vector)->items))

#define VECTOR_SORT(vector, compare)                                                               \
	memory_sort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)

/* Loop with `item` pointing to each in turn. The vector must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define VECTOR_EACH(item, vector)                                                                  \
	for (__typeof__(*(vector)->items) *item = (vector)->items;                                 \
	     item && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
