#include "sacct/typed_row.h"

#include "gpuacct/base/speed.h"
#include "gpuacct/model/states.h"
#include "gpuacct/slurm/resources.h"

int tres_add(struct run_set *set, enum field field, struct span tres, uint32_t *id,
	     struct error *err)
{
	struct holding holding;

	if (tres_parse(tres, &holding, err) < 0)
		return -1;
	if (field == FIELD_TRES)
		return run_set_add_allocation(set, tres, &holding, id, err);
	*id = run_set_add_request(set, tres, &holding);
	return 0;
}

static int64_t held_for(const struct typed_row *row)
{
	return row->elapsed + GREATER(row->suspended, 0);
}

static void take_other(struct typed_row *row, enum moment moment)
{
	uint32_t chosen = row->at[moment];

	row->at[moment] = row->other[moment];
	row->other[moment] = chosen;
}

/*
 * Of the ways to read Start and End, take the one that Elapsed bears out, or the
 * first that is long enough for it, since suspension may fill the rest.
 */
static void choose_instants(struct typed_row *row)
{
	int64_t held = row->elapsed == NO_LENGTH ? 0 : held_for(row);
	int best = 0, best_merit = 0;

	for (int way = 0; way < 4; way++) {
		int64_t start = (way & 2 ? row->other : row->at)[MOMENT_START];
		int64_t end = (way & 1 ? row->other : row->at)[MOMENT_END];
		int merit = (end >= start) + (end - start >= held) +
			    (end - start == held && row->elapsed != NO_LENGTH);

		if (start && end && merit > best_merit) {
			best = way;
			best_merit = merit;
		}
	}
	if (best & 2)
		take_other(row, MOMENT_START);
	if (best & 1)
		take_other(row, MOMENT_END);
}

static int derive_end(struct typed_row *row, struct error *err)
{
	int64_t end = row->at[MOMENT_START] + held_for(row);

	if (end > LATEST_INSTANT)
		return error_set(err, "Elapsed reaches past the year 2106");
	row->at[MOMENT_END] = (uint32_t)end;
	row->other[MOMENT_END] = 0;
	row->is_end_derived = true;
	return 0;
}

static int seconds_lost(struct error *err)
{
	return error_set(err, "Start or End has lost its seconds, as in a spreadsheet's short date "
			      "format, so the figure cannot be exact; " TIME_FORMAT_ADVICE);
}

static int check_finished_times(struct typed_row *row, struct error *err)
{
	bool has_elapsed = row->elapsed != NO_LENGTH;
	int64_t span, excess;

	if (row->is_ambiguous)
		choose_instants(row);
	span = (int64_t)row->at[MOMENT_END] - row->at[MOMENT_START];
	excess = has_elapsed ? span - held_for(row) : 0;
	if (row->lacks_seconds && (!has_elapsed || (excess && llabs(excess) != HOUR_S)))
		return seconds_lost(err);
	if (span >= 0 && excess == 0)
		return 0;

	/* sacct -T prints this for a job that began after its window. */
	if (span < 0 && row->elapsed == 0) {
		row->at[MOMENT_START] = 0;
		return 0;
	}
	if (row->is_local &&
	    (excess == -HOUR_S || (excess == HOUR_S && row->suspended != NO_LENGTH))) {
		row->zone_mismatch = "Elapsed an hour off End less Start";
		return span < 0 ? derive_end(row, err) : 0;
	}
	return span < 0 ? error_set(err,
				    "End is before Start, as under another --dump-tz or sacct -T")
			: 0;
}

static int find_missing_end(struct typed_row *row, struct error *err)
{
	struct span word;
	enum state_class state = state_parse(row->state, &word);

	row->ending = RUN_SEEN_RUNNING;
	if (row->fields & BIT(FIELD_SEEN)) {
		row->at[MOMENT_END] = row->seen;
		row->ending = row->seen && !row->is_open ? RUN_SEEN_RUNNING : RUN_OPEN;
		return 0;
	}
	if (row->lacks_seconds)
		return seconds_lost(err);
	if (!(row->fields & BIT(FIELD_END))) {
		if (row->elapsed == NO_LENGTH)
			return error_set(err, "the job started, but has neither End nor Elapsed");
		if (state != STATE_RUNNING)
			row->ending = RUN_FINISHED;
		return derive_end(row, err);
	}
	if (state == STATE_ENDED || state == STATE_FAILED)
		return error_set(err, "the job is %.*s, but has no End", SPAN_SHOWN(word));
	if (row->elapsed != NO_LENGTH)
		return derive_end(row, err);
	if (state != STATE_RUNNING && row->has_blank_end)
		return error_set(err,
				 "End is empty, and nothing says that the job was still running");
	row->ending = RUN_OPEN;
	return 0;
}

int typed_row_find_end(struct typed_row *row, struct error *err)
{
	row->ending = RUN_FINISHED;
	row->is_end_derived = false;
	if (!row->at[MOMENT_START] && !row->at[MOMENT_END])
		row->ending =
			(row->fields & BIT(FIELD_SEEN)) && row->seen ? RUN_SEEN_RUNNING : RUN_OPEN;
	if (!row->at[MOMENT_START])
		return 0;
	return row->at[MOMENT_END] ? check_finished_times(row, err) : find_missing_end(row, err);
}

/* A row with no GPUs still marks where the next row of a resized job begins. */
static bool may_be_resized(const struct typed_row *row)
{
	struct span state = row->state;

	if (!row->job || row->at[MOMENT_SUBMIT] > row->at[MOMENT_START])
		return row->job;
	if (!(row->fields & BIT(FIELD_STATE)))
		return !(row->fields & BIT(FIELD_SUBMIT));
	return state.len && (to_lower(state.ptr[0]) == 'r' || state.ptr[0] == ' ') &&
	       state_class_of(state) == STATE_RESIZING;
}

static NEVER_INLINE struct run *add_waiting(const struct typed_row *row, bool keep_all,
					    struct run_set *set)
{
	struct run *run;

	if (!keep_all && run_set_allocation(set, row->request)->share_count == 0)
		return NULL;
	set->has_waiting_jobs = true;
	run = VECTOR_PUSH(&set->runs);
	*run = (struct run){ .job = row->job,
			     .end = row->ending == RUN_FINISHED ? row->at[MOMENT_END] : row->seen,
			     .submit = row->at[MOMENT_SUBMIT],
			     .eligible = row->at[row->fields & BIT(FIELD_ELIGIBLE) ? MOMENT_ELIGIBLE
										   : MOMENT_SUBMIT],
			     .labels = row->labels,
			     .allocation = row->request,
			     .ending = row->ending & 3 };
	return run;
}

struct run *typed_row_add(const struct typed_row *row, const struct read_options *options,
			  struct run_set *set, struct row_findings *findings)
{
	uint32_t start = row->at[MOMENT_START], end = row->at[MOMENT_END];
	bool has_gpus = run_set_allocation(set, row->allocation)->share_count > 0;
	struct run *run;

	findings_add_times(findings, row);
	findings->has_others = true;
	findings->tracks_gpus |= has_gpus;
	if (row->request)
		return add_waiting(row, options->keep_all, set);
	findings->has_dropped_rows |= !start;
	if (!start)
		return NULL;
	if (row->ending == RUN_FINISHED)
		findings->covered.since = LESSER(findings->covered.since, end);
	findings->covered.until =
		GREATER(findings->covered.until, GREATER(start, row->at[MOMENT_SUBMIT]));
	findings->window.since = LESSER(findings->window.since, start);
	findings->window.until = GREATER(findings->window.until, GREATER(end, start));
	if (!options->keep_all && !(options->fields & BIT(FIELD_TRES)) && !may_be_resized(row) &&
	    !has_gpus)
		return NULL;

	if (row->is_ambiguous && row->job) {
		struct ambiguity *ambiguity = VECTOR_PUSH(&findings->ambiguities.list);

		*ambiguity = (struct ambiguity){ set->runs.count,
						 .is_end_derived = row->is_end_derived };
		memcpy(ambiguity->other, row->other, sizeof(ambiguity->other));
	}
	run = VECTOR_PUSH(&set->runs);
	*run = (struct run){ .job = row->job,
			     .start = start,
			     .end = end,
			     .submit = row->at[MOMENT_SUBMIT],
			     .eligible = row->at[MOMENT_ELIGIBLE],
			     .labels = row->labels,
			     .allocation = row->allocation,
			     .ending = row->ending & 3 };
	return run;
}
