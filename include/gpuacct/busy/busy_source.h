/* What --busy-from names: a Prometheus server, or a folder of "gpuacct record". */
#pragma once

#include "gpuacct/base/warning.h"
#include "gpuacct/model/run.h"

struct busy_options {
	const char *from; /* NULL for none */
	const char *token_file, *ca_file;
	int timeout_s;
};

/* Add the readings of merged runs within a window to their set. A failure adds none. */
int busy_source_read(const struct busy_options *options, struct window window, struct run_set *set,
		     struct warnings *warnings, struct error *err);
