/*
 * Asking sacct. slurmdbd holds a whole answer in memory, so a long window goes
 * in slices, and it has one at a time: the next is asked for only when sacct is
 * printing the one before. A job on an edge comes twice, and merging drops one.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "gpuacct/base/io.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/fetch.h"
#include "query/hidden_jobs.h"

/* About a week, and any month in four. */
#define WIDEST_SLICE_S (8 * DAY_S)
#define NARROWEST_SLICE_S MINUTE_S
#define QUIET_NS 1000000000
#define LONGEST_HEADER 1024
#define SLOW_ANSWER_NS 250000000

/* One call of sacct. */
struct slice {
	struct job_request request;
	char delimiter[32];
	struct child sacct;
	int64_t asked_ns;
};

static const struct slice no_slice = { .sacct = { .input = -1, .output = -1, .errors = -1 } };

struct fetch fetch_begin(struct query *query, const char *cluster, struct window whole,
			 bool keep_all)
{
	return (struct fetch){
		.query = query,
		.cluster = cluster,
		.reading = { query->reading.fields, keep_all, .zone = query->question->zone },
		.widest_s = WIDEST_SLICE_S,
		.whole = whole,
		.began_ns = io_clock_ns(),
		.taken = query->taken,
	};
}

/* If sacct failed, that is why its output could not be read. */
static void prefer_its_own_error(struct slurm *slurm, struct child *sacct, struct error *err)
{
	struct error own;
	char unread[4096];
	ssize_t got;

	while ((got = child_read(sacct, unread, sizeof(unread), &own)) > 0)
		;
	if (got < 0 || slurm_finish(slurm, sacct, &own) < 0)
		*err = own;
}

/* Release the child afterwards. */
static int start(struct fetch *fetch, struct job_request request, struct slice *slice,
		 struct error *err)
{
	SCOPED(words) command = { 0 };
	uint64_t secret;

	request.cluster = fetch->cluster;
	request.fields = fetch->reading.keep_all ? OPTIONAL_FIELDS : fetch->reading.fields;
	slice->request = request;
	if (getrandom(&secret, sizeof(secret), 0) < 0)
		return error_set(err, "no random bytes: %s", strerror(errno));
	snprintf(slice->delimiter, sizeof(slice->delimiter), "~%016" PRIx64 "^", secret);
	slice->asked_ns = io_clock_ns();
	command = sacct_command(&request, slice->delimiter);
	if (slurm_start(&fetch->query->slurm, &command, &slice->sacct, err) < 0)
		return error_advise(err, "or read saved output with --read");
	return 0;
}

/* Ask for the first of the equal slices that `left` is cut into. */
static int start_slice(struct fetch *fetch, struct window left, struct slice *slice,
		       struct error *err)
{
	int64_t length_s = left.until - left.since;
	int64_t count = (length_s + fetch->widest_s - 1) / fetch->widest_s;

	return start(
		fetch,
		(struct job_request){ .is_by_state = true,
				      .window = { left.since, left.since + length_s / count } },
		slice, err);
}

/*
 * Wait for sacct's first word. It prints no row until slurmdbd has sent the whole
 * answer. One that came quickly is soon printed too, so there is nothing to gain.
 */
static bool has_long_answer(const struct slice *slice)
{
	const struct child *sacct = &slice->sacct;
	struct pollfd watched[] = { { sacct->output, POLLIN, 0 }, { sacct->errors, POLLIN, 0 } };
	int64_t patience_ms = LESSER((int64_t)sacct->timeout_s * 1000, INT32_MAX);
	int unread;

	return poll(watched, ARRAY_LEN(watched), patience_ms ? (int)patience_ms : -1) > 0 &&
	       ioctl(sacct->output, FIONREAD, &unread) == 0 && unread > LONGEST_HEADER &&
	       io_clock_ns() - slice->asked_ns > SLOW_ANSWER_NS;
}

static int read_slice(const struct fetch *fetch, struct slice *slice, struct source *source,
		      struct dataset *data, struct error *err)
{
	struct read_options reading = fetch->reading;

	reading.delimiter = slice->delimiter;
	if (read_sacct(&slice->sacct, &reading, source, data, err) == 0)
		return slurm_finish(&fetch->query->slurm, &slice->sacct, err);
	prefer_its_own_error(&fetch->query->slurm, &slice->sacct, err);
	return -1;
}

static void show_progress(const struct fetch *fetch, int64_t reached)
{
	char line[100];

	if (io_clock_ns() - fetch->began_ns < QUIET_NS)
		return;
	snprintf(line, sizeof(line), "Asking Slurm: %.10s, %d%% done",
		 zone_format(fetch->query->question->zone, reached).text,
		 (int)(GREATER(reached - fetch->whole.since, 0) * 100 /
		       GREATER(window_length(fetch->whole), 1)));
	fetch->query->progress(line);
}

static int fetch_slices(struct fetch *fetch, struct window left, struct source *source,
			struct dataset *data, struct error *err)
{
	struct slice slice = no_slice, next = no_slice;
	int result = 0;

	while (result == 0 && left.since < left.until) {
		struct window rest;
		int64_t width_s;

		show_progress(fetch, left.since);
		if (!slice.sacct.pid && (result = start_slice(fetch, left, &slice, err)) < 0)
			break;
		child_restart_clock(&slice.sacct);
		rest = (struct window){ slice.request.window.until, left.until };
		width_s = slice.request.window.until - slice.request.window.since;

		/* A failure to start will be met again in its turn. */
		if (rest.since < rest.until && has_long_answer(&slice) &&
		    start_slice(fetch, rest, &next, err) < 0)
			child_release(&next.sacct);

		if (read_slice(fetch, &slice, source, data, err) == 0)
			left = rest;
		else if (sacct_found_it_too_wide(&slice.sacct) && width_s > NARROWEST_SLICE_S &&
			 !next.sacct.pid)
			fetch->widest_s = (width_s + 1) / 2;
		else
			result = -1;
		child_release(&slice.sacct);
		slice = next;
		next = no_slice;
	}
	child_release(&slice.sacct);
	return result;
}

static int fetch_once(struct fetch *fetch, struct job_request request, struct source *source,
		      struct dataset *data, struct error *err)
{
	struct slice slice = no_slice;
	int result = start(fetch, request, &slice, err);

	if (result == 0)
		result = read_slice(fetch, &slice, source, data, err);
	child_release(&slice.sacct);
	return result;
}

int fetch_alive(struct fetch *fetch, struct window window, struct source *source,
		struct dataset *data, struct error *err)
{
	return fetch_once(fetch, (struct job_request){ .window = window }, source, data, err);
}

/* An id also gives the job's other records, and those of other jobs that had it. */
int fetch_runs(struct fetch *fetch, const struct run_set *wanted, struct run_set *found,
	       struct error *err)
{
	struct source source = { .captured = fetch->query->question->now, .taken = fetch->taken };
	SCOPED(dataset) answer = { 0 };
	SCOPED(intern) jobs = { 0 };
	SCOPED(buffer) id = { 0 };
	SCOPED(run_index) index = { 0 };

	for (size_t i = 0; i < wanted->runs.count; i++) {
		buffer_reset(&id);
		job_id_format(wanted, wanted->runs.items[i].job, &id);
		if (intern_add(&jobs, buffer_span(&id)) < MOST_JOBS_ASKED &&
		    i + 1 < wanted->runs.count)
			continue;
		if (fetch_once(fetch, (struct job_request){ .jobs = &jobs }, &source, &answer,
			       err) < 0)
			return -1;
		intern_release(&jobs);
	}
	if (merge_runs(&answer.runs, err) < 0)
		return -1;
	run_index_make(&index, wanted);
	VECTOR_EACH(run, &answer.runs.runs)
		if (run_index_find(&index, &answer.runs, run))
			run_set_copy(found, &answer.runs, run);
	return 0;
}

struct source *fetch_window(struct fetch *fetch, struct window window, struct dataset *data,
			    struct error *err)
{
	struct source *source = dataset_add_source(data, SOURCE_SLURM, "sacct");
	struct query *query = fetch->query;

	source->window = window;
	source->captured = query->question->now;
	source->taken = fetch->taken;
	intern_add_string(&source->filter.names[FACET_CLUSTER], fetch->cluster);
	query->has_asked = true;
	window = source_seen(source);
	if (window_length(window) &&
	    (fetch_slices(fetch, window, source, data, err) < 0 ||
	     fetch_alive(fetch, (struct window){ window.until - 1, window.until }, source, data,
			 err) < 0)) {
		if (query->clusters.count > 1)
			error_prefix(err, "cluster %s", fetch->cluster);
		return NULL;
	}

	/* With --now in the future, it would claim a time that has not come. */
	source->captured = LESSER(source->captured, query->taken);
	hidden_jobs_check(query, data, source);
	return source;
}
