#include "query/unfinished.h"

#include "gpuacct/base/duration.h"
#include "gpuacct/model/runaways.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/sacct_command.h"

struct inquiry {
	struct query *query;
	struct dataset *data;
	const char *cluster;
	struct intern forgotten; /* the ids whose suspensions are yet to be asked for */
	struct buffer text;
};

static bool is_in_doubt(const struct inquiry *inquiry, const struct run *run, struct window window)
{
	const struct run_set *set = &inquiry->data->runs;

	return run->ending != RUN_FINISHED && !run->is_overtaken &&
	       windows_meet(run->start ? run_window(run) : run_wait(run), window) &&
	       run->end >= inquiry->query->question->now &&
	       (run->start || run_allocation(set, run)->gpus) &&
	       strcmp(run_label(set, run, FIELD_CLUSTER), inquiry->cluster) == 0;
}

/* The tasks of an array that wait together have the array's own id. */
static struct span id_in_queue(struct inquiry *inquiry, const struct run *run)
{
	struct span range;
	uint32_t array;

	buffer_reset(&inquiry->text);
	if (job_id_is_range(&inquiry->data->runs, run->job, &array, &range))
		buffer_add_number(&inquiry->text, array, 1);
	else
		job_id_format(&inquiry->data->runs, run->job, &inquiry->text);
	return buffer_span(&inquiry->text);
}

static int take_suspension(void *context, const struct reply *row, struct error *err)
{
	struct inquiry *inquiry = context;
	struct run_set *set = &inquiry->data->runs;
	struct run run = { job_id_add(set, reply_cell(row, "JobID")), .ending = RUN_SEEN_RUNNING };
	int64_t start, suspended_s;

	if (reply_time(row, "Start", inquiry->query->question->zone, &start, err) < 0)
		return -1;
	run.start = (uint32_t)start;
	run_set_label(set, &run, FIELD_CLUSTER, span_of(inquiry->cluster));
	if (duration_parse(reply_cell(row, "Suspended"), &suspended_s) &&
	    runaways_word_of(inquiry->data, &run))
		runaways_word_for(inquiry->data, &run)->suspended_s = suspended_s;
	return 0;
}

static void ask_suspensions(struct inquiry *inquiry)
{
	struct error unused;

	if (inquiry->forgotten.count)
		slurm_ask_table(&inquiry->query->slurm,
				sacct_suspensions_command(inquiry->cluster, &inquiry->forgotten),
				"Suspended", take_suspension, inquiry, &unused);
	intern_release(&inquiry->forgotten);
}

static bool ask_controller(struct inquiry *inquiry, struct window window)
{
	struct query *query = inquiry->query;
	const int64_t now = query_now(query);
	const bool is_named = query->all_clusters || query->clusters.count > 1 ||
			      query->question->filter.names[FACET_CLUSTER].count;
	bool has_asked = false, has_answered = true;
	SCOPED(intern) jobs = { 0 };

	VECTOR_EACH(run, &inquiry->data->runs.runs) {
		struct controller_word *word;

		if (!is_in_doubt(inquiry, run, window))
			continue;
		if (!has_asked)
			has_answered = controller_jobs(&query->slurm,
						       is_named ? inquiry->cluster : "", &jobs);
		has_asked = true;
		if (!has_answered)
			break;
		word = runaways_word_for(inquiry->data, run);
		if (intern_find(&jobs, id_in_queue(inquiry, run))) {
			*word = (struct controller_word){ .alive = now };
			continue;
		}
		word->forgotten = GREATER(now, word->alive);
		if (run->start &&
		    intern_add(&inquiry->forgotten, buffer_span(&inquiry->text)) == MOST_JOBS_ASKED)
			ask_suspensions(inquiry);
	}
	ask_suspensions(inquiry);
	return has_answered;
}

bool unfinished_ask_controllers(struct query *query, struct dataset *data, struct window window)
{
	const struct intern *clusters = &data->runs.values[FIELD_CLUSTER];
	struct inquiry inquiry = { query, .data = data };
	bool have_answered = true;

	for (uint32_t id = 1; id <= clusters->count; id++) {
		inquiry.cluster = intern_string(clusters, id);
		have_answered &= ask_controller(&inquiry, window);
	}
	buffer_release(&inquiry.text);
	return have_answered;
}
