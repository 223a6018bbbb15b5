/* The result of `gpuacct check`. */
#pragma once

#include "gpuacct/check/checklist.h"

void checks_add_text(const struct checklist *list, struct buffer *out);
void checks_add_json(const struct checklist *list, struct buffer *out);
