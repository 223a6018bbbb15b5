#include "ledger/run_list.h"

#include "ledger/order.h"

#define ROWS_AHEAD ((size_t)8)

struct listed_run {
	int64_t gpu_seconds;
	uint64_t job_start; /* the first bytes of its id, which settle most ties */
	const struct run *run;
};

struct run_list {
	VECTOR(struct listed_run) runs;
	struct row others;
	size_t largest;	 /* how many are shown, if size decides that; else 0 */
	int64_t least_s; /* no smaller run is among them */
	size_t fold_at;	 /* the count at which that is next worked out */
	int64_t total_s;
	struct keys keys;
	size_t width;
	struct key_reader readers[2]; /* each holds the texts of one row */
	struct cell cells[MOST_KEY_CELLS + STANDARD_COLUMN_COUNT];
};

static void fold(struct run_list *list, const struct listed_run *listed)
{
	list->others.gpu_seconds[PIECE_HELD] += listed->gpu_seconds;
	list->others.runs++;
}

/* Fold the runs that are smaller than all of the largest, and so need no place in the order. */
static void fold_small(struct run_list *list)
{
	const size_t count = list->runs.count;
	OWNED uint64_t *sizes = memory_resize(NULL, count, sizeof(*sizes));

	for (size_t i = 0; i < count; i++)
		sizes[i] = (uint64_t)list->runs.items[i].gpu_seconds;
	memory_sort_numbers(sizes, count);
	list->least_s = (int64_t)sizes[count - list->largest];
	list->runs.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (list->runs.items[i].gpu_seconds >= list->least_s)
			list->runs.items[list->runs.count++] = list->runs.items[i];
		else
			fold(list, &list->runs.items[i]);
	}
	list->fold_at = 2 * list->runs.count;
}

static void add_piece(void *context, const struct piece *piece)
{
	struct run_list *list = context;

	if (list->runs.count == 0 || list->runs.items[list->runs.count - 1].run != piece->run) {
		if (list->runs.count &&
		    list->runs.items[list->runs.count - 1].gpu_seconds < list->least_s)
			fold(list, &list->runs.items[--list->runs.count]);
		else if (list->largest && list->runs.count > GREATER(list->largest, list->fold_at))
			fold_small(list);
		*VECTOR_PUSH(&list->runs) = (struct listed_run){ .run = piece->run };
	}
	list->runs.items[list->runs.count - 1].gpu_seconds += piece_seconds(piece, RESOURCE_GPU);
}

void run_list_begin(const struct plan *plan, struct tally_request *request, struct report *report)
{
	bool suits = plan->keys.items[0]->is_per_run && !plan->over.name.ptr &&
		     report->columns.count == report->key_count + STANDARD_COLUMN_COUNT;

	for (size_t i = 1; i < plan->keys.count; i++)
		suits &= plan->keys.items[i]->is_label;
	if (!suits)
		return;
	request->context = report->run_list = memory_zeroed(1, sizeof(struct run_list));
	request->add = add_piece;
	report->run_list->largest = order_sorted_key(plan) ? 0 : (size_t)plan->top;
}

static struct cell job_of(struct key_reader *reader, const struct run *run)
{
	struct cell id;

	job_key.fill(reader, &job_key, &(struct piece){ .run = run }, &id);
	return id;
}

static uint64_t start_of_job(struct key_reader *reader, const struct run *run)
{
	const char *id = job_of(reader, run).text;
	uint64_t start = 0;

	for (size_t i = 0; i < sizeof(start); i++)
		start = start << 8 | (*id ? (unsigned char)*id++ : 0);
	return start;
}

static void fill_keys(struct run_list *list, size_t reader, const struct run *run,
		      struct cell *cells)
{
	keys_fill(&list->keys, &list->readers[reader], &(struct piece){ .run = run }, cells);
}

static int by_size_then_keys(const void *left, const void *right, void *context)
{
	const struct listed_run *a = left, *b = right;
	struct run_list *list = context;
	struct cell cells[2][MOST_KEY_CELLS];

	if (a->gpu_seconds != b->gpu_seconds)
		return COMPARE(b->gpu_seconds, a->gpu_seconds);
	if (a->job_start != b->job_start)
		return COMPARE(a->job_start, b->job_start);
	if (a->run->job != b->run->job)
		return strcmp(job_of(&list->readers[0], a->run).text,
			      job_of(&list->readers[1], b->run).text);
	fill_keys(list, 0, a->run, cells[0]);
	fill_keys(list, 1, b->run, cells[1]);
	return key_cells_compare(cells[0], cells[1], list->width);
}

/* First by size as far as 32 bits tell it, which is quick, and then each set of equals. */
static void sort_runs(struct run_list *list)
{
	const size_t count = list->runs.count;
	OWNED uint64_t *order = memory_resize(NULL, count, sizeof(*order));
	struct listed_run *sorted;

	if (count > UINT32_MAX)
		memory_exhausted();
	for (size_t i = 0; i < count; i++)
		order[i] = ~(uint64_t)LESSER(list->runs.items[i].gpu_seconds, UINT32_MAX) << 32 | i;
	memory_sort_numbers(order, count);
	sorted = memory_resize(NULL, count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = list->runs.items[(uint32_t)order[i]];
	for (size_t first = 0, next = 1; first < count; first = next++) {
		while (next < count && order[next] >> 32 == order[first] >> 32)
			next++;
		qsort_r(&sorted[first], next - first, sizeof(*sorted), by_size_then_keys, list);
	}
	free(list->runs.items);
	list->runs.items = sorted;
	list->runs.room = count;
}

struct keyed_run {
	struct cell cell;
	size_t place; /* in order of size */
};

static int by_cell_then_place(const void *left, const void *right, void *key)
{
	const struct keyed_run *a = left, *b = right;
	int order = order_by_key(key, &a->cell, &b->cell);

	return order ? order : COMPARE(a->place, b->place);
}

/* Equals stay in order of size. */
static void sort_by_cell(struct run_list *list, const struct key *key, size_t index)
{
	const size_t count = list->runs.count;
	OWNED struct keyed_run *order = memory_resize(NULL, count, sizeof(*order));
	OWNED struct listed_run *by_size = list->runs.items;
	struct intern texts = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct cell *cell = &list->cells[index];

		fill_keys(list, 0, by_size[i].run, list->cells);
		/* The reader's own texts do not last, and a time is told by its instant. */
		if (cell->kind == CELL_TEXT)
			cell->text = cell->instant ? "" : intern_keep(&texts, span_of(cell->text));
		order[i] = (struct keyed_run){ *cell, i };
	}
	qsort_r(order, count, sizeof(*order), by_cell_then_place, (void *)key);
	intern_release(&texts);
	list->runs.items = memory_resize(NULL, count, sizeof(*by_size));
	for (size_t i = 0; i < count; i++)
		list->runs.items[i] = by_size[order[i].place];
}

/* Each standard column rises with the size or is the same for all, and so adds no order. */
static void put_in_order(struct run_list *list, const struct plan *plan)
{
	const size_t top = plan->top ? (size_t)plan->top : SIZE_MAX;
	const struct key *key = order_sorted_key(plan);

	VECTOR_EACH(listed, &list->runs)
		listed->job_start = start_of_job(list->readers, listed->run);
	sort_runs(list);
	if (key)
		sort_by_cell(list, key, plan->sort.index);
	while (list->runs.count > top)
		fold(list, &list->runs.items[--list->runs.count]);
}

const struct cell *run_list_row(struct run_list *list, size_t index)
{
	struct row row = list->others;

	/* In order of size, runs are all over memory, and would each be waited for. */
	if (index + 2 * ROWS_AHEAD < list->runs.count) {
		const struct run *far = list->runs.items[index + 2 * ROWS_AHEAD].run;
		const struct run *near = list->runs.items[index + ROWS_AHEAD].run;

		__builtin_prefetch(far);
		__builtin_prefetch(&far->allocation);
		if (near->details)
			__builtin_prefetch(
				&list->readers->data->runs.details.items[near->details - 1]);
	}
	if (index < list->runs.count) {
		row = (struct row){ .gpu_seconds[PIECE_HELD] = list->runs.items[index].gpu_seconds,
				    .runs = 1 };
		fill_keys(list, 0, list->runs.items[index].run, list->cells);
	} else {
		keys_fill_others(&list->keys, list->cells);
	}
	measures_fill_standard(&row, list->total_s, list->cells + list->width);
	return list->cells;
}

struct run_list *run_list_share(const struct run_list *list)
{
	struct run_list *shared;

	if (!list)
		return NULL;
	shared = memory_resize(NULL, 1, sizeof(*shared));
	*shared = *list;
	shared->readers[0].scratch = (struct buffer){ 0 };
	return shared;
}

void run_list_unshare(struct run_list *shared)
{
	if (shared)
		key_reader_release(shared->readers);
	free(shared);
}

static void make_cells(struct report *report)
{
	const size_t width = report->columns.count;

	report->run_list->readers[0].is_transient = false;
	report->cells = memory_resize(NULL, report->row_count, width * sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++)
		memcpy(&report->cells[i * width], run_list_row(report->run_list, i),
		       width * sizeof(struct cell));
	run_list_release(report);
}

void run_list_finish(const struct plan *plan, const struct tally *tally, struct report *report)
{
	struct run_list *list = report->run_list;

	/* With this text interned, making a row changes nothing that threads share. */
	intern_add_string(&report->texts, UNKNOWN_NAME);
	list->total_s = row_held(&tally->total);
	list->keys = plan->keys;
	list->width = tally->width;
	list->readers[0] = list->readers[1] =
		(struct key_reader){ tally->data, report->zone, .texts = &report->texts,
				     .is_transient = true };
	put_in_order(list, plan);
	key_reader_release(&list->readers[1]);
	report->has_others = list->others.runs > 0;
	report->row_count = list->runs.count + report->has_others;
	if (!plan->takes_rows_in_turn)
		make_cells(report);
}

void run_list_release(struct report *report)
{
	struct run_list *list = report->run_list;

	if (!list)
		return;
	free(list->runs.items);
	run_list_unshare(list);
	report->run_list = NULL;
}
