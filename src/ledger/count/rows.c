/* Finding a row by its keys, and its pieces by the row. */
#include "ledger/count/stages.h"

static uint64_t word_of(const struct cell *cell)
{
	return cell->kind == CELL_INTEGER ? (uint64_t)cell->integer : (uintptr_t)cell->text;
}

/* The row of an unused budget has no run, but its name among the run's cells. */
static const struct cell *last_known(const struct cell *cells, size_t count)
{
	while (count > 1 && cells[count - 1].kind == CELL_UNKNOWN)
		count--;
	return &cells[count - 1];
}

/* A word for each key. No two runs share a row, however alike their cells are. */
static struct span identify(const struct tally *tally, const struct cell *cells,
			    const struct run *run, uint64_t words[MOST_KEYS])
{
	const struct keys *keys = &tally->request.keys;

	for (size_t i = 0; i < keys->count; cells += key_width(keys->items[i++])) {
		if (!keys->items[i]->is_per_run)
			words[i] = word_of(cells);
		else if (run)
			words[i] = (uintptr_t)run;
		else
			words[i] = word_of(last_known(cells, key_width(keys->items[i])));
	}
	return (struct span){ (const char *)words, keys->count * sizeof(*words) };
}

static struct row *add_row(struct tally *tally, const struct cell *cells, const struct step *step,
			   const struct run *run)
{
	uint64_t words[MOST_KEYS];
	struct row *row = MAP_ADD(&tally->rows, identify(tally, cells, run, words), NULL);

	if (!row->keys) {
		row->keys = memory_resize(NULL, tally->width, sizeof(*cells));
		memcpy(row->keys, cells, tally->width * sizeof(*cells));
		row->window = step->dates;
	}
	return row;
}

/* Returns whether the row is undivided, and then leaves only that key's cell. */
static bool undivide(const struct tally *tally, struct cell *cells)
{
	const struct tally_request *request = &tally->request;

	if (!request->undivided.key ||
	    !intern_has(request->undivided.values, request->payer ? request->payer : cells->text))
		return false;
	VECTOR_EACH(key, &request->keys) {
		if (*key != request->undivided.key)
			memset(cells, 0, key_width(*key) * sizeof(*cells));
		cells += key_width(*key);
	}
	return true;
}

struct row *rows_find_for(struct tally *tally, const struct piece *piece)
{
	const struct keys *keys = &tally->request.keys;
	struct step *step = &tally->steps.items[piece->step - tally->steps.items];
	uint32_t *known = tally->label_rows ? &tally->label_rows[piece->run->labels] : &step->row;
	struct cell cells[MOST_KEY_CELLS];
	struct row *row;

	if (*known)
		return &tally->rows.items[*known - 1];
	keys_fill(keys, &tally->reader, piece, cells);
	row = add_row(tally, cells, step, undivide(tally, cells) ? NULL : piece->run);
	if (tally->label_rows || (keys->count == 1 && keys->items[0]->is_time))
		*known = (uint32_t)(row - tally->rows.items) + 1;
	return row;
}

uint64_t rows_first_word(const struct tally *tally, uint32_t row)
{
	uint64_t word;

	memcpy(&word, MAP_KEY(&tally->rows, &tally->rows.items[row]).ptr, sizeof(word));
	return word;
}

const struct row *tally_find_row(const struct tally *tally, const struct cell *keys)
{
	struct cell own[MOST_KEY_CELLS], *cell = own;
	uint64_t words[MOST_KEYS];

	memcpy(own, keys, tally->width * sizeof(*own));
	VECTOR_EACH(key, &tally->request.keys) {
		if (cell->kind == CELL_TEXT &&
		    !(cell->text = key_find_text(&tally->reader, *key, cell->text)))
			return NULL;
		cell += key_width(*key);
	}
	return MAP_FIND(&tally->rows, identify(tally, own, NULL, words));
}

void tally_add_row(struct tally *tally, const struct cell *keys, const struct step *step)
{
	struct cell own[MOST_KEY_CELLS], *cell = own;

	memcpy(own, keys, tally->width * sizeof(*own));
	VECTOR_EACH(key, &tally->request.keys)
		for (size_t i = 0; i < key_width(*key); i++, cell++)
			if (cell->kind == CELL_TEXT && !(*key)->is_price)
				cell->text = key_text(&tally->reader, *key, cell->text);
	if (tally->quantity_cell)
		own[tally->quantity_cell].text = NO_QUANTITY;
	add_row(tally, own, step, NULL);
}

const struct windows *tally_gaps_of(const struct tally *tally, const struct row *row)
{
	const char *cluster = NULL;
	size_t cell = 0;

	VECTOR_EACH(key, &tally->request.keys) {
		if (row->keys && (*key)->facet == BIT(FACET_CLUSTER))
			cluster = row->keys[cell].text;
		cell += key_width(*key);
	}
	return gaps_of(tally->request.gaps, cluster);
}

void rows_place_pieces(struct tally *tally)
{
	uint32_t *end;

	if (tally->pieces.count > UINT32_MAX)
		memory_exhausted();
	tally->total.piece_count = (uint32_t)tally->pieces.count;
	if (tally->pieces.count == 0)
		return;
	end = tally->places = memory_resize(NULL, tally->pieces.count, sizeof(*end));
	VECTOR_EACH(row, &tally->rows)
		row->places = end += row->piece_count;
	for (uint32_t place = tally->total.piece_count; place-- > 0;)
		*--tally->rows.items[tally->pieces.items[place].row].places = place;
}

void tally_fold(struct tally *tally)
{
	struct row *others = &tally->others;
	size_t count = 0;

	others->window = tally->total.window;
	VECTOR_EACH(row, &tally->rows) {
		if (!row->is_folded)
			continue;
		for (enum piece_kind kind = 0; kind < PIECE_KIND_COUNT; kind++)
			others->gpu_seconds[kind] += row->gpu_seconds[kind];
		others->held_in_gaps_s += row->held_in_gaps_s;
		others->abandoned += row->abandoned;
		others->cost += row->cost;
		/* With no pieces, each run is in one row. */
		others->runs += tally->pieces.count ? 0 : row->runs;
		count += row->piece_count;
	}
	others->places = memory_resize(NULL, count, sizeof(*others->places));
	for (uint32_t place = 0; others->piece_count < count; place++) {
		if (!tally->rows.items[tally->pieces.items[place].row].is_folded)
			continue;
		others->places[others->piece_count++] = place;
		row_count_run(others, &tally->pieces.items[place]);
	}
}
