/* --show due and --close, in the order of a request. Without them, no step does anything. */
#pragma once

#include "cli/settings.h"
#include "gpuacct/journal/journal.h"
#include "gpuacct/ledger/bills.h"

/* All zero is none. It must not move. */
struct billing {
	struct settings *settings; /* NULL without --show due */
	const struct question *question;
	struct books books;
	int month;
	const struct closed_month *closed; /* if it was before this run */
	bool closes;			   /* this run is to close it */
	struct intern clusters;
	struct billed_runs runs;
	struct bills bills;
	struct journal_draft draft;
};

/* Before the tables are read: read the journal. A closed month gives the plan its rates. */
int billing_open(struct billing *billing, struct settings *settings,
		 const struct question *question, struct error *err);

/* BIT(field) of what corrections need. */
unsigned billing_fields(const struct billing *billing);

/* Once the period is settled: refuse what cannot be billed, and add the payers to look up. */
int billing_find_month(struct billing *billing, struct filter *names, struct error *err);

/* The window, widened to the months that are to be corrected. */
struct window billing_reach(const struct billing *billing, struct window window);

/* Work out the bills. Returns what to make the report from, or NULL. */
const struct dataset *billing_count(struct billing *billing, const struct dataset *data,
				    struct error *err);

/* If `closes`: write the month to the journal, unless this is a dry run. */
int billing_close(const struct billing *billing, const struct report *report, struct error *err);

void billing_release(struct billing *billing);
