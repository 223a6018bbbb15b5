/*
 * Whom each run of one month was billed to. Many runs share a party: the names that decided who
 * paid and at what rate, and that a rename, a move or a purge could change afterwards.
 */
#pragma once

#include "gpuacct/model/run.h"

enum {
	PARTY_CLUSTER,
	PARTY_ACCOUNT,
	PARTY_USER,
	PARTY_WCKEY,
	PARTY_QOS,
	PARTY_RESERVATION,
	PARTY_NAME_COUNT
};

/* A group pays until its account moves, which may be while a run lasts. */
struct payer_turn {
	int64_t since;
	const char *payer;
};

struct payer_turns {
	struct payer_turn *items;
	size_t count, room;
};

struct party {
	const char *names[PARTY_NAME_COUNT]; /* empty where one decided nothing */
	struct payer_turns turns;	     /* in order; there is at least one */
};

struct billed_run {
	uint64_t job; /* an id that is not Slurm's is numbered in `ids` */
	uint32_t submit, start;
	uint32_t party; /* from 1 */
	bool is_found;	/* among today's runs */
};

/* All zero is none. */
struct billed_runs {
	VECTOR(struct billed_run) runs;
	size_t known_count; /* the first, which the journal has. They are in order of `job` */
	MAP(struct party) parties;
	struct run_set ids;
	struct intern texts;
};

/* The number of a party, which is added unless it is there. All is copied. */
uint32_t billed_runs_add_party(struct billed_runs *billed, const struct party *party);

static inline const struct party *billed_party(const struct billed_runs *billed, uint32_t party)
{
	return &billed->parties.items[party - 1];
}

/* Put those in order that are not among the known. */
void billed_runs_sort_new(struct billed_runs *billed);

/* The party of a known run, or 0. A repair may have changed its Start or Submit, but not both. */
uint32_t billed_runs_find(struct billed_runs *billed, const struct run_set *set,
			  const struct run *run);

void billed_runs_add(struct billed_runs *billed, const struct run_set *set, const struct run *run,
		     uint32_t party);

const char *party_payer(const struct party *party, int64_t instant);

void billed_runs_release(struct billed_runs *billed);
