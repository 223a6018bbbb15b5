/* Whether a piece meets the conditions of --where, and which of their values nothing had. */
#pragma once

#include "ledger/count/keys.h"

/* Set `conditions`, and leave the rest zero. */
struct matches {
	const struct conditions *conditions;
	bool *is_matched[MOST_KEYS]; /* for each condition, by the number of its value */
	/* A label's one copy: a statement's runs all have the same. */
	const char *last_passed[MOST_KEYS];
};

/* The values that the condition on a key lists, or NULL. */
const struct intern *conditions_values(const struct conditions *conditions, const char *key);

/* Try the conditions of one stage. */
bool matches_try(struct matches *matches, struct key_reader *reader, const struct piece *piece,
		 enum key_stage stage);

static inline bool matches_have(const struct matches *matches, size_t condition, uint32_t value)
{
	return matches->is_matched[condition] && matches->is_matched[condition][value];
}

void matches_release(struct matches *matches);
