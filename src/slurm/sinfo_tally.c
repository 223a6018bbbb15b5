#include "slurm/sinfo_tally.h"

#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/resources.h"

bool state_is_absent(struct span state)
{
	OWNED char *lower = span_copy_lower(state);
	struct span base = { lower, strcspn(lower, "+*~#!%$@^") };

	return span_is(base, "future") || span_is(base, "futur") || span_is(base, "futr") ||
	       (strstr(lower, "+cloud") && strstr(lower, "+powered"));
}

int tally_read_gres(struct sinfo_tally *tally, struct span gres, struct node *node, int64_t *gpus,
		    struct error *err)
{
	OWNED char *lower = span_copy_lower(gres);
	SCOPED(buffer) tres = { 0 };
	struct holding holding;

	if (strstr(lower, "idx"))
		return error_set(err, "\"%.*s\" is the GRES in use, not what the node has",
				 SPAN_SHOWN(gres));
	if (gres_parse(span_of(lower), &holding, err) < 0)
		return -1;
	tres_format(&holding, &tres);
	node->gpus = tally_text(tally, buffer_span(&tres));
	*gpus = holding_total(&holding, RESOURCE_GPU);
	return 0;
}

int tally_add(struct sinfo_tally *tally, struct node node, int64_t gpus, struct error *err)
{
	struct inventory *inventory = tally->inventory;
	size_t known = inventory->nodes.count;

	if (inventory_add(inventory, node)->gpus != node.gpus)
		return error_set(err, "%.80s had other GPUs on an earlier line",
				 intern_string(&inventory->texts, node.name));
	if (inventory->nodes.count > known)
		tally->gpus += LESSER(gpus, MOST_GPUS_IN_ALL + 1) * node.count;
	if (tally->gpus > MOST_GPUS_IN_ALL || inventory->nodes.count > MOST_NODES)
		return error_set(err,
				 "over a million nodes or 100 million GPUs, which are the limits");
	return 0;
}
