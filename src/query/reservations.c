#include "query/reservations.h"

#include "gpuacct/model/reservation_names.h"
#include "gpuacct/query/archive.h"
#include "gpuacct/slurm/reservations.h"
#include "query/capacity_facts.h"

/* A file may be from anywhere, so its cluster is Slurm's only if Slurm has just told its GPUs. */
static void find_clusters(const struct query *query, struct intern *clusters)
{
	const struct capacity *capacity = &query->data->capacity;

	if (query->is_live)
		intern_add_all(clusters, &query->clusters);
	else if (query->has_asked_capacity)
		VECTOR_EACH(snapshot, &capacity->snapshots)
			if (!capacity_snapshot_is_given(snapshot) &&
			    snapshot->taken == query->taken)
				intern_add(clusters,
					   intern_span(&capacity->names, snapshot->cluster));
}

/* An archive may go back further than Slurm's database does. */
static int64_t oldest_event(struct query *query, const char *cluster)
{
	SCOPED(capacity_facts) facts = { .query = query };

	intern_add_string(&facts.clusters, cluster);
	return capacity_facts_ask_oldest(&facts);
}

static void ask_cluster(struct query *query, const char *cluster)
{
	struct reservation_set *known = &query->data->reservations;
	struct reservations_request request = { cluster, question_so_far(query->question),
						query_now(query), query->taken,
						query->question->zone };
	SCOPED(reservation_set) fresh = { 0 };
	struct error unused; /* they are then not known, and a report that shows them says so */

	request.window.until = LESSER(request.window.until, request.now);
	request.window = reservation_set_unknown(known, cluster, request.window);
	if (!window_length(request.window) ||
	    reservations_ask(&query->slurm, request, &fresh, &unused) < 0)
		return;
	if (query->archive)
		reservation_set_doubt(&fresh, oldest_event(query, cluster));
	reservation_set_keep_owners(&fresh, known, (struct window){ 0 });
	reservation_set_add_all(known, &fresh, NULL, ALL_TIME);
	reservation_set_merge(known);
	if (query->archive && fresh.rows.count)
		archive_apply_names(query, query->archive);
}

void reservations_complete(struct query *query)
{
	struct dataset *data = query->data;
	SCOPED(intern) clusters = { 0 };

	if (query_wants_causes(query) || reservation_names_are_lacking(&data->runs))
		find_clusters(query, &clusters);
	for (uint32_t id = 1; id <= clusters.count; id++)
		ask_cluster(query, intern_string(&clusters, id));
	reservation_names_fill(&data->runs, &data->reservations);
}
