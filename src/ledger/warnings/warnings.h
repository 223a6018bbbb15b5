/* Why the figures of a tally may be off, beyond what counting itself met. */
#pragma once

#include "ledger/available.h"

/* What somebody's file, which does not say what it was asked for, may pass for. */
enum file_cover {
	FILE_COVERS_ANY,      /* the period that it is read for */
	FILE_COVERS_COMPARED, /* what its jobs show, as one of two periods */
	FILE_COVERS_OWN,      /* what its jobs show */
};

/* Whether the sources have all the jobs of a question, and if not, which time they lack. */
void warn_of_sources(const struct dataset *data, const struct question *question,
		     enum file_cover cover, struct gaps *gaps, struct warnings *warnings);

static inline bool warnings_lack_jobs(const struct warnings *warnings)
{
	return warnings->of[WARNING_COVERAGE_GAP].count || warnings->of[WARNING_PURGED].count;
}

/* `scope` is the question in words. */
void warn_of_capacity(const struct tally *tally, const struct available *available,
		      const char *scope, struct warnings *warnings);
/* Runaways, shards, and time outside the period. */
void warn_of_runs(const struct tally *tally, struct warnings *warnings);
void warn_of_duplicates(const struct tally *tally, struct warnings *warnings);

/* These need all of a dataset's runs, and so say nothing true of a statement's few. */
void warn_of_untracked(const struct tally *tally, const struct available *available,
		       struct warnings *warnings);
/* `earlier` may be NULL. Budgets are looked at only if some time has none. */
void warn_of_unmatched(const struct tally *tally, const struct tally *earlier,
		       bool has_time_without_budget, struct warnings *warnings);
void warn_of_rates(const struct tally *tally, struct warnings *warnings);

/* By number, whether some run of the period bears them: others may have been read too. Free it. */
bool *labels_of_period(const struct tally *tally);

/* That a selector of any table matches nothing. `why` follows its place. */
void warn_about_rule(struct warnings *warnings, const struct rules *rules, const struct rule *rule,
		     size_t selector, const char *key, const char *why);
