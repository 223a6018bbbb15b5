/* Saved sinfo output: each node that was read has GPUs that can be read again. */
#include "fuzz/fuzz.h"

#include "gpuacct/slurm/resources.h"
#include "gpuacct/slurm/sinfo.h"

static void fuzz(struct span input)
{
	const struct filter everything = { 0 };
	struct inventory inventory = { 0 };
	struct holding holding;
	struct error err;

	if (!memchr(input.ptr, '\0', input.len) &&
	    sinfo_read(input, "input", &everything, &inventory, &err) == 0)
		VECTOR_EACH(node, &inventory.nodes)
			require(tres_parse(intern_span(&inventory.texts, node->gpus), &holding,
					   &err) == 0);
	inventory_release(&inventory);
}
