#include "query/archive/import_file.h"

#include <inttypes.h>

#include "gpuacct/base/windows.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/digest.h"

/* A month has few if the usual one has so many times more. */
#define FEW_STARTS 10

static int name_clusters(struct dataset *data, const struct intern *named, struct error *err)
{
	struct run_set *set = &data->runs;
	SCOPED(intern) clusters = { 0 };
	bool is_nameless = false;

	VECTOR_EACH(source, &data->sources)
		intern_add_all(&clusters, &source->filter.names[FACET_CLUSTER]);
	intern_add_all(&clusters, &set->values[FIELD_CLUSTER]);
	VECTOR_EACH(run, &set->runs)
		is_nameless |= !*run_label(set, run, FIELD_CLUSTER);
	if (clusters.count == 0)
		intern_add_all(&clusters, named);
	if (clusters.count == 0 || (is_nameless && clusters.count > 1))
		return error_set(err, "it does not say which cluster it is from; name one with -M");
	VECTOR_EACH(run, &set->runs)
		if (!*run_label(set, run, FIELD_CLUSTER))
			run_set_label(set, run, FIELD_CLUSTER, intern_span(&clusters, 1));
	VECTOR_EACH(source, &data->sources) {
		if (source->filter.names[FACET_CLUSTER].count == 0)
			intern_add_all(&source->filter.names[FACET_CLUSTER], &clusters);
		source->lacks &= ~BIT(FIELD_CLUSTER);
	}
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		if (!snapshot->cluster && clusters.count == 1)
			snapshot->cluster =
				intern_add(&data->capacity.names, intern_span(&clusters, 1));
	return 0;
}

static int64_t nearest_month_edge(int64_t instant, const struct zone *zone)
{
	const struct window month = period_around(PERIOD_MONTH, instant, zone).window;

	return instant - month.since < month.until - instant ? month.since : month.until;
}

/*
 * Jobs that wait start after the time that a file was saved for. With no Submit to tell its end by,
 * last months that have few starts are taken to have only those.
 */
static int64_t last_job_of(const struct run_set *set, int64_t first, const struct zone *zone)
{
	int64_t last = 0;

	VECTOR_EACH(run, &set->runs)
		last = GREATER(last, run->submit);
	for (int64_t limit = INT64_MAX; !last;) {
		int64_t late = 0, earlier = 0, months, since;

		VECTOR_EACH(run, &set->runs)
			last = run->start < limit ? GREATER(last, run->start) : last;
		since = period_around(PERIOD_MONTH, last, zone).window.since;
		VECTOR_EACH(run, &set->runs) {
			late += run->start >= since && run->start < limit;
			earlier += run->start && run->start < since;
		}
		months = 1 + (since - first) / (31 * DAY_S);
		if (since <= first || late * months * FEW_STARTS >= earlier)
			break;
		limit = since;
		last = 0;
	}
	return last;
}

static struct window time_covered(const struct source *source, const struct run_set *set,
				  struct window period, const struct zone *zone)
{
	const int64_t last = last_job_of(set, source->covered.since, zone);
	const int64_t first = LESSER(source->covered.since, last);
	struct window window = { nearest_month_edge(first, zone), nearest_month_edge(last, zone) };

	window = window_around(
		window, period_around(PERIOD_MONTH, first + (last - first) / 2, zone).window);
	if (first - period.since < LONGEST_QUIET_S)
		window.since = LESSER(window.since, period.since);
	if (period.until - last < LONGEST_QUIET_S)
		window.until = GREATER(window.until, period.until);
	return window_overlap(window, period);
}

static int state_time(struct source *source, const struct run_set *set, struct window period,
		      const struct question *question, struct error *err)
{
	const bool has_period = period.since != ALL_TIME.since;

	if (source->kind == SOURCE_FILE && !source->is_stated) {
		if (!has_period && !window_length(source->assumed))
			return error_set(err,
					 "it does not say what time it was saved for; give that "
					 "period after the folder");
		if (window_length(source->assumed))
			period = window_overlap(period, source->assumed);
		source->window = source->has_jobs && source->window.since < period.until &&
						 source->window.until >= period.since
					 ? time_covered(source, set, period, question->zone)
					 : (struct window){ 0 };
		source->captured = LESSER(source->window.until, question->now);
		source->taken = strtoll(IMPORTED_CAPTURE, NULL, 10);
		source->is_stated = true;
	}
	if (filter_facets(&source->filter) != BIT(FACET_CLUSTER) ||
	    source->warnings.of[WARNING_PRIVATE_DATA].count) {
		source->captured = source->window.since;
		source->is_settled = false;
	}
	return 0;
}

/* Several weeks hold a long run, and only by an id can it be told that it is one. */
static void make_up_id(struct dataset *data, struct run *run, struct made_up_ids *ids)
{
	const struct run_likeness likeness = run_likeness_of(&data->runs, run);
	uint32_t *count = MAP_ADD(&ids->counts, BYTES_OF(likeness), NULL);
	SCOPED(buffer) id = { 0 };

	buffer_printf(&id, MADE_UP_ID "%" PRIu32 "-%016" PRIx64, (*count)++,
		      digest_of_run(data, run, 0));
	run->job = job_id_add(&data->runs, buffer_span(&id));
}

static void complete_runs(struct dataset *data, struct made_up_ids *ids)
{
	struct run_set *set = &data->runs;

	VECTOR_EACH(run, &set->runs) {
		if (run->ending == RUN_OPEN) {
			run->ending = RUN_SEEN_RUNNING;
			/* Nothing tells what it held after that. */
			VECTOR_EACH(source, &data->sources)
				source->captured = LESSER(source->captured, run->end);
		}
		if (!run_captured(set, run))
			run_set_label(set, run, FIELD_CAPTURED, span_of(IMPORTED_CAPTURE));
		if (!run->job)
			make_up_id(data, run, ids);
	}
}

int import_file_read(struct import_file *file, const struct query *query, const char *path,
		     struct window period, struct made_up_ids *ids, struct error *err)
{
	const struct question *question = query->question;
	struct read_options reading = query->reading;
	struct dataset *data = &file->data;

	reading.keep_all = true;
	if (read_paths(&path, 1, &reading, data, err) < 0)
		return -1;
	for (size_t i = 0; i < data->sources.count; i++)
		if (data->sources.items[i].kind == SOURCE_METER)
			return error_set(
				err, "%s: it is a meter's dump, and an archive holds Slurm's jobs",
				path);
	query_extend_open_runs(query, &data->runs);
	if (name_clusters(data, &question->filter.names[FACET_CLUSTER], err) < 0)
		return error_prefix(err, "%s", path);
	VECTOR_EACH(source, &data->sources) {
		if (state_time(source, &data->runs, period, question, err) < 0)
			return error_prefix(err, "%s", path);
		file->reach = window_around(file->reach, source_known(source));
	}
	complete_runs(data, ids);
	if (merge_dataset(data, err) < 0)
		return error_prefix(err, "%s", path);
	file->first_job = file->first_end = INT64_MAX;
	VECTOR_EACH(run, &data->runs.runs) {
		file->reach = window_around(file->reach, run_reach(run));
		file->first_job = LESSER(file->first_job, run_reach(run).since);
		if (run->ending == RUN_FINISHED)
			file->first_end = LESSER(file->first_end, run->end);
	}
	file->reach = window_overlap(file->reach, period);
	return 0;
}
