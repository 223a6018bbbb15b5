#include "cli/settings.h"

#include "gpuacct/base/io.h"

struct settings settings_default(char *const *arguments)
{
	return (struct settings){ arguments,
				  LEVEL_INFO,
				  .timeout_s = 600,
				  .recent_days = 14,
				  .recent_at_s = 8 * HOUR_S,
				  .ray.timeout_ns = 5 * SECOND_NS };
}

void settings_make_filter(struct settings *settings)
{
	plan_move_filters(&settings->plan, settings->names);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		for (uint32_t id = 1; id <= settings->names[facet].count; id++)
			filter_add(&settings->filter, facet,
				   intern_span(&settings->names[facet], id));
	settings->all_clusters = intern_has(&settings->filter.names[FACET_CLUSTER], "all") ||
				 intern_has(&settings->filter.names[FACET_CLUSTER], "-1");
	if (settings->all_clusters)
		intern_release(&settings->filter.names[FACET_CLUSTER]);
}

static int pick_format(struct settings *settings, const char *path, struct error *err)
{
	static const char *const lacking[] = {
		".gz", ".zst", ".xz", ".xlsx", ".xls", ".ods", ".pdf"
	};
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_LEN(lacking); i++)
		if (span_is_any_case(span_of(dot), lacking[i]))
			return error_usage(
				err, "-o %s: a report cannot be written as %s; use .csv or .html",
				path, dot);
	settings->format = format_for_path(path);
	return 0;
}

/* A file with a header does not need them, so the mistake would pass in silence. */
static bool are_our_columns(const char *columns)
{
	return strstr(columns, "gpu_") && !strcasestr(columns, "alloc");
}

bool settings_have_mail(const struct settings *settings)
{
	return settings->mail.recipients.count || settings->tables[TABLE_CONTACTS];
}

bool settings_give_capacity(const struct settings *settings)
{
	return settings->gpus || settings->sinfo || settings->tables[TABLE_CAPACITY];
}

int settings_complete(struct settings *settings, struct error *err)
{
	if (!settings->cache)
		settings->cache = io_variable("GPUACCT_CACHE");
	if (settings->output && strcmp(settings->output, "-") == 0)
		settings->output = NULL;
	if (!settings->format &&
	    pick_format(settings, settings->output ? settings->output : "", err) < 0)
		return -1;
	settings->plan.wants_trend = settings->format->needs_trend || settings_have_mail(settings);
	settings->plan.takes_rows_in_turn = settings->format->takes_rows_in_turn &&
					    !settings_have_mail(settings) && !settings->plan.each;
	settings->plan.year_starts = settings->year_starts;
	settings->plan.compares |= settings->compare_with != NULL;
	settings->mail.timeout_s = settings->timeout_s;
	settings_make_filter(settings);
	if (settings->closes || settings->journal || settings->tables[TABLE_ADJUSTMENTS])
		plan_show_due(&settings->plan);
	if (settings->archive && settings->paths.count)
		return error_usage(err, "--archive and --read are two sources; give one, or name "
					"the archive with --read too");
	if (settings->refresh && (!settings->cache || settings->archive))
		return error_usage(
			err, settings->archive
				     ? "only \"gpuacct archive --refresh\" writes to an archive"
				     : "--refresh renews a cache; give --cache too");
	if (settings->labels.names.count && settings->format->render != render_prometheus)
		return error_usage(err, "--prometheus-label is for that format; give -f "
					"prometheus, or -o FILE.prom");
	if (settings->replace && !settings->dump)
		return error_usage(err, "--replace is about the file of -w; give -w too");
	if (settings->dump && settings->gpus && plan_values_of(&settings->plan, "node"))
		return error_usage(err,
				   "a dump has the jobs of all nodes, but with --where node, -g "
				   "counts the GPUs of some; leave out one of the three");
	if (settings->dry_run && !settings_have_mail(settings) && !settings->closes)
		return error_usage(err, "--dry-run shows a mail; give -e too");
	if (settings->columns && (!settings->paths.count || are_our_columns(settings->columns)))
		return error_usage(err, "--columns names sacct's fields in a file of --read; to "
					"choose the report's columns, use --by and --show");
	if (settings->paths.count == 0 &&
	    (settings->delimiter || settings->dump_zone || settings->skip_bad_rows))
		return error_usage(err, "--delimiter, --dump-tz and --skip-bad-rows are "
					"about saved output; give --read too");
	return 0;
}

void settings_release(struct settings *settings)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		intern_release(&settings->names[facet]);
	filter_release(&settings->filter);
	free(settings->paths.items);

	series_labels_release(&settings->labels);
	contacts_release(&settings->contacts);
	plan_release(&settings->plan);
	intern_release(&settings->mail.recipients);
}
