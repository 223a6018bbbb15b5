/* Slurm's history of reservations, from `sacctmgr show reservation`. */
#pragma once

#include "gpuacct/model/reservations.h"
#include "gpuacct/slurm/commands.h"

struct reservations_request {
	const char *cluster;
	struct window window;
	int64_t now, taken;	 /* a row that ends after now is active */
	const struct zone *zone; /* for times that are not epochs */
};

/* Add the rows that have begun, and the time that they are known for. A failure adds nothing. */
int reservations_ask(struct slurm *slurm, struct reservations_request request,
		     struct reservation_set *set, struct error *err);

/* Reservations that began before this may be gone; 0 if none is ever purged. */
int64_t reservations_purged_until(struct slurm *slurm);

/*
 * Add what the command printed. The owners are still numbers of associations. A row that cannot be
 * read is left out, and the time that it may have is not known.
 */
int reservations_parse(struct span text, struct reservations_request request,
		       struct reservation_set *set, struct error *err);

/* Turn those numbers into users and accounts, by what `sacctmgr show assoc` printed. */
void reservations_name_owners(struct reservation_set *set, const char *cluster,
			      struct span associations);
