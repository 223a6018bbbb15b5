/*
 * --by run with no further measure. Each run is then one row, and there may be millions, so a row
 * is only its run and its GPU time until its cells are wanted.
 */
#include "ledger/ledger.h"

#define ROWS_AHEAD ((size_t)8)

struct listed_run {
	int64_t gpu_seconds;
	uint64_t job_start; /* the first bytes of its id, which settle most ties */
	const struct run *run;
};

/* The list outlives the ledger that made it, so it has what the keys need of one. */
struct run_list {
	VECTOR(struct listed_run) runs;
	struct row others;
	struct plan plan;
	struct ledger ledger;
	struct cell cells[MOST_KEY_CELLS + STANDARD_COLUMN_COUNT];
};

void run_list_begin(struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	bool suits = plan->keys[0]->is_per_run && !plan_measures(plan) && !plan->sort.name.ptr &&
		     !plan->over.name.ptr;

	for (size_t i = 1; i < plan->key_count; i++)
		suits &= plan->keys[i]->is_label;
	if (suits)
		ledger->report->run_list = memory_zeroed(1, sizeof(struct run_list));
}

void run_list_add(struct ledger *ledger, const struct piece *piece)
{
	struct run_list *list = ledger->report->run_list;

	if (list->runs.count == 0 || list->runs.items[list->runs.count - 1].run != piece->run)
		*VECTOR_PUSH(&list->runs) = (struct listed_run){ .run = piece->run };
	list->runs.items[list->runs.count - 1].gpu_seconds +=
		window_length(piece->window) * piece->share->count[RESOURCE_GPU];
}

static void fold(struct run_list *list, const struct listed_run *listed)
{
	list->others.gpu_seconds += listed->gpu_seconds;
	list->others.runs++;
}

/* Fold the runs that are smaller than the largest `top`, and so need no place in the order. */
static void fold_small(struct run_list *list, size_t top)
{
	const size_t count = list->runs.count;
	uint64_t *sizes = memory_resize(NULL, count, sizeof(*sizes));

	for (size_t i = 0; i < count; i++)
		sizes[i] = (uint64_t)list->runs.items[i].gpu_seconds;
	memory_sort_numbers(sizes, count);
	list->runs.count = 0;
	for (size_t i = 0; i < count; i++) {
		if ((uint64_t)list->runs.items[i].gpu_seconds >= sizes[count - top])
			list->runs.items[list->runs.count++] = list->runs.items[i];
		else
			fold(list, &list->runs.items[i]);
	}
	free(sizes);
}

static uint64_t start_of_job(struct ledger *ledger, const struct run *run)
{
	struct buffer *id = &ledger->scratch;
	uint64_t start = 0;

	buffer_reset(id);
	job_id_format(&ledger->data->runs, run->job, id);
	for (size_t i = 0; i < sizeof(start); i++)
		start = start << 8 | (i < id->len ? (unsigned char)id->data[i] : 0);
	return start;
}

static void fill_keys(struct ledger *ledger, const struct run *run, struct cell *cells)
{
	row_cells_fill_keys(ledger, &(struct piece){ .run = run }, cells);
}

/* Each of the two ledgers holds the texts of one row. */
static int by_size_then_keys(const void *left, const void *right, void *context)
{
	const struct listed_run *a = left, *b = right;
	struct ledger *const *ledgers = context;
	struct cell cells[2][MOST_KEY_CELLS];

	if (a->gpu_seconds != b->gpu_seconds)
		return COMPARE(b->gpu_seconds, a->gpu_seconds);
	if (a->job_start != b->job_start)
		return COMPARE(a->job_start, b->job_start);
	if (a->run->job != b->run->job) {
		job_key.fill(ledgers[0], &job_key, &(struct piece){ .run = a->run }, cells[0]);
		job_key.fill(ledgers[1], &job_key, &(struct piece){ .run = b->run }, cells[1]);
		return row_cells_compare(cells[0], cells[1], 1);
	}
	fill_keys(ledgers[0], a->run, cells[0]);
	fill_keys(ledgers[1], b->run, cells[1]);
	return row_cells_compare(cells[0], cells[1], ledgers[0]->key_width);
}

/* First by size as far as 32 bits tell it, which is quick, and then each set of equals. */
static void sort_runs(struct run_list *list, struct ledger **ledgers)
{
	const size_t count = list->runs.count;
	uint64_t *order = memory_resize(NULL, count, sizeof(*order));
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
		qsort_r(&sorted[first], next - first, sizeof(*sorted), by_size_then_keys, ledgers);
	}
	free(order);
	free(list->runs.items);
	list->runs.items = sorted;
	list->runs.room = count;
}

static void put_in_order(struct run_list *list, struct ledger *ledger)
{
	const size_t top = ledger->plan->top ? (size_t)ledger->plan->top : SIZE_MAX;
	struct ledger *ledgers[] = { ledger, &list->ledger };

	if (top < list->runs.count)
		fold_small(list, top);
	VECTOR_EACH(listed, &list->runs)
		listed->job_start = start_of_job(ledger, listed->run);
	sort_runs(list, ledgers);
	while (list->runs.count > top)
		fold(list, &list->runs.items[--list->runs.count]);
}

const struct cell *run_list_row(struct run_list *list, size_t index)
{
	struct cell keys[MOST_KEY_CELLS];
	struct row row = list->others;
	struct error unused; /* only a further measure can fail */

	/* In order of size, runs are all over memory, and would each be waited for. */
	if (index + 2 * ROWS_AHEAD < list->runs.count) {
		const struct run *far = list->runs.items[index + 2 * ROWS_AHEAD].run;
		const struct run *near = list->runs.items[index + ROWS_AHEAD].run;

		__builtin_prefetch(far);
		__builtin_prefetch(&far->allocation);
		if (near->details)
			__builtin_prefetch(
				&list->ledger.data->runs.details.items[near->details - 1]);
	}
	if (index < list->runs.count) {
		row = (struct row){ keys, .gpu_seconds = list->runs.items[index].gpu_seconds,
				    .runs = 1 };
		fill_keys(&list->ledger, list->runs.items[index].run, keys);
	} else {
		memset(list->cells, 0, sizeof(list->cells));
	}
	row_cells_fill_row(&list->ledger, &row, list->cells, &unused);
	return list->cells;
}

struct run_list *run_list_share(const struct run_list *list)
{
	struct run_list *shared;

	if (!list)
		return NULL;
	shared = memory_resize(NULL, 1, sizeof(*shared));
	*shared = *list;
	shared->ledger.scratch = (struct buffer){ 0 };
	return shared;
}

void run_list_unshare(struct run_list *shared)
{
	if (shared)
		buffer_release(&shared->ledger.scratch);
	free(shared);
}

static void make_cells(struct report *report)
{
	const size_t width = report->columns.count;

	report->run_list->ledger.has_transient_texts = false;
	report->cells =
		memory_resize(report->cells, report->row_count, width * sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++)
		memcpy(&report->cells[i * width], run_list_row(report->run_list, i),
		       width * sizeof(struct cell));
	run_list_release(report);
}

void run_list_finish(struct ledger *ledger)
{
	struct report *report = ledger->report;
	struct run_list *list = report->run_list;

	if (!list)
		return;
	/* With this text interned, making a row changes nothing that threads share. */
	intern_add_string(&report->texts, UNKNOWN_NAME);
	list->plan = *ledger->plan;
	list->others.is_others = ledger->has_transient_texts = true;
	list->ledger = (struct ledger){ .data = ledger->data,
					.question = ledger->question,
					.plan = &list->plan,
					.report = report,
					.key_width = ledger->key_width,
					.total.gpu_seconds = ledger->total.gpu_seconds,
					.has_transient_texts = true };
	put_in_order(list, ledger);
	report->has_others = list->others.runs > 0;
	report->row_count = list->runs.count + report->has_others;
	if (!ledger->plan->takes_rows_in_turn)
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
