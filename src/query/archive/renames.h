/*
 * The archive's list of the runs that were given another name, and of the reservations that were
 * given other owners. It never holds the old name.
 */
#pragma once

#include "gpuacct/model/dataset.h"

/* Texts are numbers in renames.texts. The tasks of an array share `job`. A reservation has
 * "reservation-ID" there, and all of its owners as `name`. */
struct rename {
	uint32_t cluster, job, name;
	uint32_t submit, start;
	bool forgets; /* the job's name and WCKey */
};

/* All zero is empty. */
struct renames {
	struct intern texts;
	VECTOR(struct rename) list;
	MAP(size_t) places; /* by job and Submit, and by job and Start */
};

/* An archive with no list has an empty one. */
int renames_load(struct renames *renames, const char *archive, struct error *err);
int renames_save(const struct renames *renames, const char *archive, struct error *err);

/* List a run, unless it is listed. */
void renames_add(struct renames *renames, const struct run_set *set, const struct run *run,
		 const char *name, bool forgets);

/* List a reservation with one of its owners renamed. Returns whether the user is one. */
bool renames_add_owner(struct renames *renames, const struct reservation_set *set,
		       const struct reservation *row, const char *user, const char *name);

/* Rename a user in what is listed. Returns whether it had the user. */
bool renames_change(struct renames *renames, struct rename *rename, const char *user,
		    const char *name);

/* Returns how many runs and reservations were changed. */
size_t renames_apply(const struct renames *renames, struct dataset *data);

void renames_release(struct renames *renames);
