#include "gpuacct/busy/claims.h"

#include <inttypes.h>

#include "busy/known_nodes.h"
#include "gpuacct/base/log.h"
#include "gpuacct/model/run_readings.h"
#include "gpuacct/slurm/hostlist.h"

/* A reading's beginning or end, as a claim by a member of a group: a run's GPU, or a GPU's job. */
struct claim_edge {
	uint32_t group, at;
	uint32_t member, reading; /* the second is a place in the set */
	uint32_t since;		  /* of the claim that ends here, or UINT32_MAX if one begins */
};

struct claim_edges {
	VECTOR(struct claim_edge) list;
};

/* A mark is the number of a trial, so that no table needs clearing. */
struct node_marks {
	size_t is_listed, is_named;
};

struct sieve {
	struct run_set *set;
	struct known_nodes nodes;
	struct node_marks *marks; /* by node */
	size_t mark, unnamed;	  /* how many of the run's nodes no reading names */
	struct claim_edges of_run, of_gpus;
	struct intern gpus; /* numbers the groups of `of_gpus` */
	uint32_t *open;	    /* by member; all zero between sweeps */
	struct error *why;
	size_t doubts;
};

static uint32_t place_of(const struct sieve *sieve, const struct reading *reading)
{
	return (uint32_t)(reading - sieve->set->readings.readings.items);
}

static void doubt(struct sieve *sieve, uint32_t place, const char *reason)
{
	struct reading_set *readings = &sieve->set->readings;
	struct reading *reading = &readings->readings.items[place];
	SCOPED(buffer) job = { 0 };
	struct error why;

	if (reading->is_doubtful)
		return;
	if (reading->has_job_name)
		buffer_add(&job, intern_span(&readings->names, reading->job));
	else
		buffer_add_number(&job, reading->job, 1);
	error_set(&why, "job %.*s has its label on GPU %.*s, %s", SPAN_SHOWN(buffer_span(&job)),
		  SPAN_SHOWN(intern_span(&readings->names, reading->gpu)), reason);
	log_debug("unmeasured from @%" PRIu32 ": %s", reading->since, why.text);
	if (!sieve->doubts++)
		*sieve->why = why;
	reading->is_doubtful = true;
}

static void add_claim(struct claim_edges *edges, uint32_t group, uint32_t member, uint32_t reading,
		      struct window window)
{
	const uint32_t since = (uint32_t)window.since, until = (uint32_t)window.until;

	*VECTOR_PUSH(&edges->list) =
		(struct claim_edge){ group, since, member, reading, UINT32_MAX };
	*VECTOR_PUSH(&edges->list) = (struct claim_edge){ group, until, member, reading, since };
}

/* At one time, ends come first. */
static int by_group_then_time(const void *left, const void *right)
{
	const struct claim_edge *a = left, *b = right;

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->since, b->since);
}

/* Doubt each reading that meets a time when its group has too many members. Empties `edges`. */
static void doubt_crowded(struct sieve *sieve, struct claim_edges *edges, size_t most,
			  const char *reason)
{
	uint32_t crowded_until = 0;
	size_t members = 0;

	VECTOR_SORT(&edges->list, by_group_then_time);
	VECTOR_EACH(edge, &edges->list) {
		if (edge->since == UINT32_MAX) {
			crowded_until = members ? crowded_until : 0;
			members += sieve->open[edge->member]++ == 0;
			continue;
		}
		crowded_until = members > most ? edge->at : crowded_until;
		members -= --sieve->open[edge->member] == 0;
		if (crowded_until > edge->since)
			doubt(sieve, edge->reading, reason);
	}
	edges->list.count = 0;
}

static void list_node(void *context, struct span name)
{
	struct sieve *sieve = context;
	const uint32_t node = known_nodes_find(&sieve->nodes, name);

	sieve->unnamed += node && sieve->marks[node].is_listed != sieve->mark;
	sieve->marks[node].is_listed = node ? sieve->mark : 0;
}

static uint32_t node_of(struct sieve *sieve, const struct reading *reading)
{
	const char *gpu = intern_string(&sieve->set->readings.names, reading->gpu);
	const char *colon = strrchr(gpu, ':');

	return colon ? known_nodes_find(&sieve->nodes, span_between(gpu, colon)) : 0;
}

/* A name that is no node's, as a pod's or an address, may stand for a node that none names. */
static void doubt_elsewhere(struct sieve *sieve, const struct run *run,
			    const struct reading *const *readings, size_t count)
{
	struct error unused;

	sieve->mark++;
	sieve->unnamed = 0;
	if (hostlist_each(run_node_list(sieve->set, run), list_node, sieve, &unused) < 0 ||
	    !sieve->unnamed)
		return;
	for (size_t i = 0; i < count; i++) {
		struct node_marks *marks = &sieve->marks[node_of(sieve, readings[i])];

		sieve->unnamed -= marks->is_listed == sieve->mark && marks->is_named != sieve->mark;
		marks->is_named = sieve->mark;
	}
	for (size_t i = 0; i < count; i++) {
		const uint32_t node = node_of(sieve, readings[i]);

		if (node ? sieve->marks[node].is_listed != sieve->mark : !sieve->unnamed)
			doubt(sieve, place_of(sieve, readings[i]), "which is on none of its nodes");
	}
}

/* A name that is no node's may be that of many, as localhost is, so NodeList goes with it. */
static uint32_t number_gpu(struct sieve *sieve, const struct run *run,
			   const struct reading *reading)
{
	const uint32_t key[] = { reading->cluster, reading->origin, reading->gpu,
				 node_of(sieve, reading) ? 0 : run_details(sieve->set, run).nodes };

	return intern_add(&sieve->gpus, BYTES_OF(key));
}

/* A run's readings of one origin. */
static void try_run(struct sieve *sieve, const struct run *run,
		    const struct reading *const *readings, size_t count)
{
	const struct reading_set *all = &sieve->set->readings;
	const uint32_t job = (uint32_t)reading_set_find(all, reading_job_key(readings[0]));

	doubt_elsewhere(sieve, run, readings, count);
	for (size_t i = 0; i < count; i++)
		if (!readings[i]->is_doubtful)
			add_claim(&sieve->of_run, 0, readings[i]->gpu, place_of(sieve, readings[i]),
				  window_overlap(reading_window(readings[i]), run_window(run)));
	doubt_crowded(sieve, &sieve->of_run, run_allocation(sieve->set, run)->gpus,
		      "and on more GPUs than it held");

	/* jobstats gives the slices of a card one name, so there two jobs may rightly share it. */
	if (strcmp(intern_string(&all->names, readings[0]->origin), "jobstats") == 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (!readings[i]->is_doubtful)
			add_claim(&sieve->of_gpus, number_gpu(sieve, run, readings[i]), job,
				  place_of(sieve, readings[i]),
				  window_overlap(reading_window(readings[i]), run_window(run)));
}

static int by_origin(const void *left, const void *right)
{
	const struct reading *const *a = left, *const *b = right;

	return (*a)->origin != (*b)->origin ? COMPARE((*a)->origin, (*b)->origin) : COMPARE(*a, *b);
}

static void try_runs(struct sieve *sieve)
{
	const struct run_set *set = sieve->set;
	SCOPED(run_readings) list = { .takes_doubtful = true };

	VECTOR_EACH(run, &set->runs) {
		run_readings_find(&list, &set->readings, set, run, ALL_TIME);
		VECTOR_SORT(&list.found, by_origin);
		for (size_t first = 0, end = 0; first < list.found.count; first = end) {
			const struct reading **found = list.found.items;

			while (end < list.found.count && found[end]->origin == found[first]->origin)
				end++;
			if (found[first]->origin)
				try_run(sieve, run, found + first, end - first);
		}
	}
	doubt_crowded(sieve, &sieve->of_gpus, 1, "as has another job at the same time");
}

bool claims_sift(struct run_set *set, struct error *why)
{
	const struct reading_set *readings = &set->readings;
	const size_t count = readings->readings.count;
	struct sieve sieve = { set, .why = why };
	size_t own = 0;

	/* Our own readings are believed, and a site may have no others. */
	while (own < count && !readings->readings.items[own].origin)
		own++;
	if (own == count)
		return false;
	known_nodes_make(&sieve.nodes, set);
	sieve.marks = memory_zeroed((size_t)sieve.nodes.names.count + 1, sizeof(*sieve.marks));
	sieve.open = memory_zeroed(count + readings->names.count + 1, sizeof(*sieve.open));
	try_runs(&sieve);

	known_nodes_release(&sieve.nodes);
	intern_release(&sieve.gpus);
	free(sieve.marks);
	free(sieve.open);
	free(sieve.of_run.list.items);
	free(sieve.of_gpus.list.items);
	return sieve.doubts == count;
}
