/* What holds for a period, whoever's runs are counted in it. All statements share it. */
#pragma once

#include "ledger/available.h"
#include "ledger/spending.h"

struct ground {
	struct question question;
	struct warnings warnings; /* whether the sources have all its jobs */
	struct gaps gaps;
	struct available available;
	struct node_gpus nodes;
};

/* The report's own period, that of --compare, and what was spent of the budgets. */
struct grounds {
	struct ground own, earlier;
	struct spending spending;
};

/* They must not move. Release them after a failure too. */
int grounds_make(struct grounds *grounds, const struct dataset *data,
		 const struct question *question, const struct plan *plan, struct error *err);
void ground_release(struct ground *ground);
void grounds_release(struct grounds *grounds);

/* Count on a ground. `warnings` begin as its own, with what counting met. */
int ground_count(const struct ground *ground, const struct dataset *data,
		 struct tally_request request, struct tally *tally, struct warnings *warnings,
		 struct error *err);

/* Add the warnings about the figures. `scope` is the question in words. */
void ground_warn(const struct ground *ground, const struct tally *tally, const struct plan *plan,
		 const char *scope, struct warnings *warnings);
