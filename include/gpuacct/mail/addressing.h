/* Where a statement goes: its file and its recipients, whatever bytes its name has. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/model/tables.h"

#define NAME_MARK "{}"

/* Add `pattern` with `name` for each {}. */
void addressing_add_text(struct buffer *out, const char *pattern, const char *name);

/* The same for a path. The name is percent-encoded where it could lead elsewhere, or be a flag. */
void addressing_add_path(struct buffer *out, const char *pattern, const char *name);

/* All zero is no table. */
struct contacts {
	MAP(struct intern) as_typed, in_lower_case; /* addresses by name */
};

/* A blank name or a bad address is an error. Release it, even on failure. */
int contacts_index(struct contacts *contacts, const struct rules *table, struct error *err);
void contacts_release(struct contacts *contacts);

/* Add those of the table and of -e. False if either has none for this name. */
bool addressing_add_recipients(struct intern *recipients, const struct contacts *contacts,
			       const struct intern *patterns, const char *name);
