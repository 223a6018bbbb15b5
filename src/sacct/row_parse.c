#include "sacct/row_parse.h"

#include "gpuacct/base/duration.h"
#include "gpuacct/busy/jobstats.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/input/amount.h"
#include "gpuacct/slurm/resources.h"

#define EVERY_LABEL (BIT(LABEL_COUNT) - 1)
#define MAY_BE_EMPTY                                                                               \
	(BIT(FIELD_NAME) | BIT(FIELD_RESERVATION) | BIT(FIELD_RESERVATION_ID) | BIT(FIELD_WCKEY))

void row_parser_init(struct row_parser *parser, const struct row_plan *plan, struct run_set *set)
{
	unsigned present = header_fields(plan->header) & EVERY_LABEL;

	*parser = (struct row_parser){
		.plan = *plan,
		.set = set,
		.findings = NO_FINDINGS,
		.times = { .header = plan->header, .zone = plan->zone },
		.labels = present & (plan->fields | LABELS_FOR_MERGING),
		.all_labels = present,
		.columns = header_columns(plan->header),
		.row = { .seen = (uint32_t)LESSER(plan->captured, LATEST_INSTANT),
			 .fields = header_fields(plan->header) |
				   (plan->captured ? BIT(FIELD_SEEN) : 0) },
	};
}

static inline struct span cell_for(const struct row_parser *parser, const struct cells *row,
				   enum field field)
{
	return header_cell(parser->plan.header, row, field);
}

static void memo_add(memo *known, struct span text, uint32_t number)
{
	if (known->count == MOST_REMEMBERED)
		MAP_RELEASE(known);
	*MAP_ADD(known, text, NULL) = number;
}

static inline bool memo_find(const memo *known, struct span text, uint32_t *number)
{
	const uint32_t *found = MAP_FIND(known, text);

	*number = found ? *found : 0;
	return found || text.len == 0;
}

/* Add a cell's text to `scratch`. */
static int add_decoded(struct row_parser *parser, enum field field, struct span cell,
		       struct error *err)
{
	if (!parser->plan.header->is_ours)
		buffer_add(&parser->scratch, cell);
	else if (!dump_decode(&parser->scratch, cell)) {
		error_set(err, "\"%.*s\" has a %% that begins no code", SPAN_SHOWN(cell));
		return header_prefix_column(parser->plan.header, field, err);
	}
	return 0;
}

/* *text becomes what the cell stands for. It lasts until `scratch` is next used. */
static int decode(struct row_parser *parser, enum field field, struct span *text, struct error *err)
{
	if (!parser->plan.header->is_ours || !memchr(text->ptr, '%', text->len))
		return 0;
	buffer_reset(&parser->scratch);
	if (add_decoded(parser, field, *text, err) < 0)
		return -1;
	*text = buffer_span(&parser->scratch);
	return 0;
}

static int add_label(struct row_parser *parser, const struct cells *row, enum field field,
		     struct error *err)
{
	/* A user with no name goes by the UID. */
	const bool is_uid = field == FIELD_USER && span_trim(cell_for(parser, row, field)).len == 0;
	struct span cell = span_trim(cell_for(parser, row, is_uid ? FIELD_UID : field));
	struct buffer *out = &parser->scratch;
	size_t from = out->len;
	int64_t number;

	if (field == FIELD_STATE)
		state_parse(cell, &cell);
	if (field == FIELD_TIMELIMIT &&
	    header_column(parser->plan.header, field)->kind->type == CELL_NUMBER && cell.len < 10 &&
	    span_to_number(cell, &number))
		duration_format(number * MINUTE_S, out);
	else if (field == FIELD_TIMELIMIT && date_read_duration(cell, &number))
		duration_format(number, out);
	else if (is_uid && amount_read_whole(cell, &number))
		buffer_add_number(out, (uint64_t)number, 1);
	else if (field == FIELD_RESERVATION_ID && amount_read_whole(cell, &number))
		reservation_id_format(number, out);
	else if (add_decoded(parser, field, cell, err) < 0)
		return -1;
	for (size_t at = from; field == FIELD_STATE && at < out->len; at++)
		if (out->data[at] >= 'a' && out->data[at] <= 'z')
			out->data[at] = (char)(out->data[at] - 'a' + 'A');
	return 0;
}

static RARELY_CALLED int learn_labels(struct row_parser *parser, const struct cells *row,
				      unsigned wanted, uint32_t *labels, struct error *err)
{
	size_t ends[LABEL_COUNT + 1] = { 0 };
	struct span texts[LABEL_COUNT];

	buffer_reset(&parser->scratch);
	for (enum field field = 0; field < LABEL_COUNT; field++) {
		if ((wanted & BIT(field)) && add_label(parser, row, field, err) < 0)
			return -1;
		if (field == FIELD_CAPTURED && parser->plan.taken)
			buffer_add_number(&parser->scratch, (uint64_t)parser->plan.taken, 1);
		ends[field + 1] = parser->scratch.len;
	}
	for (size_t i = 0; i < LABEL_COUNT; i++)
		texts[i] = (struct span){ buffer_string(&parser->scratch) + ends[i],
					  ends[i + 1] - ends[i] };
	*labels = run_set_add_labels(parser->set, texts);
	return 0;
}

/* One lookup serves all of a row's labels. No cell holds NUL, so that keeps them apart. */
static ALWAYS_INLINE struct span join_labels(struct row_parser *parser, const struct cells *row,
					     unsigned wanted)
{
	size_t longest = row->edges.items[cells_count(row)] + LABEL_COUNT + 1;
	char *end;

	if (parser->key.room <= longest)
		buffer_reserve(&parser->key, longest);
	end = parser->key.data;
	wanted = (wanted | (wanted & BIT(FIELD_USER) ? BIT(FIELD_UID) : 0)) & parser->columns;
	for (; wanted; wanted &= wanted - 1) {
		struct span cell = cells_at(row, parser->plan.header->at[__builtin_ctz(wanted)]);

		/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a row has text */
		end = mempcpy(end, cell.ptr, cell.len);
		*end++ = '\0';
	}
	return span_between(parser->key.data, end);
}

static ALWAYS_INLINE int read_labels(struct row_parser *parser, const struct cells *row,
				     unsigned wanted, struct span key, uint32_t *labels,
				     struct error *err)
{
	if (memo_find(&parser->label_memo, key, labels))
		return 0;
	if (learn_labels(parser, row, wanted, labels, err) < 0)
		return -1;
	memo_add(&parser->label_memo, key, *labels);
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

static RARELY_CALLED int learn_tres(struct row_parser *parser, enum field field, struct span tres,
				    uint32_t *allocation, struct error *err)
{
	tres = span_trim(tres);
	if (decode(parser, field, &tres, err) < 0)
		return -1;
	if (check_entries(tres, err) < 0 || tres_add(parser->set, field, tres, allocation, err) < 0)
		return header_prefix_column(parser->plan.header, field, err);
	return 0;
}

/* Its GPUs join the CPUs and memory of AllocTRES. */
static int join_gres(struct run_set *set, struct span gres, uint32_t *allocation, struct error *err)
{
	struct span rest = intern_span(&set->allocations.keys, *allocation), entry;
	SCOPED(buffer) tres = { 0 };
	struct holding holding;

	if (gres_parse(gres, &holding, err) < 0)
		return -1;
	if (holding.count == 0)
		return 0;
	while (rest.len && span_split(&rest, ',', &entry))
		if (!tres_is_of_gpus(entry)) {
			buffer_add(&tres, entry);
			buffer_add_byte(&tres, ',');
		}
	tres_format(&holding, &tres);
	return run_set_add_allocation(set, buffer_span(&tres), &holding, allocation, err);
}

static NEVER_INLINE int read_gres(struct row_parser *parser, struct span gres, uint32_t *allocation,
				  struct error *err)
{
	struct buffer *both = &parser->scratch;
	uint32_t joined;

	buffer_reset(both);
	buffer_add(both, BYTES_OF(*allocation));
	buffer_add(both, gres);
	if (memo_find(&parser->gres_memo, buffer_span(both), &joined)) {
		*allocation = joined;
		return 0;
	}
	if (join_gres(parser->set, gres, allocation, err) < 0)
		return header_prefix_column(parser->plan.header, FIELD_GRES, err);
	memo_add(&parser->gres_memo, buffer_span(both), *allocation);
	return 0;
}

static inline int read_tres(struct row_parser *parser, const struct cells *row, enum field field,
			    uint32_t *allocation, struct error *err)
{
	struct span tres = cell_for(parser, row, field);

	*allocation = tres_find(parser->set, field, tres);
	return !*allocation && tres.len ? learn_tres(parser, field, tres, allocation, err) : 0;
}

/* AllocGRES has the GPUs even where the site did not track them as a TRES. */
static inline int read_allocations(struct row_parser *parser, const struct cells *cells,
				   struct typed_row *row, struct error *err)
{
	const struct allocation *held;

	if (read_tres(parser, cells, FIELD_TRES, &row->allocation, err) < 0)
		return -1;
	held = run_set_allocation(parser->set, row->allocation);
	if (header_has(parser->plan.header, FIELD_GRES) &&
	    (!held->share_count || held->has_zero_gpus) &&
	    read_gres(parser, cell_for(parser, cells, FIELD_GRES), &row->allocation, err) < 0)
		return -1;
	row->request = 0;
	if (typed_row_never_started(row) && (parser->plan.fields & BIT(FIELD_REQUEST)))
		return read_tres(parser, cells, FIELD_REQUEST, &row->request, err);
	return 0;
}

static bool was_cut(const struct sacct_header *header, const struct cells *row, enum field field)
{
	struct span cell = header_cell(header, row, field);

	return header->dialect == DIALECT_FIXED && cell.len && cell.ptr[cell.len - 1] == '+' &&
	       cell.len + 1 >= header_column(header, field)->width;
}

static NEVER_INLINE int check_widths(const struct row_parser *parser, const struct cells *row,
				     struct error *err)
{
	const struct read_options *options = parser->plan.options;
	/*
	 * A cut state can be told from its start, a cut summary is unmeasured, and the others
	 * decide no figure.
	 */
	unsigned needed =
		((options->keep_all ? OPTIONAL_FIELDS : options->fields) | ~OPTIONAL_FIELDS) &
		~(BIT(FIELD_STATE) | BIT(FIELD_TIMELIMIT) | BIT(FIELD_JOB) | BIT(FIELD_NAME) |
		  BIT(FIELD_ADMIN_COMMENT) | BIT(FIELD_UID));

	/* With no User, only the id tells a step from a job. */
	if (!header_has(parser->plan.header, FIELD_USER))
		needed |= BIT(FIELD_JOB);
	if (span_trim(cell_for(parser, row, FIELD_USER)).len == 0)
		needed |= BIT(FIELD_UID);
	for (enum field field = FIELD_COUNT; field-- > 0;) {
		if (!(needed & BIT(field)) || !was_cut(parser->plan.header, row, field))
			continue;
		error_set(err, "fixed-width output cut it to \"%.*s\", as sacct does without -P",
			  SPAN_SHOWN(cell_for(parser, row, field)));
		return header_prefix_column(parser->plan.header, field, err);
	}
	return 0;
}

static NEVER_INLINE int read_unusual_job(struct row_parser *parser, const struct cells *row,
					 uint64_t *job, bool *is_step, struct error *err)
{
	const struct sacct_header *header = parser->plan.header;
	struct span id;

	if (job_cell_read(header, row, &parser->last_job.number, &id, is_step, err) < 0)
		return header_prefix_column(header, FIELD_JOB, err);
	if (id.len == 0 || was_cut(header, row, FIELD_JOB))
		return job_tell_without_id(header, row, &parser->last_job, is_step, err);
	if (*is_step)
		return 0;
	if (decode(parser, FIELD_JOB, &id, err) < 0)
		return -1;
	*job = job_id_add(parser->set, id);
	return 0;
}

static NEVER_INLINE int add_details(struct row_parser *parser, const struct cells *cells,
				    struct run *run, struct error *err)
{
	for (enum field field = FIELD_RAW_JOB; field <= FIELD_NODES; field++) {
		struct span text = cell_for(parser, cells, field);

		if (!(parser->plan.fields & BIT(field)))
			continue;
		if (decode(parser, field, &text, err) < 0)
			return -1;
		run_set_detail(parser->set, run, field, text);
	}
	if (parser->plan.fields & BIT(FIELD_ADMIN_COMMENT))
		jobstats_read(cell_for(parser, cells, FIELD_ADMIN_COMMENT), parser->set, run);
	return 0;
}

static int add_run(struct row_parser *parser, const struct cells *cells,
		   const struct typed_row *row, struct error *err)
{
	struct run *run = typed_row_add(row, parser->plan.options, parser->set, &parser->findings);

	parser->was_kept = run != NULL;
	if (!run || !(parser->plan.fields & (DETAIL_FIELDS | BIT(FIELD_ADMIN_COMMENT))) ||
	    add_details(parser, cells, run, err) == 0)
		return 0;
	parser->set->runs.count--;
	return -1;
}

/* Where running jobs have no Elapsed, a step's times may be the latest. */
static NEVER_INLINE void pass_step(struct row_parser *parser, const struct cells *cells)
{
	struct typed_row step;
	struct error unused;

	parser->findings.has_steps = true;
	if (!header_has(parser->plan.header, FIELD_ELAPSED) &&
	    row_times_parse(&parser->times, cells, &step, &unused) == 0)
		findings_add_times(&parser->findings, &step);
}

int row_parse(struct row_parser *parser, const struct cells *cells, struct error *err)
{
	const struct sacct_header *header = parser->plan.header;
	unsigned labels = parser->labels;
	/* The key is built first, so that its bytes have reached the cache when they are hashed. */
	struct span key = join_labels(parser, cells, labels);
	struct typed_row *row = &parser->row;
	bool is_step = false;

	row->job = 0;
	row->zone_mismatch = NULL;
	row->state = cell_for(parser, cells, FIELD_STATE);
	parser->was_kept = false;
	if ((header->dialect != DIALECT_SACCT ||
	     !job_id_pack(cell_for(parser, cells, FIELD_JOB), &row->job)) &&
	    read_unusual_job(parser, cells, &row->job, &is_step, err) < 0)
		return -1;
	if (is_step) {
		pass_step(parser, cells);
		return 0;
	}
	if ((header->dialect == DIALECT_FIXED && check_widths(parser, cells, err) < 0) ||
	    row_times_parse(&parser->times, cells, row, err) < 0 ||
	    typed_row_find_end(row, err) < 0)
		return -1;
	/* The warning about runaways needs all labels of an unfinished run. */
	if (row->ending != RUN_FINISHED && row->at[MOMENT_START]) {
		labels = parser->all_labels;
		key = join_labels(parser, cells, labels);
	}
	if (read_allocations(parser, cells, row, err) < 0 ||
	    read_labels(parser, cells, labels, key, &row->labels, err) < 0)
		return -1;

	if (!row->at[MOMENT_START] &&
	    run_set_allocation(parser->set, row->allocation)->share_count &&
	    span_trim(cell_for(parser, cells, FIELD_START)).len == 0)
		return error_set(err, "Start is empty, though the job held GPUs");
	return add_run(parser, cells, row, err);
}

static bool last_cell_is_cut(const struct sacct_header *header, const struct cells *row)
{
	const struct header_column *last = &header->columns.items[header->columns.count - 1];
	struct span cell = span_trim(cells_at(row, header->columns.count - 1));
	bool has_started = !cell_is_no_time(span_trim(header_cell(header, row, FIELD_START)));

	if (last->field == FIELD_NONE || (BIT(last->field) & MAY_BE_EMPTY))
		return false;
	if (cell.len == 0)
		return has_started || last->field == FIELD_START;
	switch (last->kind->type) {
	case CELL_TRES:
		return header->lists_nodes && !span_contains(cell, "node=");
	case CELL_STATE:
		return state_class_of(cell) == STATE_UNKNOWN;
	case CELL_DURATION:
		return is_digit(cell.ptr[0]) && count_byte(cell, ':') < 2;
	default:
		return false;
	}
}

bool row_is_cut_short(const struct row_parser *parser, const struct cells *row)
{
	const struct sacct_header *header = parser->plan.header;
	struct span text = cells_text(row);
	bool is_closed = header->dialect == DIALECT_SACCT && header->padding;

	/* The buffer ends in NUL, so there is a byte after the cells. */
	return is_closed ? text.ptr[text.len] != header->delimiter.data[0]
			 : last_cell_is_cut(header, row);
}

void row_extend_name(struct row_parser *parser, struct span more)
{
	struct run *run = &parser->set->runs.items[parser->set->runs.count - 1];

	buffer_reset(&parser->scratch);
	buffer_add(&parser->scratch, run_name(parser->set, run));
	buffer_add_byte(&parser->scratch, '\n');
	buffer_add(&parser->scratch, more);
	run_set_detail(parser->set, run, FIELD_NAME, buffer_span(&parser->scratch));
}

void row_parser_release(struct row_parser *parser)
{
	MAP_RELEASE(&parser->label_memo);
	MAP_RELEASE(&parser->gres_memo);
	buffer_release(&parser->key);
	buffer_release(&parser->scratch);
	free(parser->findings.ambiguities.list.items);
}
