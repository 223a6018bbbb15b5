#include "cli/overwrite.h"

#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/place.h"
#include "gpuacct/busy/claims.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/model/loss.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/sacct/reader.h"

static bool is_read(const struct settings *settings, const char *file)
{
	if (!file || access(file, F_OK) < 0)
		return false;
	VECTOR_EACH(path, &settings->paths)
		if (place_is_within(file, *path))
			return true;
	return false;
}

static bool is_standard(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

/* Also those that this question does not need. */
static int check_configured(const struct settings *settings, struct error *err)
{
	VECTOR_EACH(line, &settings->config.lines) {
		const char *files[] = { line->file, line->value };

		for (size_t i = 0; i < ARRAY_LEN(files); i++)
			if ((i == 0 || strchr(files[i], '/')) &&
			    (place_is_same(settings->output, files[i]) ||
			     place_is_same(settings->dump, files[i])))
				return error_usage(err,
						   "%s is part of the configuration, and would be "
						   "replaced; write to another file",
						   files[i]);
	}
	return 0;
}

int overwrite_check(const struct settings *settings, struct error *err)
{
	const char *tables[TABLE_KIND_COUNT + 1] = { settings->sinfo };
	const char *archive =
		settings->archive ? settings->archive : config_peek(&settings->config, "archive");
	const char *journal =
		settings->journal ? settings->journal : config_peek(&settings->config, "journal");
	size_t from_stdin = 0;

	memcpy(tables + 1, settings->tables, sizeof(settings->tables));
	if (is_standard(settings->dump))
		return error_usage(err, "-w -: standard output is for the report; give a file");
	if (place_is_same(settings->output, settings->dump))
		return error_usage(err, "-o and -w both name %s; give two files", settings->dump);
	if (place_is_within(settings->output, archive) || place_is_within(settings->dump, archive))
		return error_usage(err, "only \"gpuacct archive\" writes in %s; write elsewhere",
				   archive);
	if (place_is_within(settings->output, journal) || place_is_within(settings->dump, journal))
		return error_usage(err, "only --close writes in %s; write elsewhere", journal);
	if (is_read(settings, settings->output))
		return error_usage(err,
				   "-o %s would replace a file that is read; write it elsewhere",
				   settings->output);
	VECTOR_EACH(path, &settings->paths)
		from_stdin += is_standard(*path);
	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		from_stdin += is_standard(tables[i]);
		if (place_is_within(settings->output, tables[i]) ||
		    place_is_within(settings->dump, tables[i]))
			return error_usage(
				err, "%s is read, and would be replaced; write to another file",
				tables[i]);
	}
	if (from_stdin > 1)
		return error_usage(err, "standard input can be read only once; give - only once");
	return check_configured(settings, err);
}

int overwrite_check_dump(const struct settings *settings, const struct dataset *data,
			 struct error *err)
{
	const char *lost = NULL;
	bool has_number = false;

	if (settings->replace || !is_read(settings, settings->dump))
		return 0;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (settings->filter.names[facet].count &&
		    !filter_same_facet(&settings->filter, &data->defaults.filter, facet))
			lost = "the rows that the filter leaves out";
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		has_number |= snapshot->origin == CAPACITY_GIVEN;
	if (data->capacity.snapshots.count && !has_number && settings_give_capacity(settings))
		lost = "the capacity that it has stored";
	if (lost)
		return error_usage(err,
				   "-w %s would replace a dump that is read, and lose %s; write to "
				   "another file",
				   settings->dump, lost);
	return 0;
}

int overwrite_check_runs(const struct settings *settings, const struct dataset *data,
			 const struct question *question, struct error *err)
{
	struct read_options reading = { .keep_all = true,
					.columns = settings->columns,
					.delimiter = settings->delimiter,
					.zone = question->zone };
	bool is_source = is_read(settings, settings->dump);
	SCOPED(dataset) old = { 0 };
	struct error unused;
	struct stat status;

	if (!settings->dump || settings->replace || stat(settings->dump, &status) < 0 ||
	    !S_ISREG(status.st_mode) || (!is_source && dump_version_of(settings->dump) == 0))
		return 0;
	if (read_paths(&settings->dump, 1, &reading, &old, err) == 0 &&
	    merge_dataset(&old, err) == 0) {
		claims_sift(&old.runs, &unused);
		if ((is_source ? loss_find_any : loss_find_runs)(&old, data, question, err) == 0)
			return 0;
	}
	error_prefix(err, "-w %s would lose what is there, and is left as it is", settings->dump);
	return error_advise(err, "write to another file, or give --replace");
}
