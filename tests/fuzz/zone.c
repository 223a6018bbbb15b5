/* TZ rules: in any zone that loads, an instant's wall time leads back. */
#include "fuzz/fuzz.h"

#include "gpuacct/base/zone.h"

static void check(const struct zone *zone)
{
	for (int64_t instant = 0; instant < INT32_MAX; instant += 100000007) {
		int64_t wall = zone_wall(zone, instant), instants[2];
		struct zone_stretch stretch;

		require(zone_instants(zone, wall, instants) <= 2);
		require(zone_first_instant(zone, wall) <= instant);
		if (zone_find_stretch(zone, wall, &stretch))
			require(stretch.since <= wall && wall < stretch.until);
	}
}

static void fuzz(struct span input)
{
	char *rule = span_copy(input);
	struct zone zone = { 0 };
	struct error err;

	/* A name that is a path would have the fuzzer open the machine's own files. */
	if (rule[0] != '/' && rule[0] != ':' && !strstr(rule, "..") &&
	    zone_load(&zone, rule, 0, &err) == 0)
		check(&zone);
	zone_release(&zone);
	free(rule);
}
