/* A reading is what one GPU of one job did over a stretch of time. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

/* Far more than any GPU draws. */
#define MOST_READ_WATTS 1000000

/* More than two answers of Prometheus differ by at the ends of a run. */
#define READING_SLACK_S (5 * MINUTE_S)

/* All names are numbers in reading_set.names. */
struct reading {
	uint32_t origin;       /* what measured it; none for our own meter and recorder */
	uint32_t cluster, gpu; /* a GPU is named NODE:INDEX. No cluster stands for any */
	uint32_t job;	       /* JobIDRaw; or 0, and then */
	uint32_t job_name;     /* the id of a run that has no JobIDRaw */
	uint32_t since, until; /* epoch seconds */
	uint32_t measured;     /* seconds of the stretch for which busy time is known */
	uint32_t metered;      /* seconds of the stretch that `joules` covers */
	bool is_doubtful;      /* it may be another job's. No file has this; see claims.h */
	uint64_t busy_ms;      /* of the measured seconds */
	uint64_t peak_memory;  /* bytes; 0 if not known */
	uint64_t joules;
};

/* All zero is empty. */
struct reading_set {
	VECTOR(struct reading) readings;
	struct intern names;
};

static inline struct window reading_window(const struct reading *reading)
{
	return (struct window){ reading->since, reading->until };
}

/* Whether its figures fit its stretch. All else here takes that for granted. */
bool reading_is_possible(const struct reading *reading);

/* What readings come to, in GPU-seconds but for the last two. */
struct work {
	int64_t measured_s, busy_s, metered_s;
	int64_t joules, peak_memory;
};

/* The share of a reading that falls in a window. Adjacent windows add up to the second. */
struct work reading_part(const struct reading *reading, struct window window);

/* Add the readings of `from` that reach into a window. */
void reading_set_add(struct reading_set *set, const struct reading_set *from, struct window window);

/* A sum that changes whenever a reading comes or goes, or gives way to another. */
uint64_t reading_set_extent(const struct reading_set *set);

/* Empty the readings of `from` into `set`. */
void reading_set_move(struct reading_set *set, struct reading_set *from);

/*
 * Drop from `old` the hours of a job's GPU that the same origin tells anew in `fresh`, unless it
 * has forgotten minutes of them. Fresh readings with no figure are there only for this, and go too.
 */
void reading_set_supersede(struct reading_set *old, struct reading_set *fresh);

/* Put them in order of job, and drop those that another of the same GPU and origin contains. */
void reading_set_tidy(struct reading_set *set);

/* In a tidy set, the place of a job's first reading, or of where that would be. */
size_t reading_set_find(const struct reading_set *set, uint32_t job, uint32_t job_name);

void reading_set_release(struct reading_set *set);
