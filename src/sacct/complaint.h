/* sacct's messages, in a file that was saved with its standard error. */
#pragma once

#include "gpuacct/base/span.h"

/* Whether a line only grumbles about the configuration, after which sacct answers in full. */
bool complaint_is_harmless(struct span line);

/* Whether it is any other error, after which jobs may be missing. */
bool complaint_is_failure(struct span line);
