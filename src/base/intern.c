#include "gpuacct/base/intern.h"

#include "gpuacct/base/macros.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/speed.h"

enum {
	FIRST_SLOT_COUNT = 32,
	PIECE = 16,

	SPARSE_UP_TO = 8192,
	SMALLEST_BLOCK = 256,
	LARGEST_BLOCK = 1 << 20,
};

struct intern_block {
	struct intern_block *older;
	size_t used, size;
	char bytes[];
};

static inline uint64_t load(const char *bytes, size_t len)
{
	uint64_t word = 0;

	memcpy(&word, bytes, len);
	return word;
}

/* Up to 16 bytes as two words. The loads overlap, so that no length needs a loop. */
static inline void load_short(struct span text, uint64_t words[2])
{
	const char *end = text.ptr + text.len;

	if (text.len >= 8) {
		words[0] = load(text.ptr, 8);
		words[1] = load(end - 8, 8);
	} else if (text.len >= 4) {
		words[0] = load(text.ptr, 4);
		words[1] = load(end - 4, 4);
	} else {
		words[0] = load(text.ptr, 1) << 8 | load(text.ptr + text.len / 2, 1);
		words[1] = load(end - 1, 1);
	}
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	__extension__ unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
	return a * (b | 1) ^ (a >> 32) * (b >> 32) ^ (a * b) >> 32;
#endif
}

/*
 * Users choose job names, so the seed must not be theirs to know: it comes from
 * where the system placed the program. No number depends on a hash.
 */
static ALWAYS_INLINE uint32_t hash_of(struct span text)
{
	static const char anchor;
	const uint64_t seed = (uintptr_t)&anchor * 0x9e3779b97f4a7c15U;
	uint64_t state = text.len, words[2];

	if (text.len <= PIECE) {
		load_short(text, words);
		return (uint32_t)mix(state + mix(words[0] + seed, words[1] ^ seed),
				     0x9e3779b97f4a7c15U);
	}
	for (size_t at = 0; at < text.len; at += PIECE) {
		const char *bytes = text.ptr + LESSER(at, text.len - PIECE);

		state = state * 5 + mix(load(bytes, 8) + seed, load(bytes + 8, 8) ^ seed);
	}
	return (uint32_t)mix(state, 0x9e3779b97f4a7c15U);
}

/* The slot that holds `text`, or the free one where it belongs. */
static ALWAYS_INLINE struct intern_slot *slot_for(const struct intern *set, struct span text,
						  uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct intern_slot *slot = &set->slots[at & (set->slot_count - 1)];

		if (!slot->id || (slot->hash == hash && span_equal(set->strings[slot->id], text)))
			return slot;
	}
}

/* Most lookups are in small tables, where room is cheap and a second probe is not. */
static size_t capacity_of(size_t slot_count)
{
	return slot_count <= SPARSE_UP_TO ? slot_count / 4 : slot_count / 2;
}

static void double_slots(struct intern *set)
{
	size_t count = set->slot_count ? set->slot_count * 2 : FIRST_SLOT_COUNT;
	struct intern_slot *slots = memory_zeroed(count, sizeof(*slots));

	if (count > UINT32_MAX / 2)
		memory_exhausted();
	for (size_t i = 0; i < set->slot_count; i++) {
		size_t at = set->slots[i].hash;

		if (!set->slots[i].id)
			continue;
		while (slots[at & (count - 1)].id)
			at++;
		slots[at & (count - 1)] = set->slots[i];
	}
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
	set->strings = memory_resize(set->strings, capacity_of(count) + 1, sizeof(*set->strings));
}

static struct span store(struct intern *set, struct span text)
{
	size_t needed = (text.len + sizeof(uint32_t)) & ~(sizeof(uint32_t) - 1);
	struct intern_block *block = set->blocks;
	char *copy;

	if (!block || block->size - block->used < needed) {
		size_t size = block ? LESSER(block->size * 2, LARGEST_BLOCK) : SMALLEST_BLOCK;

		size = GREATER(size, needed);
		block = memory_resize(NULL, sizeof(*block) + size, 1);
		*block = (struct intern_block){ .older = set->blocks, .size = size };
		set->blocks = block;
	}
	copy = block->bytes + block->used;
	block->used += needed;
	memcpy(copy, text.ptr, text.len);
	copy[text.len] = '\0';
	return (struct span){ copy, text.len };
}

uint32_t intern_add(struct intern *set, struct span text)
{
	struct intern_slot *slot;
	uint32_t hash;

	if (text.len == 0)
		return 0;
	if (set->count >= capacity_of(set->slot_count))
		double_slots(set);
	hash = hash_of(text);
	slot = slot_for(set, text, hash);
	if (!slot->id) {
		*slot = (struct intern_slot){ hash, ++set->count };
		set->strings[slot->id] = store(set, text);
	}
	return slot->id;
}

uint32_t intern_find(const struct intern *set, struct span text)
{
	return text.len && set->count ? slot_for(set, text, hash_of(text))->id : 0;
}

void intern_add_all(struct intern *set, const struct intern *from)
{
	for (uint32_t id = 1; id <= from->count; id++)
		intern_add(set, intern_span(from, id));
}

static int by_string(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void intern_join_sorted(const struct intern *set, const char *between, struct buffer *out)
{
	VECTOR(const char *) names = { 0 };

	for (uint32_t id = 1; id <= set->count; id++)
		*VECTOR_PUSH(&names) = intern_string(set, id);
	VECTOR_SORT(&names, by_string);
	for (size_t i = 0; i < names.count; i++)
		buffer_printf(out, "%s%s", i ? between : "", names.items[i]);
	free(names.items);
}

void intern_release(struct intern *set)
{
	while (set->blocks) {
		struct intern_block *older = set->blocks->older;

		free(set->blocks);
		set->blocks = older;
	}
	free(set->strings);
	free(set->slots);
	*set = (struct intern){ 0 };
}
