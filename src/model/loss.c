#include "gpuacct/model/loss.h"

#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/model/run_readings.h"
#include "gpuacct/model/selection.h"

/* A corrected run is the same run, so it is known by its Submit if it has one, or by its Start. */
static struct span key_of(const struct run_set *set, const struct run *run, bool by_submit,
			  bool has_cluster, struct buffer *key)
{
	buffer_reset(key);
	job_id_format(set, run->job, key);
	buffer_printf(key, by_submit ? "/%s/submit %" PRIu32 : "/%s/%" PRIu32,
		      has_cluster ? run_label(set, run, FIELD_CLUSTER) : "",
		      by_submit ? run->submit : run->start);
	return buffer_span(key);
}

static bool is_asked(const struct dataset *data, const struct run_set *old, const struct run *run,
		     const struct question *question)
{
	const char *cluster = run_label(old, run, FIELD_CLUSTER);
	bool has_cluster = false;

	VECTOR_EACH(source, &data->sources)
		has_cluster |= !*cluster || filter_passes(&source->filter, FACET_CLUSTER, cluster);
	return has_cluster && run->ending == RUN_FINISHED &&
	       windows_meet(run_window(run), question_so_far(question));
}

static int find_runs(const struct dataset *old, const struct dataset *data,
		     const struct question *question, bool wants_all, struct error *err)
{
	const bool has_cluster =
		old->runs.values[FIELD_CLUSTER].count && data->runs.values[FIELD_CLUSTER].count;
	SCOPED(selection) written = { 0 }, asked = { 0 };
	SCOPED(intern) kept = { 0 };
	SCOPED(buffer) key = { 0 };
	int64_t lost = 0, lost_s = 0;

	selection_make(&written, data, &question->filter, ALL_TIME);
	selection_make(&asked, old, &question->filter, ALL_TIME);
	VECTOR_EACH(run, &data->runs.runs)
		for (int by_submit = 0; by_submit < 2 && selection_has_run(&written, run);
		     by_submit++)
			if (!by_submit || run->submit)
				intern_add(&kept,
					   key_of(&data->runs, run, by_submit, has_cluster, &key));
	VECTOR_EACH(run, &old->runs.runs) {
		bool is_needed = wants_all ? !selection_has_run(&asked, run)
					   : selection_has_run(&asked, run) &&
						     is_asked(data, &old->runs, run, question);

		if (!is_needed ||
		    intern_find(&kept, key_of(&old->runs, run, true, has_cluster, &key)) ||
		    intern_find(&kept, key_of(&old->runs, run, false, has_cluster, &key)))
			continue;
		lost++;
		lost_s += run_allocation(&old->runs, run)->gpus * window_length(run_window(run));
	}
	if (lost)
		return error_set(err, "%" PRId64 " run%s, of %.2f GPU-hours, that %s", lost,
				 text_plural(lost), (double)lost_s / HOUR_S,
				 wants_all ? "the filters leave out"
					   : "the new answer lacks, as after a purge");
	return 0;
}

/* The seconds that the listed readings know of, counting busy time and energy apart. */
static int64_t seconds_known(const struct run_readings *list, struct window window)
{
	int64_t known_s = 0;

	VECTOR_EACH(found, &list->found) {
		struct work work = reading_part(*found, window);

		known_s += work.measured_s + work.metered_s + (work.peak_memory > 0);
	}
	return known_s;
}

/* Whether one of the listed readings is of an exporter that has answered again. */
static bool is_told_anew(const struct run_readings *list, const struct reading_set *old,
			 const struct reading_set *fresh)
{
	VECTOR_EACH(found, &list->found)
		if (intern_find(&fresh->names, intern_span(&old->names, (*found)->origin)))
			return true;
	return false;
}

/* Doubt costs nothing: an old reading in doubt is not missed, and a new one was still found. */
static bool has_less(const struct reading_set *old, const struct run_set *set,
		     const struct run *run, struct window window)
{
	SCOPED(run_readings) before = { 0 }, now = { .takes_doubtful = true };
	int64_t slack_s = 0;

	window = window_overlap(window, run_window(run));
	run_readings_find(&before, old, set, run, window);
	run_readings_find(&now, &set->readings, set, run, window);
	if (is_told_anew(&before, old, &set->readings))
		slack_s = 2 * READING_SLACK_S * run_allocation(set, run)->gpus;
	return seconds_known(&before, window) > seconds_known(&now, window) + slack_s;
}

/* A dump that is read passes its readings on. One that is only replaced does not. */
static int find_readings(const struct dataset *old, const struct dataset *data,
			 const struct question *question, struct error *err)
{
	const struct window window = question_so_far(question);
	const struct run_set *set = &data->runs;
	SCOPED(selection) written = { 0 };
	int64_t lost = 0;

	selection_make(&written, data, &question->filter, ALL_TIME);
	VECTOR_EACH(run, &set->runs)
		lost += selection_has_run(&written, run) &&
			has_less(&old->runs.readings, set, run, window);
	if (lost)
		return error_set(err,
				 "the busy time of %" PRId64
				 " run%s, which the new answer has less "
				 "of, as without --busy-from",
				 lost, text_plural(lost));
	return 0;
}

int loss_find_any(const struct dataset *old, const struct dataset *data,
		  const struct question *question, struct error *err)
{
	VECTOR_EACH(source, &old->sources)
		if (source->has_more)
			return error_set(err, "rows or columns that a dump does not keep");
	return find_runs(old, data, question, true, err);
}

int loss_find_runs(const struct dataset *old, const struct dataset *data,
		   const struct question *question, struct error *err)
{
	if (find_runs(old, data, question, false, err) < 0)
		return -1;
	return old->runs.readings.readings.count ? find_readings(old, data, question, err) : 0;
}
