#include "query/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/dump/dump.h"
#include "query/wrong_clock.h"

#define ARCHIVE_EXTENSION ".txt.gz"
#define LARGEST_TEXT ((size_t)1 << 30)

static const char *extension_of(const struct store *store)
{
	return store->is_archive ? ARCHIVE_EXTENSION : ".txt";
}

void store_open(struct store *store, struct query *query, bool is_archive, const char *cluster)
{
	struct error unused;

	*store = (struct store){ query, is_archive, .cluster = cluster };
	zone_load(&store->utc, "UTC", 0, &unused);

	/* Slurm's cluster names are harmless, but -M can say anything. */
	buffer_printf(&store->folder, "%s/", is_archive ? query->archive : query->cache);
	dump_encode(&store->folder, span_of(cluster), "/.");
}

void store_close(struct store *store)
{
	zone_release(&store->utc);
	buffer_release(&store->folder);
}

struct period store_week(const struct store *store, int64_t week)
{
	return period_around(PERIOD_WEEK, week, &store->utc);
}

char *store_path(const struct store *store, const char *name)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/%s", store->folder.data, name);
	return buffer_detach(&path);
}

char *store_entry_path(const struct store *store, int64_t week)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/%s%s", store->folder.data, store_week(store, week).label,
		      extension_of(store));
	return buffer_detach(&path);
}

int64_t store_week_named(const char *name)
{
	struct span rest = span_of(name);
	struct period week = { 0 };
	SCOPED(zone) utc = { 0 };
	struct error unused;
	OWNED char *label = NULL;

	if (!span_skip_end(&rest, ARCHIVE_EXTENSION) || !span_contains(rest, "-W"))
		return 0;
	label = span_copy(rest);
	zone_add_era(&utc, 0, 0);
	if (period_parse(label, &(struct period_clock){ .zone = &utc }, &week, &unused) < 0 ||
	    window_length(week.window) != WEEK_S || strcmp(week.label, label) != 0)
		week.window.since = 0;
	return week.window.since;
}

enum entry_state store_read(const struct store *store, const char *path, bool keep_all,
			    struct dataset *data, struct error *err)
{
	const struct read_options reading = { store->query->reading.fields, keep_all,
					      .is_on_a_thread = store->loads_side_by_side,
					      .zone = &store->utc };
	struct stat status;

	/* A link that leads nowhere may lead to a file system that is not mounted. */
	if (lstat(path, &status) < 0 && errno == ENOENT) {
		error_set(err, "%s: it is missing", path);
		return ENTRY_MISSING;
	}
	if (read_paths(&path, 1, &reading, data, err) == 0)
		return ENTRY_WHOLE;
	dataset_release(data);
	return err->may_pass || dump_version_of(path) > DUMP_VERSION ? ENTRY_CLOSED : ENTRY_DAMAGED;
}

static int check_sources(const struct store *store, const char *path, const struct dataset *entry,
			 struct window week, struct error *err)
{
	VECTOR_EACH(source, &entry->sources)
		if ((source->kind != SOURCE_SLURM && !source->is_stated) ||
		    !window_holds(week, source->window) ||
		    filter_facets(&source->filter) != BIT(FACET_CLUSTER) ||
		    !filter_passes(&source->filter, FACET_CLUSTER, store->cluster))
			return error_set(err, "%s: it is for another week or cluster", path);
	return 0;
}

enum entry_state store_load(const struct store *store, int64_t week, bool keep_all,
			    struct dataset *entry, struct error *err)
{
	OWNED char *path = store_entry_path(store, week);
	enum entry_state state = store_read(store, path, keep_all, entry, err);

	if (state == ENTRY_WHOLE &&
	    (check_sources(store, path, entry, week_around(week), err) < 0 ||
	     dump_check_unaltered(path, err) < 0)) {
		dataset_release(entry);
		state = err->may_pass ? ENTRY_CLOSED : ENTRY_DAMAGED;
	}

	/* 1.1.0 said by a warning that a week was lost. */
	VECTOR_EACH(source, &entry->sources) {
		if (source->kind != SOURCE_SLURM ||
		    !source->warnings.of[WARNING_COVERAGE_GAP].count)
			continue;
		source->warnings.of[WARNING_COVERAGE_GAP] = (struct warning){ 0 };
		source->known_since = source_seen(source).until;
	}
	wrong_clock_distrust(entry, store->query->taken + CLOCK_SLACK_S, OLDEST_CAPTURE);
	return state;
}

bool store_load_head(const struct store *store, int64_t week, struct dataset *head)
{
	OWNED char *path = store_entry_path(store, week);

	return dump_read_head(path, head);
}

/* A second name for the entry, so that there is no moment at which it has none. */
static int set_aside(const struct store *store, const char *path, const char *label,
		     struct error *err)
{
	SCOPED(buffer) aside = { 0 };

	for (int64_t stamp = time(NULL);; stamp++) {
		buffer_reset(&aside);
		buffer_printf(&aside, "%s/.%s.%" PRId64 "%s", store->folder.data, label, stamp,
			      extension_of(store));
		if (access(aside.data, F_OK) == 0)
			continue;
		/* Some file systems have no links. */
		if (link(path, aside.data) == 0 || errno == ENOENT || rename(path, aside.data) == 0)
			return 0;
		return error_set(err, "%s: cannot set it aside: %s", path, strerror(errno));
	}
}

/* The archive's own folder decides who can read it, so what is inside is open to all. */
static int open_file(struct atomic_file *file, const char *path, bool is_archive, struct error *err)
{
	const mode_t mask = umask(is_archive ? 022 : 077);
	const int result = atomic_file_open(file, path, 0644, err);

	umask(mask);
	return result;
}

int store_write(const struct store *store, const char *path, const struct period *period,
		const struct dataset *data, bool is_checked, bool keeps_old, struct error *err)
{
	const struct question *asked = store->query->question;
	const struct question question = { *period, asked->zone, .now = asked->now };
	SCOPED(atomic_file) file = { 0 };

	if (open_file(&file, path, store->is_archive, err) < 0 ||
	    (is_checked ? dump_write_checked : dump_write)(&file, data, &question, err) < 0 ||
	    atomic_file_sync(&file, err) < 0 ||
	    (keeps_old && set_aside(store, path, period->label, err) < 0) ||
	    atomic_file_commit(&file, err) < 0)
		return -1;
	return 0;
}

int store_save(const struct store *store, int64_t week, const struct dataset *entry, bool keeps_old,
	       struct error *err)
{
	OWNED char *path = store_entry_path(store, week);
	const struct period period = store_week(store, week);

	return store_write(store, path, &period, entry, true, keeps_old, err);
}

int store_write_text(const char *path, struct span text, struct error *err)
{
	SCOPED(atomic_file) file = { 0 };

	if (open_file(&file, path, true, err) < 0 || atomic_file_write(&file, text, err) < 0)
		return -1;
	return atomic_file_commit(&file, err);
}

int store_read_text(const char *path, struct buffer *text, struct error *err)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), result = 1;

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 || io_read_all(fd, LARGEST_TEXT, text) < 0) {
		error_cannot_read(err);
		result = error_prefix(err, "%s", path);
	}
	io_close(&fd);
	return result;
}

void store_sweep(const char *folder, bool is_archive)
{
	DIR *files = opendir(folder);
	struct stat status;

	for (struct dirent *file; files && (file = readdir(files));) {
		struct span name = span_of(file->d_name);

		/* The archive has one writer at a time; in the cache, another may be at work. */
		if (span_starts(name, ".") && span_skip_end(&name, ".tmp") &&
		    fstatat(dirfd(files), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (is_archive || status.st_mtime < time(NULL) - DAY_S))
			unlinkat(dirfd(files), file->d_name, 0);
	}
	if (files)
		closedir(files);
}

/* A folder that cannot be opened is not left out in silence. */
static bool may_have_entries(const char *folder)
{
	DIR *files = opendir(folder);
	bool may = !files && errno != ENOTDIR && errno != ENOENT &&
		   !span_contains(span_of(folder), "lost+found");

	for (struct dirent *file; files && !may && (file = readdir(files));)
		may = store_week_named(file->d_name) != 0;
	if (files)
		closedir(files);
	return may;
}

int store_list_clusters(const char *folder, struct intern *clusters, struct error *err)
{
	SCOPED(buffer) name = { 0 }, path = { 0 };
	struct dirent **files;
	int count = scandir(folder, &files, NULL, alphasort);

	if (count < 0)
		return error_set(err, "%s: cannot read: %s", folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		buffer_reset(&name);
		buffer_reset(&path);
		buffer_printf(&path, "%s/%s", folder, files[i]->d_name);
		if (files[i]->d_name[0] != '.' && may_have_entries(path.data) &&
		    dump_decode(&name, span_of(files[i]->d_name)))
			intern_add(clusters, buffer_span(&name));
		free(files[i]);
	}
	free(files);
	return 0;
}
