#include "sacct/row_parse.h"

#include "gpuacct/base/duration.h"
#include "gpuacct/base/speed.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/slurm/resources.h"

#define EVERY_LABEL (BIT(LABEL_COUNT) - 1)

/* Where a source's window ends if one of its rows is open. */
#define FAR_FUTURE INT32_MAX

enum {
	SHORT_LABEL = 32
};

void row_parser_init(struct row_parser *reader, const struct row_plan *plan, struct run_set *set)
{
	unsigned present = ~header_lacks(plan->header) & EVERY_LABEL;

	*reader = (struct row_parser){
		.plan = *plan,
		.set = set,
		.findings.window = { INT64_MAX, 0 },
		.timing = { .header = plan->header,
			    .zone = plan->zone,
			    .captured = plan->captured },
		.labels = present & (plan->fields | BIT(FIELD_CLUSTER)),
		.all_labels = present,
	};
}

static inline struct span cell_for(const struct row_parser *reader, const struct cells *row,
				   enum role role)
{
	return header_cell(reader->plan.header, row, role);
}

static void memo_release(struct memo *memo)
{
	intern_release(&memo->texts);
	free(memo->numbers.items);
	*memo = (struct memo){ 0 };
}

static void memo_add(struct memo *memo, struct span text, uint32_t number)
{
	if (memo->texts.count == MOST_REMEMBERED)
		memo_release(memo);
	intern_add(&memo->texts, text);
	*VECTOR_PUSH(&memo->numbers) = number;
}

static inline bool memo_find(const struct memo *memo, struct span text, uint32_t *number)
{
	uint32_t id = intern_find(&memo->texts, text);

	*number = id ? memo->numbers.items[id - 1] : 0;
	return id || text.len == 0;
}

/* Add a cell's text to `scratch`. */
static int add_decoded(struct row_parser *reader, enum role role, struct span cell,
		       struct error *err)
{
	if (!reader->plan.header->is_ours)
		buffer_add(&reader->scratch, cell);
	else if (!dump_decode(&reader->scratch, cell)) {
		error_set(err, "\"%.*s\" has a %% that begins no code", SPAN_SHOWN(cell));
		return header_prefix_column(reader->plan.header, role, err);
	}
	return 0;
}

/* *text becomes what the cell stands for. It lasts until `scratch` is next used. */
static int decode(struct row_parser *reader, enum role role, struct span *text, struct error *err)
{
	if (!reader->plan.header->is_ours || !memchr(text->ptr, '%', text->len))
		return 0;
	buffer_reset(&reader->scratch);
	if (add_decoded(reader, role, *text, err) < 0)
		return -1;
	*text = buffer_span(&reader->scratch);
	return 0;
}

static int add_label(struct row_parser *reader, enum role role, struct span cell, struct error *err)
{
	struct buffer *out = &reader->scratch;
	size_t from = out->len;
	int64_t limit;

	if (role == ROLE_STATE)
		cell_state(cell, &cell);
	if (role == ROLE_TIMELIMIT &&
	    header_column(reader->plan.header, role)->kind->type == CELL_NUMBER && cell.len < 10 &&
	    span_to_number(cell, &limit))
		duration_format(limit * MINUTE_S, out);
	else if (role == ROLE_TIMELIMIT && date_read_duration(cell, &limit))
		duration_format(limit, out);
	else if (add_decoded(reader, role, cell, err) < 0)
		return -1;
	for (size_t at = from; role == ROLE_STATE && at < out->len; at++)
		if (out->data[at] >= 'a' && out->data[at] <= 'z')
			out->data[at] = (char)(out->data[at] - 'a' + 'A');
	return 0;
}

static RARELY_CALLED int learn_labels(struct row_parser *reader, const struct cells *row,
				      unsigned wanted, uint32_t *labels, struct error *err)
{
	size_t ends[LABEL_COUNT + 1] = { 0 };
	struct span texts[LABEL_COUNT];

	buffer_reset(&reader->scratch);
	for (enum role role = 0; role < (enum role)LABEL_COUNT; role++) {
		if ((wanted & BIT(role)) &&
		    add_label(reader, role, span_trim(cell_for(reader, row, role)), err) < 0)
			return -1;
		ends[role + 1] = reader->scratch.len;
	}
	for (size_t i = 0; i < LABEL_COUNT; i++)
		texts[i] = (struct span){ buffer_string(&reader->scratch) + ends[i],
					  ends[i + 1] - ends[i] };
	*labels = run_set_add_labels(reader->set, texts);
	return 0;
}

/* One lookup serves all of a row's labels. No cell holds NUL, so that keeps them apart. */
static ALWAYS_INLINE struct span join_labels(struct row_parser *reader, const struct cells *row,
					     unsigned wanted)
{
	size_t longest = row->edges.items[cells_count(row)] + LABEL_COUNT + SHORT_LABEL;
	char *end;

	if (wanted && (wanted & (wanted - 1)) == 0)
		return cells_at(row, reader->plan.header->at[__builtin_ctz(wanted)]);
	if (reader->key.room <= longest)
		buffer_reserve(&reader->key, longest);
	end = reader->key.data;
	for (; wanted; wanted &= wanted - 1) {
		struct span cell = cells_at(row, reader->plan.header->at[__builtin_ctz(wanted)]);

		/* A copy of constant size needs no call; the padding after the text allows it. */
		if (cell.len <= SHORT_LABEL)
			memcpy(end, cell.ptr, SHORT_LABEL);
		else
			memcpy(end, cell.ptr, cell.len);
		end += cell.len;
		*end++ = '\0';
	}
	return span_between(reader->key.data, end);
}

static ALWAYS_INLINE int read_labels(struct row_parser *reader, const struct cells *row,
				     unsigned wanted, struct span key, uint32_t *labels,
				     struct error *err)
{
	if (memo_find(&reader->label_memo, key, labels))
		return 0;
	if (learn_labels(reader, row, wanted, labels, err) < 0)
		return -1;
	memo_add(&reader->label_memo, key, *labels);
	return 0;
}

/* tres_parse() skips what it does not know, so entries that ran together would hide their GPUs. */
static int check_entries(struct span tres, struct error *err)
{
	if (tres.len && count_byte(tres, '=') != count_byte(tres, ',') + 1 &&
	    span_contains(tres, "="))
		return error_set(err, "\"%.*s\" is not a list of NAME=COUNT with commas",
				 SPAN_SHOWN(tres));
	if (span_contains(tres, "\"") || (tres.len && tres.ptr[tres.len - 1] == '+'))
		return error_set(err, "\"%.*s\" was cut, or has stray quotes", SPAN_SHOWN(tres));
	return 0;
}

static RARELY_CALLED int learn_tres(struct row_parser *reader, struct span tres,
				    uint32_t *allocation, struct error *err)
{
	struct holding holding;

	tres = span_trim(tres);
	if (decode(reader, ROLE_TRES, &tres, err) < 0)
		return -1;
	if (check_entries(tres, err) < 0 || tres_parse(tres, &holding, err) < 0 ||
	    run_set_add_allocation(reader->set, tres, &holding, allocation, err) < 0)
		return header_prefix_column(reader->plan.header, ROLE_TRES, err);
	return 0;
}

static NEVER_INLINE int read_gres(struct row_parser *reader, struct span gres, uint32_t *allocation,
				  struct error *err)
{
	struct holding holding;
	uint32_t found;

	if (!memo_find(&reader->gres_memo, gres, &found)) {
		if (gres_parse(gres, &holding, err) < 0)
			return header_prefix_column(reader->plan.header, ROLE_GRES, err);
		buffer_reset(&reader->scratch);
		tres_format(&holding, &reader->scratch);
		if (run_set_add_allocation(reader->set, buffer_span(&reader->scratch), &holding,
					   &found, err) < 0)
			return header_prefix_column(reader->plan.header, ROLE_GRES, err);
		memo_add(&reader->gres_memo, gres, found);
	}
	if (found)
		*allocation = found;
	return 0;
}

/* AllocGRES has the GPUs even where the site did not track them as a TRES. */
static inline int read_allocation(struct row_parser *reader, const struct cells *row,
				  struct run *run, struct error *err)
{
	struct span tres = cell_for(reader, row, ROLE_TRES);

	run->allocation = intern_find(&reader->set->allocation_texts, tres);
	if (!run->allocation && tres.len && learn_tres(reader, tres, &run->allocation, err) < 0)
		return -1;
	if (header_has(reader->plan.header, ROLE_GRES) &&
	    !run_allocation(reader->set, run)->share_count)
		return read_gres(reader, cell_for(reader, row, ROLE_GRES), &run->allocation, err);
	return 0;
}

static bool was_cut(const struct sacct_header *header, const struct cells *row, enum role role)
{
	struct span cell = header_cell(header, row, role);

	return header->dialect == DIALECT_FIXED && cell.len && cell.ptr[cell.len - 1] == '+' &&
	       cell.len + 1 >= header_column(header, role)->width;
}

static NEVER_INLINE int check_widths(const struct row_parser *reader, const struct cells *row,
				     struct error *err)
{
	const struct read_options *options = reader->plan.options;
	/* A cut state can be told from its start, and the other three decide no figure. */
	unsigned needed = ((options->keep_all ? EVERY_FIELD : options->fields) | ~EVERY_FIELD) &
			  ~(BIT(ROLE_STATE) | BIT(ROLE_TIMELIMIT) | BIT(ROLE_JOB) | BIT(ROLE_NAME));

	/* With no User, only the id tells a step from a job. */
	if (!header_has(reader->plan.header, ROLE_USER))
		needed |= BIT(ROLE_JOB);
	for (enum role role = ROLE_COUNT; role-- > 0;) {
		if (!(needed & BIT(role)) || !was_cut(reader->plan.header, row, role))
			continue;
		error_set(err, "fixed-width output cut it to \"%.*s\", as sacct does without -P",
			  SPAN_SHOWN(cell_for(reader, row, role)));
		return header_prefix_column(reader->plan.header, role, err);
	}
	return 0;
}

/* sacct leaves User blank on steps. */
static bool has_blank_user(const struct row_parser *reader, const struct cells *row)
{
	return header_has(reader->plan.header, ROLE_USER) && !reader->plan.header->is_ours &&
	       span_trim(cell_for(reader, row, ROLE_USER)).len == 0;
}

/* Slurm bills jobs, and not their numbered steps. */
static bool is_billed(const struct row_parser *reader, const struct cells *row)
{
	return span_contains(cell_for(reader, row, ROLE_TRES), "billing=");
}

/* A spreadsheet takes the step 12.0 for the number 12, and may write the job 12345 as 12.345. */
static int read_sheet_job(struct row_parser *reader, const struct cells *row, struct span id,
			  bool *is_step, struct error *err)
{
	struct span rest = id;
	int64_t number, fraction;
	bool has_fraction, follows_job, is_blank;

	if (!span_take_digits(&rest, 1, 10, &number))
		return 0;
	has_fraction = span_skip(&rest, ".") || span_skip(&rest, ",");
	if (has_fraction && !span_take_digits(&rest, 1, 18, &fraction))
		return 0;
	follows_job = (uint64_t)number == reader->last_job;
	is_blank = has_blank_user(reader, row);
	if (follows_job || is_blank) {
		*is_step |= has_fraction || (follows_job && is_blank);
		if (*is_step || !is_blank || is_billed(reader, row))
			return 0;
		error_set(err,
			  "\"%.*s\" has no User, so it may be a step whose .0 a spreadsheet "
			  "dropped; keep steps below their jobs, or delete them",
			  SPAN_SHOWN(id));
		return header_prefix_column(reader->plan.header, ROLE_JOB, err);
	}
	if (has_fraction &&
	    (header_has(reader->plan.header, ROLE_USER) || span_contains(id, "E+") ||
	     (id.len > 4 && !is_digit(id.ptr[id.len - 4]) && is_billed(reader, row)))) {
		error_set(err, "a spreadsheet took \"%.*s\" for a number and changed it",
			  SPAN_SHOWN(id));
		return header_prefix_column(reader->plan.header, ROLE_JOB, err);
	}
	reader->last_job = (uint64_t)number;
	return 0;
}

static NEVER_INLINE int read_unusual_job(struct row_parser *reader, const struct cells *row,
					 struct run *run, bool *is_step, struct error *err)
{
	const struct sacct_header *header = reader->plan.header;
	struct span id = span_trim(cell_for(reader, row, ROLE_JOB));

	*is_step = id.len && is_digit(id.ptr[0]) && span_contains(id, ".");
	if (header->dialect == DIALECT_QUOTED && read_sheet_job(reader, row, id, is_step, err) < 0)
		return -1;
	if (id.len == 0 || was_cut(header, row, ROLE_JOB)) {
		*is_step |= has_blank_user(reader, row);
		return 0;
	}
	if (*is_step)
		return 0;
	if (decode(reader, ROLE_JOB, &id, err) < 0)
		return -1;
	run->job = job_id_add(reader->set, id);
	return 0;
}

/* A row with no GPUs still marks where the next row of a resized job begins. */
static inline bool may_be_in_chain(const struct row_parser *reader, const struct cells *row,
				   const struct run *run)
{
	const struct sacct_header *header = reader->plan.header;
	struct span state = cell_for(reader, row, ROLE_STATE);

	if (!run->job || run->submit > run->start)
		return run->job;
	if (!header_has(header, ROLE_STATE))
		return !header_has(header, ROLE_SUBMIT);
	return state.len && (to_lower(state.ptr[0]) == 'r' || state.ptr[0] == ' ') &&
	       cell_state(state, &state) == STATE_RESIZING;
}

static int keep(struct row_parser *reader, const struct cells *row, struct run *run,
		const struct timing *timing, struct error *err)
{
	struct run_set *set = reader->set;

	if (reader->plan.fields & BIT(FIELD_NAME)) {
		struct span name = cell_for(reader, row, ROLE_NAME);

		if (decode(reader, ROLE_NAME, &name, err) < 0)
			return -1;
		run_set_name(set, run, name);
	}
	if (timing->is_ambiguous && run->job) {
		struct ambiguity *ambiguity = VECTOR_PUSH(&reader->findings.ambiguities.list);

		*ambiguity = (struct ambiguity){ .run = set->runs.count,
						 .is_end_derived = timing->is_end_derived };
		memcpy(ambiguity->other, timing->other, sizeof(ambiguity->other));
	}
	set->runs.count++;
	reader->was_kept = true;
	return 0;
}

/* The run is built where it will stay, and counted in only if it is kept. */
static inline struct run *next_run(struct run_set *set)
{
	struct run *run = VECTOR_PUSH(&set->runs);

	set->runs.count--;
	*run = (struct run){ 0 };
	return run;
}

static inline void set_times(struct run *run, const struct timing *timing, struct window *window)
{
	int64_t until = timing->ending == RUN_OPEN ? FAR_FUTURE : timing->at[MOMENT_END];

	run->submit = timing->at[MOMENT_SUBMIT];
	run->eligible = timing->at[MOMENT_ELIGIBLE];
	run->start = timing->at[MOMENT_START];
	run->end = timing->at[MOMENT_END];
	run->ending = timing->ending & 3;
	until = GREATER(until, run->start);
	window->since = LESSER(window->since, run->start);
	window->until = GREATER(window->until, until);
}

int row_parse(struct row_parser *reader, const struct cells *row, struct error *err)
{
	const struct sacct_header *header = reader->plan.header;
	unsigned labels = reader->labels;
	/* The key is built first, so that its bytes have reached the cache when they are hashed. */
	struct span key = join_labels(reader, row, labels);
	struct run *run = next_run(reader->set);
	struct timing timing;
	bool is_step = false, has_gpus;

	reader->zone_mismatch = NULL;
	reader->was_kept = false;
	if ((header->dialect != DIALECT_SACCT ||
	     !job_id_pack(cell_for(reader, row, ROLE_JOB), &run->job)) &&
	    read_unusual_job(reader, row, run, &is_step, err) < 0)
		return -1;
	if (is_step)
		return 0;
	if ((header->dialect == DIALECT_FIXED && check_widths(reader, row, err) < 0) ||
	    timing_read(&reader->timing, row, &timing, err) < 0)
		return -1;
	if (timing.ending != RUN_FINISHED) {
		labels = reader->all_labels;
		key = join_labels(reader, row, labels);
	}
	if (read_allocation(reader, row, run, err) < 0 ||
	    read_labels(reader, row, labels, key, &run->labels, err) < 0)
		return -1;

	has_gpus = run_allocation(reader->set, run)->share_count > 0;
	reader->findings.tracks_gpus |= has_gpus;
	reader->zone_mismatch = timing.zone_mismatch;
	if (!timing.at[MOMENT_START]) {
		if (has_gpus && span_trim(cell_for(reader, row, ROLE_START)).len == 0)
			return error_set(err, "Start is empty, though the job held GPUs");
		return 0;
	}
	set_times(run, &timing, &reader->findings.window);
	/* The test that is hard to foresee comes last, and is often not needed. */
	if (reader->plan.options->keep_all || may_be_in_chain(reader, row, run) || has_gpus)
		return keep(reader, row, run, &timing, err);
	return 0;
}

static bool last_cell_is_cut(const struct sacct_header *header, const struct cells *row)
{
	const struct header_column *last = &header->columns.items[header->columns.count - 1];
	struct span cell = span_trim(cells_at(row, header->columns.count - 1)), word;
	bool has_started = !cell_is_no_time(span_trim(header_cell(header, row, ROLE_START)));

	if (last->role == ROLE_NONE || last->role == ROLE_NAME)
		return false;
	if (cell.len == 0)
		return has_started || last->role == ROLE_START;
	switch (last->kind->type) {
	case CELL_TRES:
		return header->lists_nodes && !span_contains(cell, "node=");
	case CELL_STATE:
		return cell_state(cell, &word) == STATE_UNKNOWN;
	case CELL_DURATION:
		return is_digit(cell.ptr[0]) && count_byte(cell, ':') < 2;
	default:
		return false;
	}
}

int row_check_whole(const struct row_parser *reader, const struct cells *row, struct error *err)
{
	const struct sacct_header *header = reader->plan.header;
	struct span text = cells_text(row);
	bool is_closed = header->dialect == DIALECT_SACCT && header->padding;

	/* The buffer ends in NUL, so there is a byte after the cells. */
	if (is_closed ? text.ptr[text.len] != header->delimiter.data[0]
		      : last_cell_is_cut(header, row))
		return error_set(err, "the file is cut short inside its last row");
	return 0;
}

void row_extend_name(struct row_parser *reader, struct span more)
{
	struct run *run = &reader->set->runs.items[reader->set->runs.count - 1];

	buffer_reset(&reader->scratch);
	buffer_add(&reader->scratch, intern_span(&reader->set->names, run->name));
	buffer_add_byte(&reader->scratch, '\n');
	buffer_add(&reader->scratch, more);
	run_set_name(reader->set, run, buffer_span(&reader->scratch));
}

void row_parser_release(struct row_parser *reader)
{
	memo_release(&reader->label_memo);
	memo_release(&reader->gres_memo);
	buffer_release(&reader->key);
	buffer_release(&reader->scratch);
	free(reader->findings.ambiguities.list.items);
}
