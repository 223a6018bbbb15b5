/* Libraries that are opened at run time, so that the reports start without them. */
#pragma once

#include "gpuacct/base/error.h"

/* Cast it to the real type before calling. */
typedef void library_function(void);

/* The first of `names`, which ends in NULL, that loads. It stays loaded. Else NULL. */
void *library_open(const char *const *names, struct error *err);

/* NULL if this release of the library lacks it. */
library_function *library_find(void *library, const char *name);
