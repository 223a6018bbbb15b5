#include "gpuacct/check/checklist.h"
#include "gpuacct/model/runaways.h"
#include "gpuacct/model/selection.h"

#define MOST_PENDING_NAMED 10

const char *check_code_at(size_t index)
{
	static const char *const codes[] = { "tracked-tres", "purge-age", "sreport",
					     "archive",	     "records",	  "renamed" };

	if (index < WARNING_COUNT)
		return warning_code_at(index);
	return index < CHECK_COUNT ? codes[index - WARNING_COUNT] : NULL;
}

/* What there was to look at. A check that could not have failed is skipped, not passed. */
struct evidence {
	bool is_live, has_capacity, has_filter, has_no_period, asks_busy;
	bool has_kind[SOURCE_KIND_COUNT];
	bool has_unjudged_run, knows_privacy, knows_purge, has_raw_ids, has_archive;
};

static struct evidence gather(const struct dataset *data, const struct question *question,
			      const struct report *report, const struct audit *audit)
{
	struct evidence evidence = {
		.is_live = audit != NULL,
		.has_archive = audit && audit->damaged_entries,
		.has_capacity = report->capacity.source != NULL,
		.has_filter = filter_facets(&question->filter) != 0,
		.asks_busy = report->busy.is_shown,
		.has_no_period = question->has_no_period,
	};

	VECTOR_EACH(source, &data->sources) {
		evidence.has_kind[source->kind] = true;
		evidence.knows_privacy |= source->privacy_is_known;
		evidence.knows_purge |= source->purge_is_known;
		evidence.has_raw_ids |= source->has_raw_ids;
	}
	VECTOR_EACH(run, &data->runs.runs)
		evidence.has_unjudged_run |=
			run_is_unfinished(run) && run_allocation(&data->runs, run)->gpus &&
			windows_meet(run_window(run), question->period.window) &&
			!*run_label(&data->runs, run, FIELD_TIMELIMIT);
	return evidence;
}

/* NULL if the check could be made. */
static const char *why_skipped(enum warning_code code, const struct evidence *evidence)
{
	switch (code) {
	case WARNING_COVERAGE_GAP:
		return evidence->has_archive ||
				       (!evidence->is_live && evidence->has_kind[SOURCE_SLURM])
			       ? NULL
			       : "no dump of a Slurm query was read";
	case WARNING_LEGACY_DUMP:
	case WARNING_TIME_ZONE:
	case WARNING_ROWS_SKIPPED:
		return evidence->has_kind[SOURCE_FILE] ? NULL : "no saved sacct output was read";
	case WARNING_CAPACITY_UNKNOWN:
		return evidence->has_no_period ? "no period was given" : NULL;
	case WARNING_CAPACITY_TODAY:
	case WARNING_OVER_CAPACITY:
	case WARNING_GPUS_UNTRACKED:
		return evidence->has_capacity ? NULL : "the capacity is not known";
	case WARNING_PRIVATE_DATA:
		return evidence->knows_privacy ? NULL : "slurmdbd's configuration was not seen";
	case WARNING_PURGED:
		return evidence->knows_purge ? NULL : "nothing tells what Slurm had dropped";
	case WARNING_POSSIBLE_DUPLICATES:
		return evidence->has_raw_ids ? NULL : "no file names its jobs by JobIDRaw";
	case WARNING_RUNAWAY:
		return evidence->has_unjudged_run ? "there are unfinished runs, but no time limits"
						  : NULL;
	case WARNING_FILTER_UNMATCHED:
	case WARNING_FILTER_IGNORED:
		return evidence->has_filter ? NULL : "there is no filter";
	case WARNING_BUSY_UNKNOWN:
		return evidence->asks_busy ? NULL : "no source of busy time was read";
	case WARNING_UNCLIPPED:
		return "only `gpuacct recent --no-correction` counts outside its period";
	case WARNING_SAMPLE_GAP:
	case WARNING_MIXED_SOURCES:
		return evidence->has_kind[SOURCE_METER] ? NULL : "no metered dump was read";
	case WARNING_QUEUE_PARTIAL:
		return "only --show queue needs the jobs that never started";
	default:
		return NULL;
	}
}

static bool skip(struct check *check, const char *why)
{
	if (!why || !*why)
		return false;
	check->verdict = VERDICT_SKIPPED;
	buffer_add_string(&check->message, why);
	return true;
}

static void find(struct check *check, const char *message, const char *example, const char *remedy)
{
	check->verdict = VERDICT_FOUND;
	check->count = 1;
	check->remedy = remedy;
	buffer_add_string(&check->message, message);
	intern_add_string(&check->examples, example);
}

static void check_warning(struct check *check, enum warning_code code, const struct report *report,
			  const struct evidence *evidence)
{
	const struct warning *warning = &report->warnings.of[code];

	if (!warning->count) {
		skip(check, why_skipped(code, evidence));
		return;
	}
	find(check, warning_kinds[code].cause, warning->example, warning_kinds[code].remedy);
	check->count = warning->count;
	if (warning->gpu_seconds)
		check->gpu_seconds = warning->gpu_seconds;
}

static void check_configuration(struct checklist *list, const struct question *question,
				const struct audit *audit)
{
	struct check *tres = &list->checks[CHECK_TRACKED_TRES],
		     *purge = &list->checks[CHECK_PURGE_AGE];
	SCOPED(buffer) example = { 0 };

	if (!skip(tres, audit->tres.failure.text) && audit->tres.lacks_gpus) {
		buffer_printf(&example, "%s has AccountingStorageTRES=%s", audit->tres.cluster,
			      audit->tres.tracked);
		find(tres, "Slurm does not record every job's GPUs", buffer_string(&example),
		     warning_kinds[WARNING_GPUS_UNTRACKED].remedy);
	}
	if (!skip(purge, audit->damaged_entries ? "an archive was read, which outlasts purging"
						: audit->purge.failure.text) &&
	    audit->purge.purged_until > question->period.window.since) {
		buffer_reset(&example);
		buffer_printf(&example, "%s removes what ended before %s", audit->purge.setting,
			      zone_format(question->zone, audit->purge.purged_until).text);
		find(purge, "slurmdbd purges records of this period", buffer_string(&example),
		     "report from an archive or a dump that was taken in time; \"gpuacct archive\" "
		     "keeps one");
	}
}

static void check_archive(struct check *check, const struct intern *damaged)
{
	if (skip(check, damaged ? NULL : "no archive was read") || damaged->count == 0)
		return;
	find(check, "entries of the archive cannot be used", "",
	     "run \"gpuacct archive\" while Slurm still has their weeks, or restore them");
	intern_add_all(&check->examples, damaged);
	check->count = damaged->count;
}

static void check_renamed(struct check *check, const struct intern *renamed,
			  const struct audit *audit)
{
	SCOPED(buffer) command = { 0 };

	if (renamed->count == 0) {
		skip(check, audit->names.failure.text);
		return;
	}
	find(check, "Slurm has renamed users, whose runs the archive has under their old names", "",
	     "run those commands, or -u with a new name leaves the older runs out");
	check->count = renamed->count;
	for (uint32_t id = 1; id <= renamed->count; id++) {
		buffer_reset(&command);
		buffer_printf(&command, "gpuacct archive %s --rename %s", audit->names.archive,
			      intern_string(renamed, id));
		intern_add(&check->examples, buffer_span(&command));
	}
}

/* Jobs that wait only in Slurm's records change no GPU time, so they are no finding. */
static void name_pending(struct check *check, const struct dataset *data,
			 const struct question *question)
{
	const struct run_set *set = &data->runs;
	SCOPED(selection) selection = { 0 };
	size_t count = 0;

	selection_make(&selection, data, &question->filter, question->period.window);
	VECTOR_EACH(run, &set->runs) {
		if (run->start || !runaway_is_forgotten(data, run) ||
		    !selection_has_run(&selection, run) || count++ >= MOST_PENDING_NAMED)
			continue;
		if (count == 1)
			buffer_join(&check->message, "; ",
				    "pending jobs that the controller does not know are cut from "
				    "the queue");
		buffer_add_string(&check->message, count == 1 ? ": " : ", ");
		job_id_format(set, run->job, &check->message);
	}
	if (count > MOST_PENDING_NAMED)
		buffer_printf(&check->message, " and %zu more", count - MOST_PENDING_NAMED);
}

void checklist_make(struct checklist *list, const struct dataset *data,
		    const struct question *question, const struct report *report,
		    const struct audit *audit, unsigned allowed)
{
	struct evidence evidence = gather(data, question, report, audit);
	SCOPED(intern) renamed = { 0 };

	list->report = report;
	for (size_t i = 0; i < CHECK_COUNT; i++) {
		list->checks[i] = (struct check){ check_code_at(i), .is_allowed = allowed & BIT(i),
						  .gpu_seconds = -1 };
		if (i < WARNING_COUNT)
			check_warning(&list->checks[i], (enum warning_code)i, report, &evidence);
		else if (!audit)
			skip(&list->checks[i], "files were read, not a live cluster");
	}
	if (!audit)
		return;
	check_archive(&list->checks[CHECK_ARCHIVE], audit->damaged_entries);
	check_configuration(list, question, audit);
	if (!skip(&list->checks[CHECK_RECORDS],
		  audit->records.are_read ? NULL : "--busy-from names no folder of records"))
		check_records(&list->checks[CHECK_RECORDS], data, question, audit);
	name_pending(&list->checks[WARNING_RUNAWAY], data, question);
	intern_add_all(&renamed, &audit->names.changes);
	if (!skip(&list->checks[CHECK_SREPORT], audit->sreport.failure.text))
		reconcile(&list->checks[CHECK_SREPORT], data, question, audit, &report->warnings,
			  &renamed);
	check_renamed(&list->checks[CHECK_RENAMED], &renamed, audit);
}

size_t checklist_count(const struct checklist *list, enum verdict verdict)
{
	size_t count = 0;

	for (const struct check *check = list->checks; check < list->checks + CHECK_COUNT; check++)
		count += check->verdict == verdict &&
			 !(verdict == VERDICT_FOUND && check->is_allowed);
	return count;
}

void checklist_release(struct checklist *list)
{
	for (size_t i = 0; i < CHECK_COUNT; i++) {
		buffer_release(&list->checks[i].message);
		intern_release(&list->checks[i].examples);
	}
}
