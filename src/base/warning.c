#include "gpuacct/base/warning.h"

#include <inttypes.h>
#include <stdio.h>

#include "gpuacct/base/text.h"

const struct warning_kind warning_kinds[WARNING_COUNT] = {
	[WARNING_PARTIAL_WINDOW] = {
		"partial-window", NULL,
		"the period is not over yet",
		"run it again afterwards, or ask for a period that ends now, such as this-month",
	},
	[WARNING_COVERAGE_GAP] = {
		"coverage-gap", "gap",
		"the dumps do not cover all that was asked, so GPU time may be missing",
		"add the missing dumps, or ask Slurm",
	},
	[WARNING_LEGACY_DUMP] = {
		"legacy-dump", "file",
		"a dump of the old script lacks the earlier attempts of requeued jobs, and a job "
		"name could have forged a row in it",
		"if Slurm still has the period, save it again with -w",
	},
	[WARNING_CAPACITY_UNKNOWN] = {
		"capacity-unknown", NULL,
		"a percentage is missing, since the number of GPUs is not known",
		"give it with --capacity or --sinfo, or as a whole with -g",
	},
	[WARNING_CAPACITY_TODAY] = {
		"capacity-today", NULL,
		"some capacity is taken from another time, and may have been different",
		"if it was, give -g or --capacity",
	},
	[WARNING_OVER_CAPACITY] = {
		"over-capacity", NULL,
		"more GPU time was used than there was",
		"check the capacity and the filters, and look for runaway jobs",
	},
	[WARNING_GPUS_UNTRACKED] = {
		"gpus-untracked", NULL,
		"Slurm did not record some GPUs, or their type, for the jobs that held them",
		"list gres/gpu and each type in AccountingStorageTRES, without no_consume; past "
		"jobs stay as they are",
	},
	[WARNING_PRIVATE_DATA] = {
		"private-data", NULL,
		"PrivateData may hide other users' jobs",
		"run as root, or as a user whose AdminLevel is Operator",
	},
	[WARNING_RUNAWAY] = {
		"runaway", "run",
		"jobs that have probably ended have no end in Slurm's records",
		"an admin can review them with \"sacctmgr show runawayjobs\"",
	},
	[WARNING_FRACTIONAL_GPUS] = {
		"fractional-gpus", "run",
		"time on shards or MPS is not in the total",
		"see it with --show shards",
	},
	[WARNING_FILTER_UNMATCHED] = {
		"filter-unmatched", "name",
		"a name matches no job",
		"check its spelling",
	},
	[WARNING_FILTER_IGNORED] = {
		"filter-ignored", NULL,
		"a filter could not be applied in full",
		"ask Slurm, or read a dump that gpuacct wrote",
	},
	[WARNING_TIME_ZONE] = {
		"time-zone", "row",
		"local times fit another time zone better",
		"name the file's zone with --dump-tz",
	},
	[WARNING_ROWS_SKIPPED] = {
		"rows-skipped", "row",
		"unreadable rows were left out",
		"mend them, or save the period again with -w",
	},
	[WARNING_UNCLIPPED] = {
		"unclipped", "run",
		"time outside the period was counted",
		"leave out --no-correction",
	},
	[WARNING_SAMPLE_GAP] = {
		"sample-gap", "gap",
		"some time was not measured, and is not in the totals",
		"take the totals as lower bounds",
	},
	[WARNING_MIXED_SOURCES] = {
		"mixed-sources", NULL,
		"metered dumps and Slurm's are read together, and may hold the same GPUs",
		"report on them apart",
	},
	[WARNING_PURGED] = {
		"purged", NULL,
		"Slurm has dropped jobs of this period, so GPU time is missing",
		"read an archive or a dump that was taken in time; \"gpuacct archive\" keeps one",
	},
	[WARNING_POSSIBLE_DUPLICATES] = {
		"possible-duplicates", "run",
		"files that name jobs by JobID and by JobIDRaw seem to hold the same runs",
		"save them all with JobID, or read them apart",
	},
	[WARNING_BUSY_UNKNOWN] = {
		"busy-unknown", NULL,
		"nothing measured what the GPUs did",
		"name a Prometheus server or a folder of records with --busy-from; see gpuacct-busy(7)",
	},
	[WARNING_NODES_UNKNOWN] = {
		"nodes-unknown", "run",
		"jobs on several nodes were shared evenly among them, since their GPUs are not known",
		"give the nodes with --sinfo",
	},
	[WARNING_QUEUE_PARTIAL] = {
		"queue-partial", NULL,
		"not all is known of the jobs that never started, so the queue may have been longer",
		"ask Slurm, or read a dump that this release wrote",
	},
	[WARNING_USER_UNKNOWN] = {
		"user-unknown", "run",
		"sacct's JSON names no user for some jobs, so their user is \"unknown\"",
		"save sacct's text, with the columns User and UID",
	},
	[WARNING_CAUSES_PARTIAL] = {
		"causes-partial", NULL,
		"not every cause of unused time can be told, so some of it falls to a later one",
		"ask Slurm as an operator, or read an unfiltered dump that this release wrote",
	},
};

struct warning *warnings_add(struct warnings *warnings, enum warning_code code, int64_t count,
			     const char *example, ...)
{
	struct warning *warning = &warnings->of[code];
	va_list values;

	if (warning->count == 0) {
		va_start(values, example);
		vsnprintf(warning->example, sizeof(warning->example), example, values);
		va_end(values);
	}
	warning->count += count;
	return warning;
}

void warnings_merge(struct warnings *warnings, const struct warnings *from)
{
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		const struct warning *more = &from->of[code];

		if (more->count)
			warnings_add(warnings, code, more->count, "%s", more->example)
				->gpu_seconds += more->gpu_seconds;
	}
}

unsigned warnings_met(const struct warnings *warnings)
{
	unsigned met = 0;

	for (enum warning_code code = 0; code < WARNING_COUNT; code++)
		if (warnings->of[code].count)
			met |= BIT(code);
	return met;
}

void warnings_describe(const struct warnings *warnings, enum warning_code code, struct buffer *out)
{
	const struct warning_kind *kind = &warning_kinds[code];
	const struct warning *warning = &warnings->of[code];

	if (!*warning->example) {
		buffer_printf(out, "%s; %s", kind->cause, kind->remedy);
		return;
	}
	buffer_printf(out, "%s (", kind->cause);
	if (kind->counted)
		buffer_printf(out, "%" PRId64 " %s%s ", warning->count, kind->counted,
			      warning->count == 1 ? ":" : "s, such as");
	text_add_printable(out, span_of(warning->example));
	buffer_printf(out, "); %s", kind->remedy);
}

const char *warning_code_at(size_t index)
{
	return index < WARNING_COUNT ? warning_kinds[index].code : NULL;
}
