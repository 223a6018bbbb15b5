#include "sacct/complaint.h"

#include "gpuacct/base/macros.h"

/* A query can fail in more ways than can be listed, so it is the harmless ones that are. */
bool complaint_is_harmless(struct span line)
{
	static const char *const signs[] = {
		"Ignoring ",
		" ignored",
		"ignoring it",
		"obsolete",
		"defunct",
		"deprecated",
		"no longer supported",
		"has been removed",
		"lease remove",
		"lease update your config",
		"specified more than once",
		"Duplicated NodeHostName",
		"NodeNames=",
		"unrecognized key",
		"Parse error in file",
		"invalid SLURM_TIME_FORMAT",
	};

	if (!span_skip(&line, "sacct: ") || span_starts(line, "fatal") ||
	    span_contains(line, "cpu="))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (span_contains(line, signs[i]))
			return true;
	return false;
}

bool complaint_is_failure(struct span line)
{
	return (span_starts(line, "sacct: error") || span_starts(line, "sacct: fatal")) &&
	       !complaint_is_harmless(line);
}
