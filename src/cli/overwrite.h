/* Refusing a command line whose output would destroy something. */
#pragma once

#include "cli/settings.h"

int overwrite_check(const struct settings *settings, struct error *err);

/* Once the files are read: a dump may replace one of them, but not with less. */
int overwrite_check_dump(const struct settings *settings, const struct dataset *data,
			 struct error *err);

/* Once all is known: nothing that the file of -w holds, and its new question finds, may go. */
int overwrite_check_runs(const struct settings *settings, const struct dataset *data,
			 const struct question *question, struct error *err);
