/* The tables that the command line and the configuration name. */
#pragma once

#include "cli/settings.h"

/* Read them, complete the plan, and check it against the other settings. */
int request_read_tables(struct settings *settings, struct error *err);
