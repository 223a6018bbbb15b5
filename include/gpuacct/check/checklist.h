/* Every check that we know, and how it came out. */
#pragma once

#include "gpuacct/check/audit.h"
#include "gpuacct/ledger/report.h"
#include "gpuacct/model/dataset.h"

/* The warnings come first, under their own numbers. */
enum {
	CHECK_TRACKED_TRES = WARNING_COUNT,
	CHECK_PURGE_AGE,
	CHECK_SREPORT,
	CHECK_ARCHIVE,
	CHECK_RECORDS,
	CHECK_RENAMED,
	CHECK_COUNT
};

enum verdict {
	VERDICT_PASSED,
	VERDICT_FOUND,
	VERDICT_SKIPPED
};

struct check {
	const char *code;
	enum verdict verdict;
	bool is_allowed;
	struct buffer message; /* what was found, why it was skipped, or what explains a pass */
	struct intern examples;
	int64_t count;
	int64_t gpu_seconds; /* at stake; -1 if that cannot be known */
	const char *remedy;  /* NULL unless it was found */
};

struct checklist {
	const struct report *report;
	struct check checks[CHECK_COUNT];
};

/* A choice_list of the checks. */
const char *check_code_at(size_t index);

/* `audit` is NULL unless Slurm was asked. `allowed` has BIT(number) of what --allow named. */
void checklist_make(struct checklist *list, const struct dataset *data,
		    const struct question *question, const struct report *report,
		    const struct audit *audit, unsigned allowed);

/* Set each user's seconds against sreport's. Adds OLD=NEW to `renamed` where only names differ. */
void reconcile(struct check *check, const struct dataset *data, const struct question *question,
	       const struct audit *audit, const struct warnings *warnings, struct intern *renamed);

/* Find the finished runs of which "gpuacct record" missed some GPU altogether. */
void check_records(struct check *check, const struct dataset *data, const struct question *question,
		   const struct audit *audit);

/* How many checks have a verdict, not counting findings that were allowed. */
size_t checklist_count(const struct checklist *list, enum verdict verdict);

void checklist_release(struct checklist *list);
