/* What sacctmgr prints: its events, and its configuration. */
#include "fuzz/fuzz.h"

#include "gpuacct/slurm/events.h"
#include "gpuacct/slurm/reply.h"

static void fuzz(struct span input)
{
	static struct zone zone;
	struct span value = config_value(input, "PrivateData");
	struct history history = { 0 };
	struct error err;

	require(!config_lists(value, "jobs") || value.len >= strlen("jobs"));
	require(zone.eras.count || zone_load(&zone, "Europe/Madrid", INT64_MAX, &err) == 0);
	if (events_parse(input, &zone, &history, &err) == 0)
		VECTOR_EACH(event, &history.sizes)
			require(event->nodes <= history.texts.count &&
				event->gpus <= history.texts.count);
	history_release(&history);
}
