/* All that a report is made from. A dump is this, written down. */
#pragma once

#include "gpuacct/base/warning.h"
#include "gpuacct/model/capacity.h"
#include "gpuacct/model/reservations.h"

struct question {
	struct period period;
	const struct zone *zone;
	int64_t now;
	struct filter filter;
	bool has_no_period; /* the period is just what some files happen to hold: no percentage */
};

/* The part of the period that has already been. */
static inline struct window question_so_far(const struct question *question)
{
	struct window window = question->period.window;

	return (struct window){ window.since, LESSER(window.until, question->now) };
}

enum source_kind {
	SOURCE_SLURM, /* our own query, which is whole for its window and filter */
	SOURCE_FILE,  /* somebody's sacct output */
	SOURCE_METER,
	SOURCE_KIND_COUNT
};

/* A choice_list of the kinds. */
const char *source_kind_at(size_t index);

/* A file that has no job for this long may still have been saved for that time. */
#define LONGEST_QUIET_S (4 * WEEK_S)

/* Where rows first came from. It travels with them from dump to dump. */
struct source {
	enum source_kind kind;
	char *name;	      /* the file that it was read from, or the command */
	struct window window; /* what was asked; for a file, from its first Start to its last End */
	struct window covered; /* of a file: from its first End to its last Start or Submit */
	struct window
		assumed;  /* the period that a file was first taken for, with nothing to prove it */
	int64_t captured; /* the "now" of the question; 0 for a file */
	int64_t taken;	  /* the same by the real clock */
	int64_t purged_until; /* before this, Slurm had dropped some jobs; else 0 */
	int64_t known_since;  /* before this, its silence proves nothing; else 0 */
	struct filter filter;
	struct intern left_out; /* CLUSTER/ACCOUNT of each that the filter did not take in */
	bool had_no_tree;	/* so it took in only the accounts that it names */
	unsigned lacks;		/* BIT(field) of each column that it did not have */
	bool has_jobs;		/* some job started, with or without GPUs */
	bool tracks_gpus;	/* a job or one of Slurm's events showed a GPU */
	bool privacy_is_known;	/* it was seen whether PrivateData hid any job */
	bool purge_is_known;	/* and whether any was purged */
	bool has_raw_ids;	/* it names jobs by JobIDRaw alone */
	bool is_settled;	/* no record of its time was still on its way to slurmdbd */
	bool is_unsettled;	/* some may have been; with neither, nobody looked */
	bool is_first;		/* the cluster had nothing before it */
	bool is_stated;		/* a file whose window was given, so that it counts as a query's */
	bool has_more;		/* rows or columns that a dump of it would lack */
	bool is_in_dump;	/* it was read from a dump's notes */
	struct warnings warnings;
};

/* The time of which a query of ours knew. */
static inline struct window source_seen(const struct source *source)
{
	return (struct window){ source->window.since,
				LESSER(source->window.until, source->captured) };
}

/* The part of that for which it has all jobs. */
static inline struct window source_known(const struct source *source)
{
	struct window seen = source_seen(source);

	seen.since = GREATER(seen.since, GREATER(source->purged_until, source->known_since));
	return seen;
}

/* What the dumps that were read had been asked, as far as they agree. */
struct defaults {
	size_t dumps;
	struct period period; /* spans them all; has a label only if they share it */
	struct zone zone;     /* only its name, and its past eras if that does not tell them */
	struct filter filter;
	bool has_no_period;
};

/* What the controller said of an unfinished run. A time is the latest one, or 0 for never. */
struct controller_word {
	int64_t alive;	     /* it knew the run */
	int64_t forgotten;   /* it did not */
	int64_t suspended_s; /* in all, by Slurm's record of a run that it did not know */
};

/* All zero is empty. */
struct dataset {
	struct run_set runs;
	VECTOR(struct source) sources;
	struct defaults defaults;
	struct capacity capacity;
	struct reservation_set reservations;
	struct account_tree accounts;
	struct filter known;		 /* names that Slurm knew, though no row may bear them */
	struct intern archived_clusters; /* those that an archive was asked for, even in vain */
	struct warning hidden;	  /* PrivateData hid jobs, though none that the filters take in */
	struct filter visible;	  /* the users and accounts of which it then hid none */
	struct warnings warnings; /* about readings, which a dump does not pass on */
	MAP(struct controller_word) words; /* by CLUSTER/JOB/START; see runaways.h */
	const struct billed_runs *billed;  /* only in the view of a month that groups paid */
};

/* The result is zeroed but for the arguments, and moves when the next is added. */
struct source *dataset_add_source(struct dataset *data, enum source_kind kind, const char *name);

/* Add what another dataset's source says of a window, for one cluster and with no other filter. */
struct source *dataset_copy_source(struct dataset *data, const struct source *from,
				   struct window window, const char *cluster);

void dataset_remove_source(struct dataset *data, struct source *source);

/* Empty `from`, but for its defaults, into `data`. */
void dataset_move(struct dataset *data, struct dataset *from);

/* Take one more dump's question into the defaults. */
void dataset_add_defaults(struct dataset *data, const struct period *period,
			  const struct zone *zone, const struct filter *filter);

/*
 * The sources whose columns and warnings matter to a question: those of its clusters that reach
 * into its period, or all if none does. An archive's old files do not spoil a new month. The caller
 * frees the list, which ends in NULL.
 */
const struct source **dataset_sources_for(const struct dataset *data,
					  const struct question *question);

/* The first source that matters and lacks a column, or NULL. */
const struct source *dataset_source_lacking(const struct dataset *data, enum field field,
					    const struct question *question);

/* The names of a facet that the rows have. */
static inline const struct intern *dataset_names(const struct dataset *data, enum facet facet)
{
	return facet == FACET_GPU_TYPE ? &data->runs.gpu_types
				       : &data->runs.values[facet_kinds[facet].label];
}

/* From a run's account upwards, as the tree was at an instant. */
static inline struct account_walk dataset_accounts_of(const struct dataset *data,
						      const struct run *run, int64_t instant)
{
	return (struct account_walk){ run_label(&data->runs, run, FIELD_ACCOUNT),
				      { &data->accounts, run_label(&data->runs, run, FIELD_CLUSTER),
					instant },
				      0 };
}

/* Capacity that was given for one cluster must not pass for another's when dumps meet. */
void dataset_place_given_capacity(struct dataset *data, const struct filter *filter);

/* The names of a facet that some job or some capacity has, or that Slurm knew. */
void dataset_list_known(const struct dataset *data, enum facet facet, struct intern *known);

/* Add to `unknown` those of `names` that are not among them. */
void dataset_find_unknown(const struct dataset *data, const struct filter *names,
			  struct filter *unknown);

/* Join one word of the controller's, or all that another dataset has, to those that are known. */
void dataset_add_word(struct dataset *data, struct span key, struct controller_word word);
void dataset_add_words(struct dataset *data, const struct dataset *from);

void dataset_release(struct dataset *data);
