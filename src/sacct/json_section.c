#include "sacct/json_section.h"

#include <inttypes.h>

#include "gpuacct/busy/jobstats.h"
#include "gpuacct/input/json_reply.h"
#include "sacct/json_command.h"
#include "sacct/json_job.h"

struct job_reader {
	struct section *section;
	struct json_job job;
	struct row_findings findings;
	int64_t early_starts, early_gpu_seconds;
};

static struct span text_of(const struct job_reader *reader, enum field field)
{
	return buffer_span(&reader->job.texts[field]);
}

static void fill_times(const struct json_job *job, struct typed_row *row)
{
	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++)
		row->at[moment] = (uint32_t)GREATER(job->seconds[moment_field(moment)], 0);
	row->elapsed = GREATER(job->seconds[FIELD_ELAPSED], NO_LENGTH);
	row->suspended = GREATER(job->seconds[FIELD_SUSPENDED], NO_LENGTH);

	/* The oldest schemas give a start to a job that still waits; see count_early_start(). */
	if (state_class_of(row->state) == STATE_PENDING && job->texts[FIELD_TRES].len == 0)
		row->at[MOMENT_START] = 0;
	/* Up to 22.05 an Eligible after 2106 is cut to 32 bits, which may put it in the past. */
	if (!row->at[MOMENT_START] && row->at[MOMENT_ELIGIBLE] < row->at[MOMENT_SUBMIT])
		row->at[MOMENT_ELIGIBLE] = 0;
}

static int read_tres(const struct job_reader *reader, enum field field, uint32_t *allocation,
		     struct error *err)
{
	struct run_set *set = reader->section->set;
	struct span tres = text_of(reader, field);

	*allocation = tres_find(set, field, tres);
	if (!*allocation && tres.len && tres_add(set, field, tres, allocation, err) < 0)
		return error_prefix(err, field == FIELD_TRES ? "tres.allocated" : "tres.requested");
	return 0;
}

static int fill_allocation(const struct job_reader *reader, struct typed_row *row,
			   struct error *err)
{
	if (read_tres(reader, FIELD_TRES, &row->allocation, err) < 0)
		return -1;
	if (typed_row_never_started(row) && (reader->section->plan.fields & BIT(FIELD_REQUEST)))
		return read_tres(reader, FIELD_REQUEST, &row->request, err);
	return 0;
}

/* The warning about runaways needs all labels of an unfinished run. */
static void fill_labels(const struct job_reader *reader, struct typed_row *row)
{
	unsigned wanted = reader->section->plan.fields | LABELS_FOR_MERGING;
	struct span texts[LABEL_COUNT];

	for (enum field field = 0; field < LABEL_COUNT; field++)
		texts[field] = (wanted & BIT(field)) || row->ending != RUN_FINISHED
				       ? span_trim(text_of(reader, field))
				       : span_of("");
	state_parse(texts[FIELD_STATE], &texts[FIELD_STATE]);
	row->labels = run_set_add_labels(reader->section->set, texts);
}

/* Slurm 21.08 and the first releases of 22.05 write a job's Eligible as its start. */
static void count_early_start(struct job_reader *reader, const struct typed_row *row)
{
	int64_t gpus = run_set_allocation(reader->section->set, row->allocation)->gpus;
	int64_t waited = (int64_t)row->at[MOMENT_END] - row->at[MOMENT_START] - row->elapsed -
			 row->suspended;

	if (gpus == 0 || waited <= 0 || row->at[MOMENT_START] != row->at[MOMENT_ELIGIBLE] ||
	    row->elapsed == NO_LENGTH || row->suspended == NO_LENGTH)
		return;
	reader->early_starts++;
	reader->early_gpu_seconds =
		LESSER(reader->early_gpu_seconds + gpus * waited, INT64_MAX / 2);
}

static int add_run(struct job_reader *reader, const json_t *object, struct error *err)
{
	struct section *section = reader->section;
	struct typed_row row = { 0 };
	struct run *run;

	if (json_job_read(&reader->job, object, err) < 0)
		return -1;
	row.fields = reader->job.fields;
	row.state = text_of(reader, FIELD_STATE);
	fill_times(&reader->job, &row);
	if (typed_row_find_end(&row, err) < 0 || fill_allocation(reader, &row, err) < 0)
		return -1;
	fill_labels(reader, &row);
	row.job = job_id_add(section->set, text_of(reader, FIELD_JOB));
	section->source->lacks |= fields_lacking(row.fields);

	run = typed_row_add(&row, section->plan.options, section->set, &reader->findings);
	for (enum field field = FIELD_RAW_JOB; run && field <= FIELD_NODES; field++)
		if (section->plan.fields & BIT(field))
			run_set_detail(section->set, run, field, text_of(reader, field));
	if (run && (section->plan.fields & BIT(FIELD_ADMIN_COMMENT)))
		jobstats_read(text_of(reader, FIELD_ADMIN_COMMENT), section->set, run);
	if (run && run_allocation(section->set, run)->gpus && !text_of(reader, FIELD_USER).len)
		warnings_add(&section->source->warnings, WARNING_USER_UNKNOWN, 1, "job %.*s in %s",
			     SPAN_SHOWN(text_of(reader, FIELD_JOB)), section->input->name);
	if (run && run->start)
		count_early_start(reader, &row);
	return 0;
}

static int add_job(void *context, const json_t *object, size_t line, struct error *err)
{
	struct job_reader *reader = context;
	struct section *section = reader->section;
	struct span id;

	if (add_run(reader, object, err) == 0)
		return 0;
	id = text_of(reader, FIELD_JOB);
	error_prefix(err, "%s%.*s", id.len ? "job " : "a job", SPAN_SHOWN(id));
	if (!section->plan.options->skip_bad_rows)
		return error_advise(err,
				    "save the period again with gpuacct -w, or leave such jobs "
				    "out with --skip-bad-rows");
	warnings_add(&section->source->warnings, WARNING_ROWS_SKIPPED, 1, "%s:%zu: %s",
		     section->input->name, line, err->text);
	return 0;
}

static void warn_of_costs(const struct job_reader *reader, const json_t *meta)
{
	const struct section *section = reader->section;
	SCOPED(buffer) costs = { 0 };

	json_command_costs(meta, &costs);
	if (reader->early_starts) {
		buffer_join(&costs, "; ", "its Slurm wrote Eligible as the start");
		buffer_printf(&costs,
			      " of %" PRId64
			      " of its runs, so their wait counts as use, up to %" PRId64
			      " GPU-seconds too many; sacct's text is exact",
			      reader->early_starts, reader->early_gpu_seconds);
	}
	if (costs.len)
		warnings_add(&section->source->warnings, WARNING_COVERAGE_GAP, 1,
			     "%s, from sacct --json: %s", section->input->name, costs.data);
}

int json_section_read(struct section *section, struct error *err)
{
	static const struct json_list lists[] = { { "jobs", json_job_wants, add_job }, { 0 } };
	struct json_scanner scanner = { .input = section->input, .line = section->line };
	struct job_reader reader = { .section = section, .findings = NO_FINDINGS };
	json_t *meta;
	int result = json_reply_read(&scanner, lists, &reader, &meta, err);

	section->line = scanner.line;
	section->source->has_more = true;
	section_add_findings(section, &reader.findings);
	warn_of_costs(&reader, meta);
	json_decref(meta);
	json_job_release(&reader.job);
	json_scan_release(&scanner);
	return result;
}
