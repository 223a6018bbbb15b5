/*
 * Text goes through sinfo_grid.c (cells), sinfo_columns.c (which is which), sinfo_widths.c
 * (what was cut) and sinfo_text.c; JSON through sinfo_json.c. Both end in sinfo_tally.c.
 */
#include "gpuacct/slurm/sinfo.h"

#include "gpuacct/input/cells.h"
#include "gpuacct/input/json_scan.h"
#include "slurm/sinfo_json.h"
#include "slurm/sinfo_text.h"

/* The JSON may follow a complaint, or sinfo -M's line that names the cluster. */
static bool is_json(struct span text)
{
	struct span line, key;

	for (int lines = 0; lines < MOST_TITLE_LINES && text.len; lines++) {
		if (json_begins(text, &key))
			return true;
		take_line(&text, &line);
	}
	return false;
}

int sinfo_read(struct span text, const char *name, const char *cluster, const struct filter *filter,
	       struct inventory *inventory, struct error *err)
{
	struct sinfo_tally tally = { .inventory = inventory, .cluster = cluster };

	if (is_json(text))
		return sinfo_json_read(text, name, &tally, err);
	return sinfo_text_read(text, name, filter, &tally, err);
}
