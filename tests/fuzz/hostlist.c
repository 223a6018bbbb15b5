/* Host lists: every name is plain, and the limit on their number holds. */
#include "fuzz/fuzz.h"

#include "gpuacct/slurm/hostlist.h"

static void fuzz(struct span input)
{
	struct intern names = { 0 };
	struct error err;

	if (hostlist_expand(input, &names, &err) == 0) {
		require(names.count <= MOST_NODES);
		for (uint32_t id = 1; id <= names.count; id++)
			require(!span_contains(intern_span(&names, id), "["));
	}
	intern_release(&names);
}
