/* What --show can add. A measure is one row of the table and one function of a row's pieces. */
#include "ledger/ledger.h"

#include "gpuacct/model/states.h"

static int64_t seconds_of(const struct piece *piece, enum resource resource)
{
	return window_length(piece->window) * piece->share->count[resource];
}

/* An edge of a piece is its time, and under that its GPUs. A run's times have 32 bits. */
static size_t list_edges(const struct row *row, struct window within, bool are_ends,
			 uint64_t *edges)
{
	size_t count = 0;

	for (const struct piece *piece = row->pieces; piece < row->pieces + row->piece_count;
	     piece++) {
		struct window held = window_overlap(piece->window, within);

		if (window_length(held))
			edges[count++] = (uint64_t)(are_ends ? held.until : held.since) << 32 |
					 piece->share->count[RESOURCE_GPU];
	}
	memory_sort_numbers(edges, count);
	return count;
}

static int fill_peak(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	const struct window within = ledger->question->period.window;
	uint64_t *starts = memory_resize(NULL, row->piece_count, 2 * sizeof(*starts));
	uint64_t *ends = starts + row->piece_count;
	size_t count = list_edges(row, within, false, starts);
	int64_t held = 0;

	(void)err;
	*cells = cell_integer(0);
	list_edges(row, within, true, ends);
	/* What ends at an instant is not held with what begins at it. */
	for (size_t start = 0, end = 0; start < count; start++) {
		for (; end < start && ends[end] >> 32 <= starts[start] >> 32; end++)
			held -= (uint32_t)ends[end];
		held += (uint32_t)starts[start];
		cells->integer = GREATER(cells->integer, held);
	}
	free(starts);
	return 0;
}

static int fill_failed(struct ledger *ledger, const struct row *row, struct cell *cells,
		       struct error *err)
{
	(void)err;
	*cells = cell_integer(0);
	for (size_t i = 0; i < row->piece_count; i++) {
		const char *state = run_label(&ledger->data->runs, row->pieces[i].run, FIELD_STATE);

		if (state_class_of(span_of(state)) == STATE_FAILED)
			cells->integer += seconds_of(&row->pieces[i], RESOURCE_GPU);
	}
	return 0;
}

static int fill_shards(struct ledger *ledger, const struct row *row, struct cell *cells,
		       struct error *err)
{
	(void)ledger;
	cells[0] = cells[1] = cell_integer(0);
	for (size_t i = 0; i < row->piece_count; i++)
		if (__builtin_add_overflow(cells[0].integer,
					   seconds_of(&row->pieces[i], RESOURCE_SHARD),
					   &cells[0].integer) ||
		    __builtin_add_overflow(cells[1].integer,
					   seconds_of(&row->pieces[i], RESOURCE_MPS),
					   &cells[1].integer))
			return error_set(err, "the time on shards or MPS is too large to add up");
	return 0;
}

static int fill_cost(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	(void)ledger;
	(void)err;
	*cells = (struct cell){ CELL_MONEY, .integer = row->cost };
	return 0;
}

const struct measure measures[MEASURE_COUNT] = {
	[MEASURE_CAPACITY] = {
		"capacity", available_in_row,
		.columns = {
			{ "available_gpu_seconds", "Available", "GPU time there was, down time included", UNIT_SECONDS,
			  .topic = TOPIC_CAPACITY, .is_shared = true, .may_lack_total = true },
			{ "down_gpu_seconds", "Down", "GPU time on nodes that were down", UNIT_SECONDS,
			  .topic = TOPIC_CAPACITY, .is_shared = true, .may_lack_total = true },
			{ "used_percent", "Used", "how much of the available time was used", UNIT_PERCENT,
			  .topic = TOPIC_CAPACITY, .is_figure = true },
		},
	},
	[MEASURE_PEAK] = {
		"peak", fill_peak,
		{ { "peak_gpus", "Peak", "the most GPUs held at one instant", .unit = UNIT_COUNT } },
		.needs_pieces = true,
	},
	[MEASURE_WAIT] = {
		"wait", queue_fill_median,
		{ { "median_wait_seconds", "Median wait", "the median wait to start", UNIT_DURATION,
			  .may_lack_total = true } },
		.fields = BIT(FIELD_SUBMIT), .needs_pieces = true,
	},
	[MEASURE_FAILED] = {
		"failed", fill_failed,
		{ { "failed_gpu_seconds", "Failed", "GPU time of runs that failed", UNIT_SECONDS,
			  .adds_up = true } },
		.fields = BIT(FIELD_STATE), .needs_pieces = true,
	},
	[MEASURE_SHARDS] = {
		"shards", fill_shards,
		{
			{ "shard_seconds", "Shards", "shards held, times how long", UNIT_SECONDS,
			  .adds_up = true },
			{ "mps_seconds", "MPS", "MPS shares held, times how long", UNIT_SECONDS,
			  .adds_up = true },
		},
		.needs_pieces = true,
	},
	[MEASURE_COST] = {
		"cost", fill_cost,
		{ { "cost", "Cost", "the charge", UNIT_MONEY,
			  .topic = TOPIC_COST, .is_figure = true, .adds_up = true } },
		.needs_pieces = true,
	},
	[MEASURE_BUDGET] = {
		"budget", budget_fill,
		{
			{ "budget", "Budget", "the allowance for the period", UNIT_HOURS,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_remaining", "Left", "the allowance less what was used", UNIT_HOURS,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_used_percent", "Of budget", "how much of the allowance was used", UNIT_PERCENT,
			  .topic = TOPIC_BUDGET, .is_figure = true, .may_lack_total = true },
			{ "budget_from", "From", "the grant's first day", UNIT_DATE,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_to", "To", "the grant's last day", UNIT_DATE,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_spent", "Spent", "all that was used of the grant", UNIT_HOURS,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_elapsed_percent", "Of its time", "how much of the grant's time has passed", UNIT_PERCENT,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
			{ "budget_runs_out", "Runs out", "the day when it is spent, at the mean rate so far", UNIT_DATE,
			  .topic = TOPIC_BUDGET, .may_lack_total = true },
		},
		.adapt = budget_adapt_columns, .needs_pieces = true,
	},
	[MEASURE_QUEUE] = {
		"queue", queue_fill,
		{
			{ "queued_gpu_seconds", "Queued", "GPUs waited for, times how long", UNIT_SECONDS,
			  .adds_up = true },
			{ "mean_wait_seconds", "Mean wait", "the mean wait to start", .unit = UNIT_DURATION },
			{ "p90_wait_seconds", "90% within", "the wait within which nine in ten started", .unit = UNIT_DURATION },
			{ "max_wait_seconds", "Longest wait", "the longest wait to start", .unit = UNIT_DURATION },
			{ "abandoned_jobs", "Abandoned", "jobs cancelled while they waited", .unit = UNIT_COUNT },
		},
		.fields = BIT(FIELD_SUBMIT), .optional = BIT(FIELD_REQUEST) | BIT(FIELD_STATE),
		.needs_pieces = true,
	},
	[MEASURE_BUSY] = {
		"busy", busy_fill_time,
		{
			{ "busy_gpu_seconds", "Busy", "GPU time in which some kernel ran", UNIT_SECONDS,
			  .topic = TOPIC_BUSY, .adds_up = true },
			{ "idle_gpu_seconds", "Idle", "GPU time in which none did", UNIT_SECONDS,
			  .topic = TOPIC_BUSY, .adds_up = true },
			{ "unmeasured_gpu_seconds", "Unmeasured", "GPU time with no reading", UNIT_SECONDS,
			  .topic = TOPIC_BUSY, .adds_up = true },
			{ "busy_percent", "Busy share", "how much of the measured time was busy", UNIT_PERCENT,
			  .topic = TOPIC_BUSY, .is_figure = true },
			{ "never_busy_gpu_seconds", "Never busy", "idle time of GPUs that did nothing in their run", UNIT_SECONDS,
			  .topic = TOPIC_BUSY, .adds_up = true },
		},
		.optional = READING_FIELDS, .needs_pieces = true,
	},
	[MEASURE_MEMORY] = {
		"memory", busy_fill_memory,
		{ { "peak_memory_bytes", "Peak memory", "the most memory in use on one GPU", .unit = UNIT_BYTES } },
		.optional = READING_FIELDS, .needs_pieces = true,
	},
	[MEASURE_ENERGY] = {
		"energy", busy_fill_energy,
		{
			{ "energy_joules", "Energy", "what the held GPUs drew", UNIT_JOULES,
			  .adds_up = true },
			{ "energy_gpu_seconds", "Metered", "GPU time for which energy is known", UNIT_SECONDS,
			  .adds_up = true },
		},
		.optional = READING_FIELDS, .needs_pieces = true,
	},
	[MEASURE_CHANGE] = {
		NULL, compare_fill,
		.columns = {
			{ "previous_gpu_seconds", "Before", "GPU time in the earlier period", UNIT_SECONDS,
			  .adds_up = true },
			{ "change_percent", "Change", "how much more GPU time was used than then", UNIT_CHANGE,
			  .is_chief = true },
		},
	},
};
