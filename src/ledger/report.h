#pragma once

#include "ledger/ground.h"

/* As build_report(), on grounds that were made for the plan. That must have a key. */
int report_make(const struct dataset *data, const struct grounds *grounds, const struct plan *plan,
		struct report *report, struct error *err);
