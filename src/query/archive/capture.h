/* Adding an answer of Slurm's to what the archive knew, for a night and a report alike. */
#pragma once

#include "gpuacct/base/windows.h"
#include "query/answer.h"
#include "query/archive/folder.h"

struct capture {
	const struct folder *folder;
	struct asker *asker;
	const struct answer *answer;	/* the asker's last */
	struct window renewed;		/* the runs in this time take the answer's names too */
	const struct capacity *earlier; /* more of the cluster's past than `known` has, or NULL */
};

/* Add what the answer says of a window to merged data, which must then be merged again. */
int capture_add(const struct capture *capture, struct window window, struct dataset *known,
		struct error *err);

/* Give the runs of `fresh` the names that they had when `known` saw them finished. */
void capture_keep_names(struct run_set *fresh, const struct run_set *known, struct window renewed);

/* Whether a source says that a whole week has settled. */
bool capture_has_settled(const struct dataset *data, struct window week);

/* From the first to the last moment of a week that was asked for in vain. */
struct window capture_gap(const struct dataset *data, struct window week);
