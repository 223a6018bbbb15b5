/* What an entry's sources lack or were warned of, for as long as no other makes up for it. */
#pragma once

#include "query/store.h"

/* The runs must be merged. */
void flaws_drop_mended(struct dataset *entry);

/*
 * For a report: an imported run may reach out of its file's time, and lacks its columns there too.
 * `fields` are those that were read.
 */
void flaws_add_imported(struct dataset *data, const struct store *store, struct window period,
			unsigned fields);
