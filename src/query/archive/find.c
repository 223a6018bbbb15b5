/* What must be known of an archive before its weeks can be chosen: its place, clusters and zone. */
#include "gpuacct/query/archive.h"

#include <libgen.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/input/paths.h"
#include "gpuacct/slurm/controller.h"
#include "query/archive/folder.h"
#include "query/archive/read.h"
#include "query/lookup.h"

/* How many folders deep all files lie, if each is named for a week and one is an entry. Else 0. */
static size_t depth_of_entries(const char *path)
{
	SCOPED(file_list) list = { 0 };
	struct error unused;
	bool has_entry = false, are_alike = file_list_add(&list, path, &unused) == 0;
	size_t depth = 0;

	for (size_t i = 0; are_alike && i < list.files.count; i++) {
		const char *file = list.files.items[i].path, *name = strrchr(file, '/');
		struct span rest = span_of(file + strlen(path)), part;
		size_t own = 0;

		while (span_split(&rest, '/', &part))
			own += part.len > 0;
		are_alike = name && store_week_named(name + 1) && (i == 0 || own == depth);
		has_entry = has_entry || (are_alike && dump_check_unaltered(file, &unused) == 0);
		depth = own;
	}
	return are_alike && has_entry ? depth : 0;
}

/* A folder of weeks that was given another name is no cluster's. */
static bool has_own_entries(struct query *query, const char *cluster)
{
	SCOPED(dataset) head = { 0 };
	struct folder folder;
	struct error unused;
	bool has = folder_open(&folder, query, NULL, cluster, &unused) == 0;

	if (has && folder_read_head(&folder, &head))
		has = intern_has(&head.sources.items->filter.names[FACET_CLUSTER], cluster);
	folder_close(&folder);
	return has;
}

bool archive_take_path(struct query *query, const char *path)
{
	const size_t depth = depth_of_entries(path);
	char *folder = depth == 1 ? realpath(path, NULL) : memory_copy_string(path);
	SCOPED(intern) clusters = { 0 };
	struct error unused;
	bool is = folder && (depth == 1 || depth == 2);

	if (is && depth == 1) {
		intern_add_string(&clusters, strrchr(folder, '/') + 1);
		dirname(folder);
	} else if (is) {
		store_list_clusters(folder, &clusters, &unused);
	}
	query->archive = folder;
	for (uint32_t id = 1; id <= clusters.count; id++)
		is = is && has_own_entries(query, intern_string(&clusters, id));
	if (is && query->question->filter.names[FACET_CLUSTER].count == 0)
		intern_add_all(&query->clusters, &clusters);
	if (!is)
		free(folder);
	query->archive = query->archive_as_files = is ? folder : NULL;
	return is;
}

/* When Slurm is down, those that this machine archived as its own. */
static int recall_local_clusters(struct query *query, const struct intern *stored,
				 struct error *err)
{
	for (uint32_t id = 1; id <= stored->count; id++) {
		struct folder folder;
		struct error unused;

		folder_open(&folder, query, NULL, intern_string(stored, id), &unused);
		if (folder.notes.host == folder_this_host())
			intern_add(&query->clusters, intern_span(stored, id));
		folder_close(&folder);
	}
	if (query->clusters.count == 1)
		return 0;
	error_prefix(err, "the local cluster's name is not known");
	return error_advise(err, "-M names one of the archive's");
}

int archive_find_clusters(struct query *query, struct error *err)
{
	const bool is_named = query->question->filter.names[FACET_CLUSTER].count > 0;
	SCOPED(intern) stored = { 0 };
	int result;

	if (query->clusters.count)
		return 0;
	result = store_list_clusters(query->archive, &stored, err);
	if (result < 0)
		return error_advise(err, "\"gpuacct archive\" makes one");
	if (is_named || (query->all_clusters && archive_may_ask(query)))
		result = lookup_clusters(query, err);
	else if (archive_may_ask(query) && !controller_name_in_file(&query->clusters) &&
		 lookup_local_clusters(query, err) < 0)
		result = recall_local_clusters(query, &stored, err);
	if (query->clusters.count == 0 || query->all_clusters)
		intern_add_all(&query->clusters, &stored);
	if (result == 0 && query->clusters.count == 0)
		return error_set(
			err,
			"%s: this is no archive, or an empty one; \"gpuacct archive\" fills it",
			query->archive);
	return result;
}

static void add_zone(struct query *query, const struct dataset *head)
{
	static const struct filter none;

	dataset_add_defaults(query->data, &head->defaults.period, &head->defaults.zone, &none);
}

void archive_find_files_zone(struct query *query, const char *path)
{
	SCOPED(file_list) list = { 0 };
	struct error unused; /* the import will meet it again */

	file_list_add(&list, path, &unused);
	VECTOR_EACH(file, &list.files) {
		SCOPED(dataset) head = { 0 };

		if (file->size >= 0 && dump_read_head(file->path, &head))
			add_zone(query, &head);
	}
}

void archive_find_zone(struct query *query)
{
	const struct intern *named = &query->question->filter.names[FACET_CLUSTER];
	SCOPED(intern) clusters = { 0 };
	struct error unused;

	intern_add_all(&clusters, query->clusters.count ? &query->clusters : named);
	if (clusters.count == 0)
		store_list_clusters(query->archive, &clusters, &unused);
	for (uint32_t id = 1; id <= clusters.count; id++) {
		SCOPED(dataset) head = { 0 };
		struct folder folder;

		folder_open(&folder, query, NULL, intern_string(&clusters, id), &unused);
		if (folder_read_head(&folder, &head))
			add_zone(query, &head);
		folder_close(&folder);
	}
}

void archive_apply_names(struct query *query, const char *path)
{
	SCOPED(renames) renames = { 0 };
	struct error unused;

	if (renames_load(&renames, path, &unused) == 0)
		renames_apply(&renames, query->data);
}
