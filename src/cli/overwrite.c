#include "cli/overwrite.h"

#include <sys/stat.h>
#include <unistd.h>

/* One spelling for a file that need not exist yet; NULL for a device. The caller frees it. */
static char *place_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	struct buffer place = { 0 };
	struct stat status;
	char *folder, *real;

	if (stat(path, &status) == 0)
		return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? realpath(path, NULL)
									  : NULL;
	folder = slash ? span_copy(span_between(path, slash + (slash == path)))
		       : memory_copy_string(".");
	real = strcmp(folder, path) == 0 ? NULL : place_of(folder);
	buffer_printf(&place, "%s/%s", real ? real : folder, slash ? slash + 1 : path);
	free(folder);
	free(real);
	return buffer_detach(&place);
}

/* Whether `inner` is `outer`, or is in that folder. Either may be NULL. */
static bool is_within(const char *inner, const char *outer)
{
	char *file = inner ? place_of(inner) : NULL, *folder = outer ? place_of(outer) : NULL;
	struct span rest = span_of(file ? file : "");
	bool is =
		file && folder && span_skip(&rest, folder) && (rest.len == 0 || rest.ptr[0] == '/');

	free(file);
	free(folder);
	return is;
}

static bool is_read(const struct settings *settings, const char *file)
{
	if (!file || access(file, F_OK) < 0)
		return false;
	VECTOR_EACH(path, &settings->paths)
		if (is_within(file, *path))
			return true;
	return false;
}

static bool is_standard(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

int overwrite_check(const struct settings *settings, struct error *err)
{
	const char *tables[TABLE_KIND_COUNT + 1] = { settings->sinfo };
	size_t from_stdin = 0;

	memcpy(tables + 1, settings->tables, sizeof(settings->tables));
	if (is_standard(settings->dump))
		return error_usage(err, "-w -: standard output is for the report; give a file");
	if (is_within(settings->output, settings->dump) &&
	    is_within(settings->dump, settings->output))
		return error_usage(err, "-o and -w both name %s; give two files", settings->dump);
	if (is_read(settings, settings->output))
		return error_usage(err,
				   "-o %s would replace a file that is read; write it elsewhere",
				   settings->output);
	VECTOR_EACH(path, &settings->paths)
		from_stdin += is_standard(*path);
	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		from_stdin += is_standard(tables[i]);
		if (is_within(settings->output, tables[i]) || is_within(settings->dump, tables[i]))
			return error_usage(
				err, "%s is read, and would be replaced; write to another file",
				tables[i]);
	}
	if (from_stdin > 1)
		return error_usage(err, "standard input can be read only once; give - only once");
	return 0;
}

int overwrite_check_dump(const struct settings *settings, const struct dataset *data,
			 struct error *err)
{
	const char *lost = NULL;

	if (!is_read(settings, settings->dump))
		return 0;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (settings->filter.names[facet].count &&
		    !filter_same_facet(&settings->filter, &data->defaults.filter, facet))
			lost = "the rows that the filter leaves out";
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		if (snapshot->origin != CAPACITY_GIVEN && settings_give_capacity(settings))
			lost = "the capacity that it has stored";
	if (lost)
		return error_usage(err,
				   "-w %s would replace a dump that is read, and lose %s; write to "
				   "another file",
				   settings->dump, lost);
	return 0;
}
