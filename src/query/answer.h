/* What Slurm says of one cluster's weeks, and how far that can be trusted. */
#pragma once

#include "query/capacity_facts.h"
#include "query/fetch.h"

/* slurmdbd learns of jobs roughly in order, so one that ended this long after a week settles it. */
#define SETTLING_S DAY_S

/* For one cluster. Ask for the newest time first: its jobs are the evidence for the rest. */
struct asker {
	struct fetch fetch;
	struct capacity_facts facts; /* as of the last answer */
	int64_t now;		     /* by --now or the real clock, whichever is sooner */
	int64_t evidence;	     /* the latest End that sacct has shown, up to now */
	int64_t sought_since;	/* evidence has been looked for from here on; 0 to look for none */
	int64_t oldest;		/* of the events and jobs that were shown, or now */
	int64_t searched_since; /* no older job is between this and `oldest` */
	bool wants_reservations;
	bool lacks_reservations; /* Slurm did not tell them, and is not asked again */
};

struct answer {
	struct dataset data; /* merged, and with one source */
	int64_t evidence;    /* as it was before the question */
	bool is_borne_out;   /* sreport has no more than sacct gave */
};

/* `whole` is all the time that may be asked for. With `keep_all`, answers are fit to be stored. */
void asker_open(struct asker *asker, struct query *query, const char *cluster, struct window whole,
		bool keep_all);
void asker_close(struct asker *asker);

/*
 * Fill an empty answer, and release its data even on failure. Time that did not settle was nearly
 * empty, so with `is_quiet` it is asked for in one call, however long it is.
 */
int asker_ask(struct asker *asker, struct window window, bool is_quiet, struct answer *answer,
	      struct error *err);

/* Add to an empty dataset the jobs that were eligible in a window. Its source is left out. */
int asker_probe(struct asker *asker, struct window window, struct dataset *data, struct error *err);

/* Bring asker->oldest back to the cluster's oldest event or job, or at least to `enough`. */
int asker_find_oldest(struct asker *asker, int64_t enough, struct error *err);

/* What a snapshot of the last answer's capacity begins as. */
struct capacity_snapshot asker_frame(const struct asker *asker, struct window window);

/* Whether Slurm has failed to tell something that the causes of unused time need. */
static inline bool asker_lacks_causes(const struct asker *asker)
{
	return asker->lacks_reservations || asker->facts.lacks_sizes;
}

static inline bool answer_settles(const struct answer *answer, struct window window)
{
	return answer->evidence > window.until + SETTLING_S;
}
