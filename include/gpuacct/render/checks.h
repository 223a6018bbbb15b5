/* The result of `gpuacct check`. */
#ifndef GPUACCT_RENDER_CHECKS_H
#define GPUACCT_RENDER_CHECKS_H

#include "gpuacct/check/checklist.h"

void checks_add_text(const struct checklist *list, struct buffer *out);
void checks_add_json(const struct checklist *list, struct buffer *out);

#endif
