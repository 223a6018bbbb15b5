#include "cli/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "cli/overwrite.h"
#include "cli/statements.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/query/dump_list.h"

int request_take_operands(struct report_request *request, char **operands, size_t count,
			  struct error *err)
{
	const struct settings *settings = request->settings;
	int64_t year, month;

	request->period = operands[0];
	if (count == 2 && span_to_number(span_of(operands[0]), &year) &&
	    span_to_number(span_of(operands[1]), &month)) {
		if (month < 1 || month > 12)
			return error_usage(err, "there is no month %s; months run from 1 to 12",
					   operands[1]);
		snprintf(request->joined, sizeof(request->joined), "%" PRId64 "-%02d", year,
			 (int)month);
		request->period = request->joined;
	} else if (count > 1) {
		return error_usage(
			err,
			"\"%.80s %.80s%s\" is not a period; give one, such as 2025 2 or 2025-02",
			operands[0], operands[1], count > 2 ? " ..." : "");
	}

	if (request->period && (settings->since || settings->until))
		return error_usage(err, "give a period, or --since and --until, but not both");
	if (settings->until && !settings->since)
		return error_usage(err, "--until needs --since");
	if (!request->period && !settings->since && settings->paths.count == 0)
		return error_usage(
			err,
			"which period? Try \"gpuacct last-month\", \"gpuacct 2025 2\" or --help");
	return 0;
}

static bool period_is_given(const struct report_request *request)
{
	const struct settings *settings = request->settings;

	return request->period || request->make_period || settings->since;
}

static int read_instant(const struct report_request *request, const char *option, const char *text,
			int64_t *instant, struct error *err)
{
	if (text && period_parse_instant(text, &request->zone, instant, err) < 0)
		return error_prefix(err, "%s", option);
	return 0;
}

static int read_times(struct report_request *request, const char *zone, int64_t needed_until,
		      struct error *err)
{
	const struct settings *settings = request->settings;
	struct question *question = &request->question;
	struct period_clock clock = { &request->zone, time(NULL), settings->year_starts };
	struct window window;

	zone_release(&request->zone);
	if (zone_load(&request->zone, zone, needed_until, err) < 0) {
		if (zone && !settings->zone)
			return error_advise(err,
					    "it is the dumps' zone, which --tz can stand in for");
		return error_as_usage(err);
	}
	if (!settings->zone && zone)
		zone_take_past(&request->zone, &request->data.defaults.zone);
	if (read_instant(request, "--now", settings->now, &clock.now, err) < 0)
		return -1;
	if (clock.now <= 0 || clock.now >= UINT32_MAX)
		return error_usage(err, "--now %s: Slurm's times run from the year 1970 to 2105",
				   settings->now);
	question->zone = &request->zone;
	question->now = clock.now;

	if (request->make_period)
		return request->make_period(settings, &clock, &question->period, err);
	if (request->period)
		return period_parse(request->period, &clock, &question->period, err);
	if (!settings->since)
		return 0;
	window.until = clock.now;
	if (read_instant(request, "--since", settings->since, &window.since, err) < 0 ||
	    read_instant(request, "--until", settings->until, &window.until, err) < 0)
		return -1;
	return period_of_window(window, &request->zone, &question->period, err);
}

/* Set the zone, the clock and the period, as far as the command line tells them. */
static int set_times(struct report_request *request, const char *zone, struct error *err)
{
	const struct question *question = &request->question;

	if (read_times(request, zone, 0, err) < 0)
		return -1;
	if (GREATER(question->now, question->period.window.until) > time(NULL) + 366 * DAY_S)
		return read_times(request, zone, INT64_MAX, err);
	return 0;
}

static int read_table(struct settings *settings, enum table_kind kind, struct error *err)
{
	const char *path = settings->tables[kind];

	return path ? table_file_read(path, kind, &settings->plan.tables, err) : 0;
}

/* In this order, since budgets may be for groups, or in money. */
static int read_configured_tables(struct settings *settings, struct error *err)
{
	static const struct {
		const char *setting;
		enum table_kind kind;
		bool (*is_needed)(const struct plan *plan);
	} tables[] = {
		{ "budgets", TABLE_BUDGETS, plan_needs_budgets },
		{ "groups", TABLE_GROUPS, plan_needs_groups },
		{ "rates", TABLE_RATES, plan_needs_rates },
	};
	struct plan *plan = &settings->plan;

	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		if (settings->tables[tables[i].kind] || !tables[i].is_needed(plan))
			continue;
		settings->tables[tables[i].kind] = config_use(&settings->config, tables[i].setting);
		if (read_table(settings, tables[i].kind, err) < 0)
			return -1;
	}
	/* Rates that the command line names may be in another currency than the site's. */
	if (plan->tables.rates.path && !plan->wording.currency &&
	    !(plan->tables.rates.currency && intern_has(&settings->config.given, "rates")))
		plan->wording.currency = config_use(&settings->config, "currency");
	return 0;
}

static int read_tables(struct settings *settings, struct error *err)
{
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (read_table(settings, kind, err) < 0)
			return -1;
	if (read_configured_tables(settings, err) < 0)
		return -1;
	if (plan_complete(&settings->plan, err) < 0 || statements_check(settings, err) < 0)
		return -1;
	if (settings->format && settings->format->keeps_series && plan_is_per_run(&settings->plan))
		return error_usage(
			err,
			"--by run would make a %s series of every job; use another key or format",
			settings->format->name);
	for (uint32_t id = 1; id <= settings->labels.names.count; id++)
		if (plan_has_key_column(&settings->plan,
					intern_string(&settings->labels.names, id)))
			return error_usage(err,
					   "--prometheus-label: the rows have a label %s already; "
					   "use another name",
					   intern_string(&settings->labels.names, id));
	return 0;
}

static void say_notice(const char *note)
{
	console_notice("%s", note);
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
		.refresh = settings->refresh,
		.busy = { settings->busy, .filter = &request->question.filter },
		.progress = console_progress,
		.notice = say_notice,
		.gpus = settings->gpus,
		.capacity_table = plan->tables.capacity.path ? &plan->tables.capacity : NULL,
		.sinfo = settings->sinfo,
		.capacity_facets =
			plan_capacity_facets(plan) | (plan_needs_nodes(plan) ? BY_NODE : 0),
		.needs_accounts = plan_needs_accounts(plan),
		.needs_types =
			plan_needs_types(plan) || settings->filter.names[FACET_GPU_TYPE].count,
	};
	request->query.busy.options.timeout_s = settings->timeout_s;
	request->query.doubts_pending = request->doubts_pending;
	if (request->doubts_pending)
		request->query.reading.fields |= BIT(FIELD_REQUEST);
	plan_add_names(plan, &request->query.names);
}

/* The windows of our dumps, and all that other files hold. */
static int take_period_from_files(struct report_request *request, struct error *err)
{
	const struct dataset *data = &request->data;
	const struct defaults *defaults = &data->defaults;
	struct question *question = &request->question;
	struct window all =
		defaults->dumps ? defaults->period.window : (struct window){ INT64_MAX, 0 };
	bool has_other_files = false;

	VECTOR_EACH(source, &data->sources)
		has_other_files |= !source->is_in_dump;
	question->has_no_period = has_other_files || defaults->has_no_period;
	if (!has_other_files && defaults->period.label[0] &&
	    strcmp(defaults->zone.name, request->zone.name) == 0) {
		question->period = defaults->period;
		return 0;
	}
	VECTOR_EACH(run, &data->runs.runs) {
		if (!has_other_files)
			break;
		if (!run->start)
			continue;
		all.since = LESSER(all.since, run->begin);
		all.until = GREATER(all.until, LESSER(run->end, question->now));
	}
	if (window_length(all) == 0)
		return error_set(err,
				 "the files hold no GPU time to take a period from; give a period");
	if (period_of_window(all, &request->zone, &question->period, err) == 0)
		return 0;
	err->is_usage = false;
	return error_advise(err, "that is what the files hold, so give a period");
}

int request_prepare(struct report_request *request, struct error *err)
{
	if (set_times(request, request->settings->zone, err) < 0 ||
	    read_tables(request->settings, err) < 0)
		return -1;
	filter_add_all(&request->question.filter, &request->settings->filter);
	set_up_query(request);
	return 0;
}

static int find_earlier(struct report_request *request, struct error *err)
{
	struct settings *settings = request->settings;
	const struct question *question = &request->question;
	struct period_clock clock = { question->zone, question->now, settings->year_starts };
	struct period *earlier = &settings->plan.earlier;
	int result;

	if (!settings->plan.compares)
		return 0;
	if (question->has_no_period)
		return error_usage(err, "--compare needs a period, and these files name none");
	if (settings->compare_with) {
		result = period_parse(settings->compare_with, &clock, earlier, err);
	} else if (request->make_period) {
		clock.now = question->period.window.since;
		result = request->make_period(settings, &clock, earlier, err);
	} else {
		result = period_before(&question->period, &clock, earlier, err);
	}
	return result < 0 ? error_prefix(err, "--compare%s", settings->compare_with ? "-with" : "")
			  : 0;
}

static void widen_query(struct report_request *request)
{
	struct window *window = &request->fetched.period.window;

	request->fetched = request->question;
	*window = plan_grants_reach(&request->settings->plan, *window);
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
	    find_earlier(request, err) < 0)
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
		       ? set_times(request, defaults->zone.name, err)
		       : 0;
}

static int read_needed_dumps(struct report_request *request, struct dump_list *dumps,
			     struct error *err)
{
	if (take_dumps_defaults(request, err) < 0 || find_reach(request, err) < 0 ||
	    dump_list_read(dumps, &request->query, err) < 0)
		return -1;
	return merge_dataset(&request->data, request->question.now, err);
}

static int read_every_file(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;

	if (read_paths(settings->paths.items, settings->paths.count, &request->query.reading,
		       &request->data, err) < 0 ||
	    overwrite_check_dump(settings, &request->data, err) < 0 ||
	    take_dumps_defaults(request, err) < 0 ||
	    merge_dataset(&request->data, request->question.now, err) < 0 ||
	    (!period_is_given(request) && take_period_from_files(request, err) < 0))
		return -1;
	return find_reach(request, err);
}

static int read_files(struct report_request *request, struct error *err)
{
	const struct settings *settings = request->settings;
	struct dump_list dumps = { 0 };
	int result;

	if (settings->dump_zone &&
	    zone_load(&request->dump_zone, settings->dump_zone, request->question.now, err) < 0) {
		error_prefix(err, "--dump-tz");
		return error_as_usage(err);
	}
	if (settings->dump_zone || settings->zone)
		request->query.reading.zone =
			settings->dump_zone ? &request->dump_zone : &request->zone;
	if (period_is_given(request) && !settings->dump &&
	    dump_list_open(&dumps, settings->paths.items, settings->paths.count, &request->data))
		result = read_needed_dumps(request, &dumps, err);
	else
		result = read_every_file(request, err);
	dump_list_release(&dumps);
	return result;
}

int request_run(struct report_request *request, struct error *err)
{
	struct settings *settings = request->settings;
	bool is_live = settings->paths.count == 0;

	if (settings_complete(request->settings, err) < 0 ||
	    overwrite_check(request->settings, err) < 0 || request_prepare(request, err) < 0)
		return -1;
	if ((is_live ? find_reach(request, err) : read_files(request, err)) < 0 ||
	    query_given_capacity(&request->query, err) < 0)
		return -1;
	if (is_live && (query_jobs(&request->query, err) < 0 ||
			merge_dataset(&request->data, request->question.now, err) < 0))
		return -1;
	if (settings_give_capacity(settings))
		dataset_place_given_capacity(&request->data, &request->question.filter);
	query_complete(&request->query);
	if (query_readings(&request->query, question_so_far(&request->question), err) < 0 ||
	    overwrite_check_runs(settings, &request->data, &request->question, err) < 0)
		return -1;
	return build_report(&request->data, &request->question, &settings->plan, &request->report,
			    err);
}

void request_release(struct report_request *request)
{
	report_release(&request->report);
	query_release(&request->query);
	dataset_release(&request->data);
	filter_release(&request->question.filter);
	zone_release(&request->zone);
	zone_release(&request->dump_zone);
}
