#include "gpuacct/busy/busy_source.h"

#include "gpuacct/busy/records.h"
#include "gpuacct/model/run_readings.h"

int busy_source_read(const struct busy_options *options, struct window window, struct run_set *set,
		     struct warnings *warnings, struct error *err)
{
	size_t before = set->readings.readings.count;

	if (records_read(options->from, window, &set->readings, warnings, err) < 0) {
		set->readings.readings.count = before;
		return error_prefix(err, "--busy-from");
	}
	run_readings_prune(set);
	return 0;
}
