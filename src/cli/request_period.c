#include "cli/request_period.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

int request_take_operands(struct report_request *request, char **operands, size_t count,
			  struct error *err)
{
	const struct settings *settings = request->settings;
	int64_t year, month;

	if (request->make_period)
		return count ? error_usage(err,
					   "recent takes no period, but was given \"%.80s\"; use "
					   "--days",
					   operands[0])
			     : 0;
	request->period = operands[0];
	if (count == 2 && span_to_number(span_of(operands[0]), &year) &&
	    span_to_number(span_of(operands[1]), &month)) {
		if (month < 1 || month > 12)
			return error_usage(err, "there is no month %s; months run from 1 to 12",
					   operands[1]);
		snprintf(request->joined, sizeof(request->joined), "%" PRId64 "-%02d", year,
			 (int)month);
		request->period = request->joined;
	} else if (count == 2 && (calendar_month_named(span_of(operands[0])) ||
				  calendar_month_named(span_of(operands[1])))) {
		/* Its refusal then says how to write it. */
		snprintf(request->joined, sizeof(request->joined), "%.12s %.12s", operands[0],
			 operands[1]);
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

int request_set_times(struct report_request *request, const char *zone, struct error *err)
{
	const struct question *question = &request->question;

	if (read_times(request, zone, 0, err) < 0)
		return -1;
	if (GREATER(question->now, question->period.window.until) > time(NULL) + 366 * DAY_S)
		return read_times(request, zone, INT64_MAX, err);
	return 0;
}

int request_take_period_from_files(struct report_request *request, struct error *err)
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

int request_find_earlier(struct report_request *request, struct error *err)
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
