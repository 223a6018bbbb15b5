/* A reading is what one GPU of one job did over a stretch of time. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/macros.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

/* Far more than any GPU draws. */
#define MOST_READ_WATTS 1000000

/* More than two answers of Prometheus differ by at the ends of a run. */
#define READING_SLACK_S (5 * MINUTE_S)

/* Enough for any number of an intern. */
#define ORIGIN_BITS 30

/* All names are numbers in reading_set.names. There are millions, so each byte counts. */
struct reading {
	unsigned origin : ORIGIN_BITS; /* what measured it; none for our own meter and recorder */
	bool is_doubtful : 1;	       /* it may be another job's. No file has this; see claims.h */
	bool has_job_name : 1;
	uint32_t job;	       /* JobIDRaw; or with has_job_name, the id of a run that has none */
	uint32_t cluster, gpu; /* a GPU is named NODE:INDEX. No cluster stands for any */
	uint32_t since, until; /* epoch seconds */
	uint32_t measured;     /* seconds of the stretch for which busy time is known */
	uint32_t metered;      /* seconds of the stretch that `joules` covers */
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

static inline void reading_name_origin(struct reading *reading, uint32_t name)
{
	reading->origin = name % BIT(ORIGIN_BITS);
}

static inline void reading_name_job(struct reading *reading, uint32_t name)
{
	reading->job = name;
	reading->has_job_name = name != 0;
}

/* The order of a tidy set. */
static inline uint64_t reading_job_key(const struct reading *reading)
{
	return (uint64_t)reading->has_job_name << 32 | reading->job;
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

/* The same, where `names` has the number in `set` of each of its names. */
void reading_set_add_numbered(struct reading_set *set, const struct reading_set *from,
			      const uint32_t *names, struct window window);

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
size_t reading_set_find(const struct reading_set *set, uint64_t job_key);

void reading_set_release(struct reading_set *set);
