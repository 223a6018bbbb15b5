/* A file of "gpuacct record". */
#include "fuzz/fuzz.h"

#include "gpuacct/busy/records.h"

static void fuzz(struct span input)
{
	static struct warnings warnings;
	struct reading_set set = { 0 };
	struct error err;

	records_read_file(file_holding(input), (struct window){ 0, INT64_MAX }, &set, &warnings,
			  &err);
	VECTOR_EACH(reading, &set.readings) {
		require(reading->since < reading->until);
		require(GREATER(reading->measured, reading->metered) <=
			reading->until - reading->since);
		require(reading->busy_ms <= UINT64_C(1000) * reading->measured);
		require(reading->gpu <= set.names.count && reading->cluster <= set.names.count);
	}
	free(set.readings.items);
	intern_release(&set.names);
}
