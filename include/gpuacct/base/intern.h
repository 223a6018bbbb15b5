/*
 * A set of byte strings, numbered in order of arrival, so that a run holds a
 * number in place of a name. All zero is an empty set. Number 0 is always the
 * empty string; the others run from 1 to `count`. Stored strings end in NUL,
 * are aligned for uint32_t, and stay where they are until intern_release().
 */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/span.h"

struct intern_slot {
	uint32_t hash, id;
};

struct intern {
	uint32_t count;
	struct span *strings; /* by number */
	struct intern_slot *slots;
	size_t slot_count; /* a power of two */
	struct intern_block *blocks;
};

uint32_t intern_add(struct intern *set, struct span text);

/* The number of `text`, or 0 if it is not in the set. */
uint32_t intern_find(const struct intern *set, struct span text);

void intern_add_all(struct intern *set, const struct intern *from);
/* Add its strings to `out` in order. */
void intern_join_sorted(const struct intern *set, const char *between, struct buffer *out);

static inline void intern_list_sorted(const struct intern *set, struct buffer *out)
{
	intern_join_sorted(set, ", ", out);
}

void intern_release(struct intern *set);

static inline struct span intern_span(const struct intern *set, uint32_t id)
{
	return id ? set->strings[id] : (struct span){ "", 0 };
}

static inline const char *intern_string(const struct intern *set, uint32_t id)
{
	return intern_span(set, id).ptr;
}

static inline uint32_t intern_add_string(struct intern *set, const char *text)
{
	return intern_add(set, span_of(text));
}

/* The set's own copy of `text`. */
static inline const char *intern_keep(struct intern *set, struct span text)
{
	return intern_string(set, intern_add(set, text));
}

static inline bool intern_has(const struct intern *set, const char *text)
{
	return intern_find(set, span_of(text)) != 0;
}
