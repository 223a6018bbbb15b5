#include "ledger/count/conditions.h"

const struct intern *conditions_values(const struct conditions *conditions, const char *key)
{
	VECTOR_EACH(condition, conditions)
		if (strcmp(condition->key->name, key) == 0)
			return &condition->values;
	return NULL;
}

static bool note_match(struct matches *matches, size_t index, struct span text)
{
	const struct intern *values = &matches->conditions->items[index].values;
	uint32_t id = intern_find(values, text);

	if (!matches->is_matched[index])
		matches->is_matched[index] = memory_zeroed((size_t)values->count + 1, sizeof(bool));
	matches->is_matched[index][id] = true;
	return id != 0;
}

static bool text_passes(struct matches *matches, size_t index, const char *text)
{
	bool passes = note_match(matches, index, span_of(text));

	/* 123 takes in the tasks 123_4 and the components 123+1. */
	if (matches->conditions->items[index].key == &job_key)
		passes |= note_match(matches, index, (struct span){ text, strcspn(text, "_+") });
	return passes;
}

/* Every condition is tried, so that only a value that nothing has is left unmatched. */
bool matches_try(struct matches *matches, struct key_reader *reader, const struct piece *piece,
		 enum key_stage stage)
{
	bool passes = true;

	for (size_t i = 0; i < matches->conditions->count; i++) {
		const struct key *key = matches->conditions->items[i].key;
		struct cell cell;

		if (key_stage(key) != stage)
			continue;
		key->fill(reader, key, piece, &cell);
		if (key->is_label && cell.text == matches->last_passed[i])
			continue;
		if (cell.kind != CELL_UNKNOWN &&
		    text_passes(matches, i, key_cell_text(&cell, &reader->scratch)))
			matches->last_passed[i] = cell.text;
		else
			passes = false;
	}
	return passes;
}

void matches_release(struct matches *matches)
{
	for (size_t i = 0; i < ARRAY_LEN(matches->is_matched); i++)
		free(matches->is_matched[i]);
}
