/* One reply of sacct --json, which is to a file what the rows under one header are. */
#pragma once

#include "sacct/section.h"

/* The section's plan has no header, and one thread reads it. */
int json_section_read(struct section *section, struct error *err);
