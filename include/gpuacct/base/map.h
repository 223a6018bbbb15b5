/* Values by key, in order of arrival. A key is any bytes: text, or BYTES_OF() a struct. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"

/* All zero is empty. It is also a VECTOR of its values, which move as it grows. */
#define MAP(type)                                                                                  \
	struct {                                                                                   \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */           \
		size_t count, room;                                                                \
		struct intern keys;                                                                \
	}

/* The object must have no padding. */
#define BYTES_OF(object) ((struct span){ (const char *)&(object), sizeof(object) })

/* Point to the value for a key. A new one is all zero, and sets *is_new unless that is NULL. */
#define MAP_ADD(map, key, is_new)                                                                  \
	((map)->items =                                                                            \
		 memory_grow((map)->items, &(map)->room, (map)->count + 1, sizeof(*(map)->items)), \
	 (__typeof__((map)->items))map_claim((map)->items, sizeof(*(map)->items), &(map)->count,   \
					     intern_add(&(map)->keys, map_key(key)), is_new))

/* The value for a key, or NULL. */
#define MAP_FIND(map, key)                                                                         \
	((__typeof__((map)->items))map_item((map)->items, sizeof(*(map)->items),                   \
					    intern_find(&(map)->keys, map_key(key))))

/*
 * The same where all keys have one length, and most are told by a number that is at hand. The key
 * that was last found under that number is tried first, which saves hashing. All zero is no hint.
 */
struct map_hints {
	uint32_t ids[2048];
};

#define MAP_FIND_HINTED(map, key, hints, number)                                                   \
	((__typeof__((map)->items))map_item((map)->items, sizeof(*(map)->items),                   \
					    map_follow_hint(&(map)->keys, key, hints, number)))

#define MAP_KEY(map, item) intern_span(&(map)->keys, (uint32_t)((item) - (map)->items) + 1)

#define MAP_RELEASE(map)                                                                           \
	(free((map)->items), intern_release(&(map)->keys), memset(map, 0, sizeof(*(map))))

/* No bytes have no number among the keys, so they are kept as one NUL, which reads as no text. */
static inline struct span map_key(struct span key)
{
	return key.len ? key : (struct span){ "", 1 };
}

static inline void *map_item(void *items, size_t size, uint32_t id)
{
	return id ? (char *)items + (id - 1) * size : NULL;
}

static inline uint32_t map_follow_hint(const struct intern *keys, struct span key,
				       struct map_hints *hints, uint32_t number)
{
	uint32_t *id = &hints->ids[number % (sizeof(hints->ids) / sizeof(*hints->ids))];

	if (!*id || memcmp(intern_string(keys, *id), key.ptr, key.len) != 0)
		*id = intern_find(keys, key);
	return *id;
}

static inline void *map_claim(void *items, size_t size, size_t *count, uint32_t id, bool *is_new)
{
	char *item = (char *)items + (id - 1) * size;

	if (is_new)
		*is_new = id > *count;
	if (id > *count) {
		memset(item, 0, size);
		*count = id;
	}
	return item;
}
