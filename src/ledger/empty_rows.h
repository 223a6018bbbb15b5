/* Rows that say something by being empty: a quiet day, idle GPUs, an untouched budget. */
#pragma once

#include "ledger/available.h"

/* `statement` is the condition that says whose report it is, or NULL. */
void empty_rows_add(struct tally *tally, const struct available *available,
		    const struct condition *statement);

/* The row of one budget, if the question takes in its name. */
void empty_rows_add_budget(struct tally *tally, const struct condition *statement,
			   const char *name);
