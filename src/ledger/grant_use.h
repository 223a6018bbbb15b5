/* The second ledger, which grants.c adds up and budget.c reads. */
#pragma once

#include "ledger/ledger.h"

struct grant_use {
	struct question question;
	struct plan plan;
	struct report report;
	struct ledger ledger;
	bool *is_shown;		      /* for each budget */
	MAP(const struct row *) rows; /* by the row_cells_key_text() of their key */
};
