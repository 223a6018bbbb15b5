#include "gpuacct/busy/busy_source.h"

#include "busy/prometheus.h"
#include "busy/server.h"
#include "gpuacct/busy/records.h"
#include "gpuacct/model/run_readings.h"

static int read_server(struct busy_source *source, struct window window, struct run_set *set,
		       struct error *err)
{
	SCOPED(promql) promql = { .get = server_get };

	if (!source->server && !(source->server = server_open(&source->options, err)))
		return -1;
	promql.context = source->server;
	promql.http = source->server->http;
	if (prometheus_read(source, &promql, window, set, err) < 0)
		return error_prefix(err, "Prometheus at %s", source->server->shown);
	return 0;
}

static int read_folder(struct busy_source *source, struct window window, struct run_set *set,
		       struct error *err)
{
	const char *folder = source->options.from;

	if (records_read(folder, window, &set->readings, &source->warnings, err) == 0)
		return 0;
	/* It may have a password, and `check` prints this error on standard output. */
	if (strchr(folder, ':') && strchr(folder, '@'))
		error_set(err, "it is no folder of records");
	if (strchr(folder, ':'))
		error_advise(err, "a server's address begins with http:// or https://");
	return error_prefix(err, "--busy-from");
}

int busy_source_read(struct busy_source *source, struct window window, struct run_set *set,
		     struct error *err)
{
	SCOPED(reading_set) known = set->readings;
	int result;

	VECTOR_EACH(run, &set->runs) {
		if (!busy_source_wants(source, set, run, window))
			continue;
		source->has_runs = true;
		source->has_run_without_id |= !run_raw_job(set, run);
	}
	set->readings = (struct reading_set){ 0 };
	result = strstr(source->options.from, "://") ? read_server(source, window, set, err)
						     : read_folder(source, window, set, err);
	if (result < 0)
		reading_set_release(&set->readings);
	if (source->server)
		reading_set_supersede(&known, &set->readings);
	run_readings_prune(set);
	source->has_readings |= set->readings.readings.count > 0;
	if (known.readings.count) {
		reading_set_move(&set->readings, &known);
		reading_set_tidy(&set->readings);
	}
	return result;
}

bool busy_source_is_amiss(const struct busy_source *source, struct error *note)
{
	if (source->has_run_without_id)
		error_set(note, "some runs were saved without JobIDRaw, so --busy-from cannot find "
				"them; ask Slurm, or save them again with -w");
	else if (source->has_readings || !source->has_runs)
		return false;
	else if (*source->other_cluster)
		error_set(note,
			  "Prometheus at %s has these jobs under cluster=\"%s\"; the label must be "
			  "Slurm's name for their cluster",
			  source->server->shown, source->other_cluster);
	else if (source->server)
		error_set(note,
			  "Prometheus at %s has no sample of these jobs; check its retention, and "
			  "that the exporter labels jobs",
			  source->server->shown);
	else
		error_set(note, "%s has no record of these jobs; see gpuacct-record(8)",
			  source->options.from);
	return true;
}

void busy_source_release(struct busy_source *source)
{
	server_close(source->server);
	source->server = NULL;
}
