/* The cells of keys: filling them, comparing them, and the one copy of each text. */
#include "ledger/count/keys.h"

void keys_fill(const struct keys *keys, struct key_reader *reader, const struct piece *piece,
	       struct cell *cells)
{
	VECTOR_EACH(key, keys) {
		(*key)->fill(reader, *key, piece, cells);
		cells += key_width(*key);
	}
}

void keys_fill_others(const struct keys *keys, struct cell *cells)
{
	VECTOR_EACH(key, keys)
		for (size_t i = 0; i < key_width(*key); i++)
			*cells++ = i ? (struct cell){ 0 } : cell_text("(others)");
}

size_t keys_width(const struct keys *keys)
{
	size_t width = 0;

	VECTOR_EACH(key, keys)
		width += key_width(*key);
	return width;
}

static int by_cell(const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind || a->kind == CELL_UNKNOWN)
		return COMPARE(a->kind, b->kind);
	return a->kind == CELL_INTEGER ? COMPARE(a->integer, b->integer) : strcmp(a->text, b->text);
}

int key_cells_compare(const struct cell *a, const struct cell *b, size_t count)
{
	int order = 0;

	for (size_t i = 0; i < count && order == 0; i++)
		order = by_cell(&a[i], &b[i]);
	return order;
}

const char *key_cell_text(const struct cell *cell, struct buffer *scratch)
{
	if (cell->kind != CELL_INTEGER)
		return cell->text;
	buffer_reset(scratch);
	buffer_add_number(scratch, (uint64_t)cell->integer, 1);
	return buffer_string(scratch);
}

static const struct intern *names_of(const struct key_reader *reader, const struct key *key)
{
	if (key->is_label)
		return &reader->data->runs.values[key->label];
	if (key->facet)
		return dataset_names(reader->data, key_facet(key));
	return key->fields == BIT(FIELD_NAME) ? &reader->data->runs.names : reader->texts;
}

const char *key_find_text(const struct key_reader *reader, const struct key *key, const char *name)
{
	const struct intern *sets[] = { names_of(reader, key), reader->texts };

	for (size_t i = 0; i < ARRAY_LEN(sets); i++) {
		uint32_t id = intern_find(sets[i], span_of(name_or_unknown(name)));

		if (id)
			return intern_string(sets[i], id);
	}
	return NULL;
}

const char *key_text(struct key_reader *reader, const struct key *key, const char *name)
{
	const char *found = key_find_text(reader, key, name);

	return found ? found : intern_keep(reader->texts, span_of(name_or_unknown(name)));
}

void key_reader_release(struct key_reader *reader)
{
	MAP_RELEASE(&reader->groups);
	MAP_RELEASE(&reader->holders);
	MAP_RELEASE(&reader->grants);
	buffer_release(&reader->scratch);
}
