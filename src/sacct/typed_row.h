/* A row of sacct's, whatever its spelling was, and the rules that make a run of it. */
#pragma once

#include "gpuacct/sacct/reader.h"

enum moment {
	MOMENT_SUBMIT,
	MOMENT_ELIGIBLE,
	MOMENT_START,
	MOMENT_END,
	MOMENT_COUNT
};

static inline enum field moment_field(enum moment moment)
{
	static const enum field fields[MOMENT_COUNT] = { FIELD_SUBMIT, FIELD_ELIGIBLE, FIELD_START,
							 FIELD_END };

	return fields[moment];
}

#define NO_LENGTH (-1)

#define LABELS_FOR_MERGING (BIT(FIELD_CLUSTER) | BIT(FIELD_CAPTURED))

#define TIME_FORMAT_ADVICE "if SLURM_TIME_FORMAT was set for sacct, unset it"

/* Slurm keeps the two values above this for None and Unknown. */
#define LATEST_INSTANT (UINT32_MAX - 2)

/* Names are numbers in the set that the run will join. */
struct typed_row {
	uint64_t job;
	uint32_t labels, allocation;
	uint32_t request;	   /* of a job that never started, if that is to be kept; else 0 */
	uint32_t at[MOMENT_COUNT]; /* 0 if not known; with no start, the row is no run */
	uint32_t other[MOMENT_COUNT]; /* where a local time occurs twice: the other instant */
	uint32_t seen;		      /* when the row was taken, or 0 */
	int64_t elapsed, suspended;   /* or NO_LENGTH */
	struct span state;

	unsigned
		fields; /* BIT(field) of what the source has. FIELD_SEEN: it tells `seen` or none */
	bool is_local, is_ambiguous, lacks_seconds, has_blank_end;
	bool is_open; /* a dump says that `seen` is only the latest time in a file */

	/* Set by typed_row_find_end(). */
	enum run_ending ending;
	bool is_end_derived;	   /* from Start and Elapsed */
	const char *zone_mismatch; /* why another zone would fit better, or NULL */
};

/* A run, by its number, that has a local time from the hour that the clocks repeat. */
struct ambiguity {
	size_t run;
	uint32_t other[MOMENT_COUNT];
	bool is_end_derived;
};

struct ambiguities {
	VECTOR(struct ambiguity) list; /* in the order of their runs */
};

/* What rows have shown besides their runs. Begin with NO_FINDINGS. */
struct row_findings {
	struct window window;  /* from the first Start to the last End; reversed if none started */
	struct window covered; /* from the first End to the last Start or Submit */
	uint32_t latest;       /* of all times that have been */
	bool tracks_gpus, has_dropped_rows, has_steps, has_others;
	struct ambiguities ambiguities;
};

#define NO_FINDINGS                                                                                \
	((struct row_findings){ .window = { INT64_MAX, 0 }, .covered = { INT64_MAX, 0 } })

/* Eligible may lie ahead. */
static inline void findings_add_times(struct row_findings *findings, const struct typed_row *row)
{
	findings->latest = GREATER(GREATER(findings->latest, row->at[MOMENT_SUBMIT]),
				   GREATER(row->at[MOMENT_START], row->at[MOMENT_END]));
}

/* For a source's `lacks`: the optional fields that are not among `fields`. */
static inline unsigned fields_lacking(unsigned fields)
{
	return OPTIONAL_FIELDS & ~fields & ~(fields & BIT(FIELD_ELIGIBLE) ? BIT(FIELD_SUBMIT) : 0);
}

/* Up to 22.05, a job that is cancelled in the queue gets its End as its Start. */
static inline bool typed_row_never_started(const struct typed_row *row)
{
	return !row->allocation &&
	       (!row->at[MOMENT_START] || row->at[MOMENT_START] == row->at[MOMENT_END]);
}

/* The number of an AllocTRES or a ReqTRES that needs no parsing, or 0. */
static inline uint32_t tres_find(const struct run_set *set, enum field field, struct span tres)
{
	uint32_t id = intern_find(&set->allocations.keys, tres);

	return field == FIELD_TRES && run_set_allocation(set, id)->is_over_limit ? 0 : id;
}

/* Parse and number one. */
int tres_add(struct run_set *set, enum field field, struct span tres, uint32_t *id,
	     struct error *err);

/* Check the times against each other, and tell whether and when the run ended. */
int typed_row_find_end(struct typed_row *row, struct error *err);

/* Add the row's run to the set and return it; or NULL, if no figure can depend on it. */
struct run *typed_row_add(const struct typed_row *row, const struct read_options *options,
			  struct run_set *set, struct row_findings *findings);
