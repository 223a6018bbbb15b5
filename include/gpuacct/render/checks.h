/* The result of `gpuacct check`. */
#pragma once

#include "gpuacct/check/checklist.h"

/* `is_brief` leaves out all but the findings, and what sreport says. */
void checks_add_text(const struct checklist *list, bool is_brief, struct buffer *out);
void checks_add_json(const struct checklist *list, struct buffer *out);
