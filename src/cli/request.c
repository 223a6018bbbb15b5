#include "cli/request.h"

#include <time.h>

#include "cli/overwrite.h"
#include "cli/request_period.h"
#include "cli/request_tables.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/runaways.h"
#include "gpuacct/query/archive.h"
#include "gpuacct/query/dump_list.h"

static bool period_is_given(const struct report_request *request)
{
	const struct settings *settings = request->settings;

	return request->period || request->make_period || settings->since;
}

static void set_up_query(struct report_request *request)
{
	const struct settings *settings = request->settings;
	const struct plan *plan = &settings->plan;

	request->query = (struct query){
		.question = &request->question,
		.data = &request->data,
		.slurm.timeout_s = settings->timeout_s,
		.reading = { .fields = plan_fields(plan) | filter_fields(&settings->filter),
			     .keep_all = settings->dump != NULL,
			     .columns = settings->columns,
			     .delimiter = settings->delimiter,
			     .skip_bad_rows = settings->skip_bad_rows,
			     .now = request->question.now },
		.all_clusters = settings->all_clusters,
		.cache = settings->cache,
		.archive = settings->archive,
		.taken = time(NULL),
		.is_now_given = settings->now != NULL,
		.refresh = settings->refresh,
		.busy = { settings->busy, .filter = &request->question.filter },
		.progress = console_progress,
		.notice = console_notice,
		.gpus = settings->gpus,
		.capacity_table = plan->tables.capacity.path ? &plan->tables.capacity : NULL,
		.sinfo = settings->sinfo,
		.capacity_facets =
			plan_capacity_facets(plan) | (plan_needs_nodes(plan) ? BY_NODE : 0),
		.needs_accounts = plan_needs_accounts(plan),
		.needs_causes = plan_needs_causes(plan),
		.needs_types =
			plan_needs_types(plan) || settings->filter.names[FACET_GPU_TYPE].count,
	};
	request->query.busy.options.timeout_s = settings->timeout_s;
	request->query.reading.fields |= billing_fields(&request->billing);
	if (request->query.reading.fields & BIT(FIELD_RESERVATION))
		request->query.reading.fields |= BIT(FIELD_RESERVATION_ID);
	if (request->doubts_pending)
		request->query.reading.fields |= BIT(FIELD_REQUEST);
	plan_add_names(plan, &request->query.names);
}

int request_prepare(struct report_request *request, struct error *err)
{
	if (request_set_times(request, request->settings->zone, err) < 0 ||
	    billing_open(&request->billing, request->settings, &request->question, err) < 0 ||
	    request_read_tables(request->settings, err) < 0 ||
	    plan_check_filter(&request->settings->plan, &request->settings->filter, err) < 0)
		return -1;
	filter_add_all(&request->question.filter, &request->settings->filter);
	set_up_query(request);
	return 0;
}

static void widen_query(struct report_request *request)
{
	struct window *window = &request->fetched.period.window;

	request->fetched = request->question;
	*window = plan_grants_reach(&request->settings->plan, *window);
	*window = billing_reach(&request->billing, *window);
	if (request->settings->plan.compares) {
		const struct window earlier = request->settings->plan.earlier.window;
		const struct window shared = window_overlap(*window, earlier);

		request->query.skipped = (struct window){ shared.until, shared.since };
		*window = (struct window){ LESSER(window->since, earlier.since),
					   GREATER(window->until, earlier.until) };
	}
	request->query.question = &request->fetched;
}

/* Once the zone and the period are settled: the time that the query must reach over. */
static int find_reach(struct report_request *request, struct error *err)
{
	if (tables_set_zone(&request->settings->plan.tables, &request->zone, err) < 0 ||
	    request_find_earlier(request, err) < 0 ||
	    billing_find_month(&request->billing, &request->query.names, err) < 0)
		return -1;
	widen_query(request);
	return 0;
}

static int take_dumps_defaults(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;
	const struct defaults *defaults = &request->data.defaults;
	struct filter *filter = &request->question.filter;

	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (!filter->names[facet].count &&
		    !(facet == FACET_CLUSTER && settings->all_clusters))
			intern_add_all(&filter->names[facet], &defaults->filter.names[facet]);
	return !settings->zone && defaults->zone.name[0]
		       ? request_set_times(request, defaults->zone.name, err)
		       : 0;
}

static int merge_files(struct report_request *request, struct error *err)
{
	query_extend_open_runs(&request->query, &request->data.runs);
	return merge_dataset(&request->data, err);
}

static int read_needed_dumps(struct report_request *request, struct dump_list *dumps,
			     struct error *err)
{
	if (take_dumps_defaults(request, err) < 0 || find_reach(request, err) < 0 ||
	    dump_list_read(dumps, &request->query, err) < 0)
		return -1;
	return merge_files(request, err);
}

static int read_every_file(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;

	if (read_paths(settings->paths.items, settings->paths.count, &request->query.reading,
		       &request->data, err) < 0 ||
	    overwrite_check_dump(settings, &request->data, err) < 0 ||
	    take_dumps_defaults(request, err) < 0 || merge_files(request, err) < 0 ||
	    (!period_is_given(request) && request_take_period_from_files(request, err) < 0))
		return -1;
	return find_reach(request, err);
}

int request_take_archives_zone(struct report_request *request, struct error *err)
{
	archive_find_zone(&request->query);
	if (request->data.defaults.dumps == 0)
		VECTOR_EACH(path, &request->settings->paths)
			archive_find_files_zone(&request->query, *path);
	return take_dumps_defaults(request, err);
}

int request_set_files_zone(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;

	if (settings->dump_zone &&
	    zone_load(&request->dump_zone, settings->dump_zone, request->question.now, err) < 0) {
		error_prefix(err, "--dump-tz");
		return error_as_usage(err);
	}
	if (settings->dump_zone || settings->zone)
		request->query.reading.zone =
			settings->dump_zone ? &request->dump_zone : &request->zone;
	return 0;
}

static int read_files(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;
	struct dump_list dumps = { 0 };
	int result;

	if (request_set_files_zone(request, err) < 0)
		return -1;
	if (period_is_given(request) && !settings->dump &&
	    dump_list_open(&dumps, settings->paths.items, settings->paths.count, &request->data))
		result = read_needed_dumps(request, &dumps, err);
	else
		result = read_every_file(request, err);
	dump_list_release(&dumps);
	VECTOR_EACH(path, &settings->paths)
		archive_apply_names(&request->query, *path);
	return result < 0 ? -1 : query_given_capacity(&request->query, err);
}

static int ask_for_jobs(struct report_request *request, struct error *err)
{
	struct query *query = &request->query;

	if (query->archive &&
	    (archive_find_clusters(query, err) < 0 || request_take_archives_zone(request, err) < 0))
		return -1;
	if (find_reach(request, err) < 0 || query_given_capacity(query, err) < 0 ||
	    query_jobs(query, err) < 0)
		return -1;
	return merge_dataset(&request->data, err);
}

/* An archive is read one way, whichever option names it. Only -w needs the rows of all time. */
static int read_jobs(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;

	if (settings->paths.count == 0 ||
	    (settings->paths.count == 1 && period_is_given(request) && !settings->dump &&
	     archive_take_path(&request->query, settings->paths.items[0])))
		return ask_for_jobs(request, err);
	return read_files(request, err);
}

static int make_report(struct report_request *request, struct error *err)
{
	struct settings *settings = request->settings;

	if (settings_complete(settings, err) < 0 || overwrite_check(settings, err) < 0 ||
	    request_prepare(request, err) < 0 || read_jobs(request, err) < 0)
		return -1;
	if (settings_give_capacity(settings))
		dataset_place_given_capacity(&request->data, &request->question.filter);
	query_complete(&request->query);
	if (query_readings(&request->query, question_so_far(&request->question), err) < 0 ||
	    overwrite_check_runs(settings, &request->data, &request->question, err) < 0)
		return -1;
	runaways_cut(&request->data);
	request->counted = billing_count(&request->billing, &request->data, err);
	if (!request->counted)
		return -1;
	return build_report(request->counted, &request->question, &settings->plan, &request->report,
			    err);
}

int request_run(struct report_request *request, char **operands, size_t count,
		int (*deliver)(struct report_request *request))
{
	struct error err;
	const int status = request_take_operands(request, operands, count, &err) < 0 ||
					   make_report(request, &err) < 0
				   ? console_fail(&err)
				   : deliver(request);

	request_release(request);
	return status;
}

void request_release(struct report_request *request)
{
	report_release(&request->report);
	billing_release(&request->billing);
	query_release(&request->query);
	dataset_release(&request->data);
	filter_release(&request->question.filter);
	zone_release(&request->zone);
	zone_release(&request->dump_zone);
}
