/*
 * Saved text goes through sinfo_grid.c (cells), sinfo_columns.c (which is which), sinfo_widths.c
 * (what was cut) and sinfo_text.c; JSON through sinfo_json.c. Both end in sinfo_tally.c.
 */
#include "gpuacct/slurm/sinfo.h"

#include "gpuacct/input/cells.h"
#include "gpuacct/input/json_scan.h"
#include "gpuacct/slurm/reply.h"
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

int sinfo_read(struct span text, const char *name, const struct filter *filter,
	       struct inventory *inventory, struct error *err)
{
	struct sinfo_tally tally = { .inventory = inventory };

	if (is_json(text))
		return sinfo_json_read(text, name, &tally, err);
	return sinfo_text_read(text, name, filter, &tally, err);
}

static int add_replied(struct sinfo_tally *tally, const struct reply *reply, const char *cluster,
		       struct error *err)
{
	struct node node = { tally_text(tally, span_of(cluster)),
			     tally_text(tally, reply_cell(reply, "NODELIST")),
			     .partitions = tally_text(tally, reply_cell(reply, "PARTITION")),
			     .count = 1 };
	int64_t gpus;

	if (!node.name || !node.partitions)
		return error_set(err, "a row has no node, or no partition");
	if (tally_read_gres(tally, reply_cell(reply, "GRES"), &node, &gpus, err) < 0)
		return -1;
	return tally_add(tally, node, gpus, err);
}

int sinfo_parse_reply(struct span text, const char *cluster, struct inventory *inventory,
		      struct error *err)
{
	struct sinfo_tally tally = { .inventory = inventory };
	struct reply reply;
	int result = reply_open(&reply, text, "GRES", err);

	while (result == 0 && (result = reply_next(&reply, err)) > 0)
		result = add_replied(&tally, &reply, cluster, err);
	if (result == 0 && inventory->nodes.count == 0)
		result = error_set(err, "it shows no node");
	return result < 0 ? error_prefix(err, "sinfo") : 0;
}
