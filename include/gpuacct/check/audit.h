/* What `check` learns from a live cluster, beyond what any report asks. */
#ifndef GPUACCT_CHECK_AUDIT_H
#define GPUACCT_CHECK_AUDIT_H

#include "gpuacct/base/intern.h"
#include "gpuacct/base/period.h"

struct sreport_user {
	int64_t gpu_seconds;
	int64_t reserved_s; /* GPU time inside reservations that are open to the user */
};

/* In each part, `failure` has text if the part could not be read. */
struct audit {
	struct {
		struct error failure;
		char cluster[80],
			tracked[400]; /* AccountingStorageTRES, of the first that lacks GPUs */
		bool lacks_gpus;
	} tres;

	struct {
		struct error failure;
		char setting[80];     /* the one that reaches furthest */
		int64_t purged_until; /* INT64_MIN if nothing is purged */
	} purge;

	struct {
		struct error failure;
		struct window window; /* the whole hours that have been, by the machine's clocks */
		int64_t rolled_until; /* sreport has the window's hours up to here */
		struct intern users;
		VECTOR(struct sreport_user) of; /* numbered as the users, less one */
	} sreport;
};

static inline void audit_release(struct audit *audit)
{
	intern_release(&audit->sreport.users);
	free(audit->sreport.of.items);
}

#endif
