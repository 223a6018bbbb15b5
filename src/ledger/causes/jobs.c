#include "ledger/causes/jobs.h"

#include "gpuacct/slurm/resources.h"

/* More than any job has, and little enough that no sum of them overflows. */
#define MOST_OF_A_JOB (UINT64_C(1) << 60)
#define MOST_OF_A_HOST (INT64_C(1) << 40)

/* What is worked out once for each AllocTRES. */
struct job_size {
	int64_t cpus, memory;
};

/* And for each combination of labels. */
struct job_kind {
	uint32_t partitions, reservation;
	bool is_of_site, may_claim;
};

/* Hosts and demands are numbered from 1 here, and are 0 until they are looked up. */
struct job_placer {
	struct timeline *timeline;
	struct site *site;
	const struct run_set *set;
	struct node_dealer dealer;
	struct job_size *sizes; /* by allocation */
	struct job_kind *kinds; /* by labels */
	uint32_t *stocks;	/* by type */
	uint32_t *lone_hosts;	/* by host list, if that has one name */
	uint32_t *demands;	/* by partition and type */
	VECTOR(struct host_part) parts;
};

struct host_part {
	uint32_t host;
	struct job_size weight;
};

static void job_placer_release(struct job_placer *placer)
{
	node_dealer_release(&placer->dealer);
	free(placer->sizes);
	free(placer->kinds);
	free(placer->stocks);
	free(placer->lone_hosts);
	free(placer->demands);
	free(placer->parts.items);
}

/* A row of AllocGRES tells of none. */
static int64_t amount_of(struct span tres, const char *resource)
{
	struct error unused;
	uint64_t amount;

	return tres_amount(tres, resource, &amount, &unused) < 0
		       ? 0
		       : (int64_t)LESSER(amount, MOST_OF_A_JOB);
}

static void look_up_tables(struct job_placer *placer)
{
	const struct run_set *set = placer->set;
	const size_t types = (size_t)set->gpu_types.count + 1;

	placer->sizes = memory_zeroed(set->allocations.count + 1, sizeof(*placer->sizes));
	for (uint32_t id = 1; id <= set->allocations.count; id++) {
		const struct span tres = intern_span(&set->allocations.keys, id);

		placer->sizes[id] =
			(struct job_size){ amount_of(tres, "cpu"), amount_of(tres, "mem") / 1024 };
	}
	placer->stocks = memory_zeroed(types, sizeof(*placer->stocks));
	for (uint32_t id = 0; id < types; id++)
		placer->stocks[id] = site_stock(placer->site, intern_span(&set->gpu_types, id));
	placer->lone_hosts = memory_zeroed((size_t)set->names.count + 1, sizeof(uint32_t));
	placer->demands = memory_zeroed((size_t)set->values[FIELD_PARTITION].count + 1,
					types * sizeof(uint32_t));
}

/* Where the cluster has one type, that is what any job held. */
static uint32_t stock_held(const struct job_placer *placer, const struct share *share)
{
	const struct site *site = placer->site;

	return site->stocks.count > 1 && site->stocks.items[1].is_listed
		       ? placer->stocks[share->type]
		       : 0;
}

static void add_load(struct job_placer *placer, const struct run *run, uint32_t number,
		     const struct share *share, struct job_size size)
{
	struct host *host = &placer->site->hosts.items[number];
	struct load load = { LESSER(size.cpus, MOST_OF_A_HOST),
			     .memory = LESSER(size.memory, MOST_OF_A_HOST) };

	if (share)
		memcpy(load.count, share->count, sizeof(load.count));
	if (load.count[RESOURCE_GPU]) {
		load.bank = host_bank(host, stock_held(placer, share));
		load.id = placer->kinds[run->labels].reservation;
	}
	if (load.count[RESOURCE_GPU] || host->spans.count)
		timeline_add_load(placer->timeline, run_window(run), number, load);
}

static uint32_t host_named(struct job_placer *placer, uint32_t name)
{
	return site_host(placer->site,
			 name ? intern_span(placer->dealer.texts, name) : span_of("None assigned"));
}

static int list_hosts(struct job_placer *placer, const struct run *run, struct error *err)
{
	static const struct share nothing;

	placer->parts.count = 0;
	if (node_dealer_deal(&placer->dealer, run, &nothing, err) < 0)
		return -1;
	VECTOR_EACH(dealt, &placer->dealer.result)
		*VECTOR_PUSH(&placer->parts) =
			(struct host_part){ .host = host_named(placer, dealt->node) };
	return 0;
}

/* Rounded up, so that jobs that fill their nodes together are seen to. */
static int64_t part_of(int64_t amount, int64_t weight, int64_t sum, size_t hosts)
{
	return sum ? part_by_weight(amount, 0, weight, sum)
		   : part_by_weight(amount, 0, 1, (int64_t)hosts);
}

/* In proportion to what the hosts have, or evenly if that is not known of all. */
static void add_cpus_and_memory(struct job_placer *placer, const struct run *run)
{
	const struct job_size size = placer->sizes[run->allocation];
	struct job_size sum = { 0 };
	bool is_known = true;

	VECTOR_EACH(part, &placer->parts) {
		const struct capacity_span *span =
			host_span_at(&placer->site->hosts.items[part->host], run->begin);

		is_known &= span && span->cpus;
		if (span)
			part->weight = (struct job_size){ span->cpus, span->memory_mb };
		sum.cpus += part->weight.cpus;
		sum.memory += part->weight.memory;
	}
	if (!is_known)
		sum = (struct job_size){ 0 };
	VECTOR_EACH(part, &placer->parts)
		add_load(placer, run, part->host, NULL,
			 (struct job_size){ part_of(size.cpus, part->weight.cpus, sum.cpus,
						    placer->parts.count),
					    part_of(size.memory, part->weight.memory, sum.memory,
						    placer->parts.count) });
}

static int add_to_several(struct job_placer *placer, const struct run *run, struct error *err)
{
	const struct allocation *allocation = run_allocation(placer->set, run);

	add_cpus_and_memory(placer, run);
	for (uint32_t i = 0; i < allocation->share_count; i++) {
		if (node_dealer_deal(&placer->dealer, run,
				     &placer->set->shares.items[allocation->first_share + i],
				     err) < 0)
			return -1;
		VECTOR_EACH(dealt, &placer->dealer.result)
			add_load(placer, run, host_named(placer, dealt->node), dealt->share,
				 (struct job_size){ 0 });
	}
	return 0;
}

static int add_run(struct job_placer *placer, const struct run *run, struct error *err)
{
	const struct allocation *allocation = run_allocation(placer->set, run);
	uint32_t *host = &placer->lone_hosts[run_details(placer->set, run).nodes];

	if (!*host) {
		if (list_hosts(placer, run, err) < 0)
			return -1;
		if (placer->parts.count > 1)
			return add_to_several(placer, run, err);
		*host = placer->parts.items[0].host + 1;
	}
	for (uint32_t i = 0; i < GREATER(allocation->share_count, 1); i++)
		add_load(placer, run, *host - 1,
			 allocation->share_count
				 ? &placer->set->shares.items[allocation->first_share + i]
				 : NULL,
			 placer->sizes[i ? 0 : run->allocation]);
	return 0;
}

static void add_wait(struct job_placer *placer, const struct run *run, int64_t jobs)
{
	const struct run_set *set = placer->set;
	const struct allocation *allocation = run_allocation(set, run);
	const uint32_t partitions = placer->kinds[run->labels].partitions;

	for (uint32_t i = 0; i < allocation->share_count && jobs; i++) {
		const struct share *share = &set->shares.items[allocation->first_share + i];
		uint32_t *demand =
			&placer->demands[partitions * ((size_t)set->gpu_types.count + 1) +
					 share->type];

		if (!share->count[RESOURCE_GPU])
			continue;
		if (!*demand)
			*demand = 1 + demands_add(&placer->timeline->demands,
						  intern_span(&set->values[FIELD_PARTITION],
							      partitions),
						  placer->stocks[share->type]);
		timeline_add_wait(placer->timeline, run_wait(run), *demand - 1,
				  jobs * share->count[RESOURCE_GPU]);
	}
}

static void look_up_kinds(struct job_placer *placer, const struct tally *all, const char *cluster)
{
	const struct run_set *set = placer->set;

	placer->kinds = memory_zeroed((size_t)set->labels.count + 1, sizeof(*placer->kinds));
	for (uint32_t id = 0; id <= set->labels.count; id++) {
		const uint32_t *of = run_set_labels(set, id)->of;
		const struct span own = intern_span(&set->values[FIELD_CLUSTER], of[FIELD_CLUSTER]);

		placer->kinds[id] = (struct job_kind){
			of[FIELD_PARTITION],
			of[FIELD_RESERVATION_ID],
			all->selection.labels[id] && (!cluster || span_is_any_case(own, cluster)),
			!of[FIELD_RESERVATION_ID] && !of[FIELD_RESERVATION],
		};
	}
}

int jobs_add(struct timeline *timeline, struct tally *all, const char *cluster, struct waits *waits,
	     struct error *err)
{
	const struct run_set *set = &all->data->runs;
	const struct window window = timeline->sweep.window, whole = question_so_far(all->question);
	const bool warns = window.since == whole.since;
	SCOPED(job_placer) placer = { timeline, timeline->site, set,
				      .dealer = { all->request.nodes, set,
						  .texts = all->request.texts } };

	if (placer.site->stocks.count == 0)
		return 0;
	look_up_tables(&placer);
	look_up_kinds(&placer, all, cluster);
	VECTOR_EACH(run, &set->runs) {
		const struct job_kind *kind = &placer.kinds[run->labels];

		if (!kind->is_of_site)
			continue;
		if (waits && kind->may_claim && run_allocation(set, run)->gpus &&
		    (warns || windows_meet(run_wait(run), window)))
			add_wait(&placer, run, waits_count_jobs(waits, run, warns));
		if (windows_meet(run_window(run), window) && add_run(&placer, run, err) < 0)
			return -1;
		if (warns && windows_meet(run_window(run), whole) &&
		    run_allocation(set, run)->gpus && !placer.sizes[run->allocation].cpus)
			warnings_add(&all->doubts, WARNING_CAUSES_PARTIAL, 1,
				     "some jobs do not show their CPUs");
	}
	return 0;
}
