/* Refusing, as bad usage, a command line whose output would destroy something that it reads. */
#pragma once

#include "cli/settings.h"

int overwrite_check(const struct settings *settings, struct error *err);

/* Once the files are read: a dump may replace one of them, but not with less. */
int overwrite_check_dump(const struct settings *settings, const struct dataset *data,
			 struct error *err);
