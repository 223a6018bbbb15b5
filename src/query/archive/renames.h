/* The archive's list of the runs that were given another name. It never holds the old one. */
#pragma once

#include "gpuacct/model/run.h"

/* Texts are numbers in renames.texts. The tasks of an array share `job`. */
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

/* Returns how many runs were changed. */
size_t renames_apply(const struct renames *renames, struct run_set *set);

void renames_release(struct renames *renames);
