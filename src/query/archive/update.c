/* Which clusters a run of "gpuacct archive" is for. */
#include "gpuacct/query/archive.h"

#include "gpuacct/slurm/accounting.h"
#include "query/archive/night.h"
#include "query/archive/readings.h"
#include "query/lookup.h"

static bool is_local(const struct query *query)
{
	return !query->all_clusters && query->question->filter.names[FACET_CLUSTER].count == 0;
}

/* `known` has Slurm's clusters, if some were named. A mistyped one would get empty weeks. */
static void update_cluster(struct archiver archiver, const char *cluster,
			   const struct intern *known)
{
	struct archive *archive = archiver.archive;
	struct error err;
	int result =
		folder_open(&archiver.folder, archive->query, &archive->renames, cluster, &err);

	if (is_local(archive->query))
		archiver.folder.notes.host = folder_this_host();
	if (result == 0 && (!known || intern_has(known, cluster)))
		night_run(&archiver);
	else if (result == 0 && archiver.folder.weeks.count == 0)
		result = error_set(&err, "-M: Slurm knows no cluster %.80s; check its spelling",
				   cluster);
	if (result < 0)
		archive_fail(archive, &err);
	folder_close(&archiver.folder);
}

/* Reports would miss such a cluster's weeks for ever. Another machine's is left to that one. */
static void note_unlisted(struct archive *archive)
{
	struct query *query = archive->query;
	SCOPED(intern) stored = { 0 }, listed = { 0 };
	struct error err;

	store_list_clusters(query->archive, &stored, &err);
	for (uint32_t id = 1; id <= stored.count; id++) {
		const char *cluster = intern_string(&stored, id);
		struct folder_notes *notes;
		struct folder folder;

		if (intern_has(&query->clusters, cluster) ||
		    (!listed.count &&
		     accounting_names(&query->slurm, FACET_CLUSTER, &listed, &err) < 0) ||
		    intern_has(&listed, cluster))
			continue;
		notes = &folder.notes;
		if (folder_open(&folder, query, NULL, cluster, &err) == 0 && !notes->ended &&
		    (!notes->host || notes->host == folder_this_host())) {
			folder_prepare(&folder);
			notes->ended = notes->is_retired || !(notes->turn || notes->evidence)
					       ? 1
					       : query_now(query);
			if (folder_save(&folder, &err) < 0)
				archive_fail(archive, &err);
		}
		folder_close(&folder);
	}
}

static int update_clusters(struct archive *archive, struct archive_update update, struct error *err)
{
	struct query *query = archive->query;
	const bool is_named = query->question->filter.names[FACET_CLUSTER].count > 0;
	const struct window past = { 0, query_now(query) };
	SCOPED(account_tree) accounts = { 0 };
	struct archiver pattern = { archive, update, &accounts,
				    .period =
					    window_overlap(query->question->period.window, past) };
	SCOPED(intern) known = { 0 };
	struct error trouble;

	if ((is_local(query) ? lookup_local_clusters(query, err) : lookup_clusters(query, err)) < 0)
		return -1;
	if (is_named && accounting_names(&query->slurm, FACET_CLUSTER, &known, &trouble) < 0) {
		archive_fail(archive, &trouble);
		store_list_clusters(query->archive, &known, &trouble);
	}
	if (accounting_tree(&query->slurm, past, query->taken, &accounts, &trouble) < 0) {
		error_prefix(&trouble, "the account tree is not stored");
		archive_fail(archive, &trouble);
		pattern.accounts = NULL;
	}
	query->busy.has_several_clusters = query->clusters.count > 1;
	for (uint32_t id = 1; id <= query->clusters.count; id++)
		update_cluster(pattern, intern_string(&query->clusters, id),
			       is_named ? &known : NULL);
	if (!is_named && !update.has_period)
		note_unlisted(archive);
	archive_readings_tell(archive);
	return 0;
}

int archive_update(struct query *query, struct archive_update update, struct error *err)
{
	struct archive archive;
	int result = archive_open(&archive, query, err);

	query->is_live = true;
	if (result == 0)
		result = update_clusters(&archive, update, err);
	return archive_close(
		&archive, result,
		"is not up to date; nothing in it was lost, and the next run carries on "
		"from here",
		err);
}
