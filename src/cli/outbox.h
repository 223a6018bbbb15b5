/* Sending the statements of --each, and saying which have gone if not all have. */
#pragma once

#include "cli/statements.h"

/* Try every one. Returns the exit status. */
int outbox_send(const struct delivery *batch);
