#include "cli/config.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/option_tables.h"
#include "cli/options.h"
#include "cli/secrets.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"
#include "gpuacct/input/sheet.h"

#define SYSTEM_CONFIG "/etc/gpuacct.conf"

enum value_kind {
	VALUE_TEXT,
	VALUE_PATH,
	VALUE_PATH_OR_URL,
	VALUE_PROGRAM, /* a path, or a bare name to look for in PATH */
	VALUE_ZONE,
};

/* A folder that is yet to be made is as open as the nearest one above it. */
static bool is_closed(const char *folder, int wanted)
{
	char *copy = memory_copy_string(folder), *path = copy;
	int fault;

	while ((fault = access(path, wanted) < 0 ? errno : 0) == ENOENT && (wanted & W_OK) &&
	       strchr(path + 1, '/'))
		path = dirname(path);
	free(copy);
	return fault == EACCES || fault == EROFS;
}

static const char *why_no_files(const struct settings *settings, const char *path)
{
	(void)path;
	return settings->archive || settings->cache ? "the command line gives the source" : NULL;
}

static const char *why_no_archive(const struct settings *settings, const char *folder)
{
	if (settings->paths.count)
		return "files are read";
	if (settings->refresh)
		return "--refresh asks Slurm";
	if (access(folder, F_OK) < 0 && errno == ENOENT)
		return "it does not exist yet";
	return is_closed(folder, R_OK | X_OK) ? "you may not open it" : NULL;
}

static const char *why_no_cache(const struct settings *settings, const char *folder)
{
	if (settings->paths.count)
		return "files are read";
	return is_closed(folder, R_OK | W_OK | X_OK) ? "you may not open it" : NULL;
}

static const char *why_no_capacity(const struct settings *settings, const char *table)
{
	(void)table;
	return settings_give_capacity(settings) ? "the command line gives the capacity" : NULL;
}

/* A night must fail instead, or it would go without readings unnoticed. */
static const char *why_no_records(const struct settings *settings, const char *source)
{
	const char *command = settings->config.command->name;

	if (command && strcmp(command, "archive") == 0)
		return NULL;
	return is_closed(source, R_OK | X_OK) ? "you may not open it" : NULL;
}

/* A token is for the server that it was configured with, and must go to no other. */
static const char *why_not_for_server(const struct settings *settings, const char *path)
{
	const char *server = config_peek(&settings->config, "busy-from");
	const char *asked = settings->busy.from;

	if (asked && (server ? strcmp(asked, server) != 0 : strchr(asked, '@') != NULL))
		return "the command line gives the server";
	return is_closed(path, R_OK) ? "you may not open it" : NULL;
}

/* Each setting is an option of the report, whose row takes and checks its value. */
static const struct setting {
	const char *name;
	enum value_kind kind;
	bool waits;	      /* for config_use() */
	const char *variable; /* that beats it */
	const char *(*why_not)(const struct settings *settings, const char *value);
} setting_rows[] = {
	{ "read", VALUE_PATH, .why_not = why_no_files },
	{ "archive", VALUE_PATH, .why_not = why_no_archive },
	{ "cache", VALUE_PATH, .variable = "GPUACCT_CACHE", .why_not = why_no_cache },
	{ "rates", VALUE_PATH, .waits = true },
	{ "budgets", VALUE_PATH, .waits = true },
	{ "groups", VALUE_PATH, .waits = true },
	{ "adjustments", VALUE_PATH, .waits = true },
	{ "journal", VALUE_PATH, .waits = true },
	{ "weights", VALUE_PATH, .waits = true },
	{ "capacity", VALUE_PATH, .why_not = why_no_capacity },
	{ "busy-from", VALUE_PATH_OR_URL, .why_not = why_no_records },
	{ "token-file", VALUE_PATH, .why_not = why_not_for_server },
	{ "ca-file", VALUE_PATH, .why_not = why_not_for_server },
	{ "tz", VALUE_ZONE, .variable = "TZ" },
	{ "year-starts", .kind = VALUE_TEXT },
	{ "currency", VALUE_TEXT, .waits = true },
	{ "from", .kind = VALUE_TEXT },
	{ "reply-to", .kind = VALUE_TEXT },
	{ "sendmail", .kind = VALUE_PROGRAM },
	{ "timeout", .kind = VALUE_TEXT },
	{ "allow", .kind = VALUE_TEXT },
};

static const char *setting_name_at(size_t index)
{
	return index < ARRAY_LEN(setting_rows) ? setting_rows[index].name : NULL;
}

static const struct option_row config_rows[] = {
	{ "config", 0, "FILE", "read only this configuration (GPUACCT_CONFIG)", take_text,
	  .at = SETTING(config.path), .is_rare = true },
	{ "no-config", 0, NULL, "read none, not even " SYSTEM_CONFIG, take_flag,
	  .at = SETTING(config.is_off), .is_rare = true },
};

const struct option_group config_options = OPTION_GROUP(NULL, config_rows);

/* What is like no name of ours may be a password, so it is not quoted. */
static const struct setting *find_setting(const struct config *config, struct span name,
					  struct error *err)
{
	int index = choice_find(setting_name_at, "setting", name, err);
	OWNED char *typed = span_copy_lower(name);
	const struct option_row *row = options_row_named(config->report, typed);
	SCOPED(buffer) names = { 0 };

	if (index >= 0)
		return &setting_rows[index];
	choice_add_names(&names, setting_name_at, ", ");
	if (row)
		error_set(err,
			  "--%s cannot be set here, since a configuration says only where things "
			  "are; give it on the command line",
			  row->name);
	else if (!choice_nearest(setting_name_at, name))
		error_set(err, "unknown setting before the first =; choose from %s", names.data);
	return NULL;
}

/* A comment begins a line, or follows white space. */
static struct span without_comment(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (line.ptr[i] == '#' &&
		    (i == 0 || line.ptr[i - 1] == ' ' || line.ptr[i - 1] == '\t'))
			line.len = i;
	return span_trim(line);
}

/* Quotes around the whole keep a # and spaces. Those in "Name" <address> are the value's own. */
static struct span value_in(struct span text)
{
	const char *end;

	text = span_trim(text);
	end = span_starts(text, "\"") || span_starts(text, "'")
		      ? memchr(text.ptr + 1, text.ptr[0], text.len - 1)
		      : NULL;
	if (end && without_comment(span_between(end + 1, text.ptr + text.len)).len == 0)
		return span_between(text.ptr + 1, end);
	return without_comment(text);
}

static bool is_path(const struct setting *setting, struct span value)
{
	return value.len && (setting->kind == VALUE_PATH ||
			     (setting->kind == VALUE_PATH_OR_URL && !span_contains(value, "://")) ||
			     (setting->kind == VALUE_PROGRAM && span_contains(value, "/")));
}

static const char *keep_value(struct config *config, const struct setting *setting,
			      struct span value, const char *file)
{
	const char *slash = strrchr(file, '/');
	SCOPED(buffer) whole = { 0 };
	size_t folder_len;

	if (is_path(setting, value) && io_variable("HOME") && span_skip(&value, "~/"))
		buffer_printf(&whole, "%s/", io_variable("HOME"));
	else if (is_path(setting, value) && !span_starts(value, "/"))
		buffer_add(&whole, slash ? span_between(file, slash + 1) : span_of("./"));
	folder_len = whole.len;
	buffer_add(&whole, value);
	secrets_note(buffer_string(&whole) + folder_len);
	return intern_keep(&config->texts, buffer_span(&whole));
}

/* Whatever the command, so that a faulty line shows on the day that it is written. */
static int check_value(const struct config *config, const struct setting *setting,
		       const char *value, struct error *err)
{
	const struct option_row *row = options_row_named(config->report, setting->name);
	SCOPED(settings) unused = settings_default(NULL);
	SCOPED(zone) zone = { 0 };
	int result = options_take(row, &unused, value, err);

	if (result == 0 && setting->kind == VALUE_ZONE)
		result = zone_load(&zone, value, 0, err);
	return result < 0 ? error_prefix(err, "%s", setting->name) : 0;
}

/* The token and the authority that a file names are for its own server. */
static void forget_access(struct config *config, const char *file)
{
	for (size_t i = 0; i < ARRAY_LEN(setting_rows); i++) {
		struct config_line *line = MAP_FIND(&config->lines, span_of(setting_rows[i].name));

		if (line && line->file == file && setting_rows[i].why_not == why_not_for_server)
			line->value = "";
	}
}

static int read_line(struct config *config, struct span text, struct config_line line,
		     struct error *err)
{
	const struct setting *setting;
	struct config_line *kept;
	struct span name;

	span_split(&text, '=', &name);
	if (!text.ptr)
		return error_set(err,
				 "the line has no =; write option = value, or # for a comment");
	name = span_trim(name);
	span_skip(&name, "--");
	setting = find_setting(config, name, err);
	if (!setting)
		return -1;
	kept = MAP_ADD(&config->lines, span_of(setting->name), NULL);
	if (kept->file == line.file)
		return error_set(err, "%s is set on line %zu too; keep one", setting->name,
				 kept->number);
	line.value = keep_value(config, setting, value_in(text), line.file);
	if (kept->file && strcmp(setting->name, "busy-from") == 0 &&
	    strcmp(kept->value, line.value) != 0)
		forget_access(config, kept->file);
	*kept = line;
	return *line.value ? check_value(config, setting, line.value, err) : 0;
}

static int read_file(struct config *config, const char *path, struct error *err)
{
	struct config_line line = { .file = intern_keep(&config->texts, span_of(path)) };
	SCOPED(buffer) whole = { 0 };
	int result = sheet_load_text(path, &whole, err);
	struct span rest = buffer_span(&whole), text;

	log_debug("reading the configuration %s", path);
	if (result < 0)
		error_advise(err, "--no-config does without a configuration");

	while (result == 0 && take_line(&rest, &text)) {
		line.number++;
		if (without_comment(text).len && read_line(config, span_trim(text), line, err) < 0)
			result = error_prefix(err, "%s:%zu", path, line.number);
	}
	err->is_usage = false;
	return result;
}

/* After su or sudo, HOME may be a folder that the caller cannot look into. */
static int read_if_there(struct config *config, const char *path, struct error *err)
{
	struct stat status;

	return lstat(path, &status) == 0 ? read_file(config, path, err) : 0;
}

static int read_files(struct config *config, struct error *err)
{
	const char *only = config->path ? config->path : io_variable("GPUACCT_CONFIG");
	const char *system = io_variable("GPUACCT_SYSTEM_CONFIG");
	const char *folder = io_variable("XDG_CONFIG_HOME");
	SCOPED(buffer) own = { 0 };
	int result;

	if (config->is_off)
		return config->path ? error_usage(err, "give --config or --no-config, not both")
				    : 0;
	if (only)
		return read_file(config, only, err);
	if (folder && *folder == '/')
		buffer_printf(&own, "%s/gpuacct.conf", folder);
	else if (io_variable("HOME"))
		buffer_printf(&own, "%s/.config/gpuacct.conf", io_variable("HOME"));
	result =
		system ? read_file(config, system, err) : read_if_there(config, SYSTEM_CONFIG, err);
	if (result == 0 && strcmp(buffer_string(&own), system ? system : "") != 0)
		result = read_if_there(config, buffer_string(&own), err);
	return result;
}

const char *config_peek(const struct config *config, const char *name)
{
	const struct config_line *line = MAP_FIND(&config->lines, span_of(name));

	return line && *line->value ? line->value : NULL;
}

static void log_line(const struct config *config, const char *name, const char *why_not)
{
	const struct config_line *line = MAP_FIND(&config->lines, span_of(name));

	/* The token itself may stand in place of its file. */
	log_debug("%s = %s, from %s:%zu%s%s", name,
		  strcmp(name, "token-file") == 0 ? SECRET_MASK : line->value, line->file,
		  line->number, why_not ? ", is not used: " : "", why_not ? why_not : "");
}

const char *config_use(const struct config *config, const char *name)
{
	if (config_peek(config, name))
		log_line(config, name, NULL);
	return config_peek(config, name);
}

static int apply(const struct setting *setting, const struct option_row *row,
		 struct settings *settings, struct error *err)
{
	const struct config *config = &settings->config;
	const char *value = config_peek(config, setting->name), *why_not;

	if (intern_has(&config->given, setting->name)) {
		log_debug("%s is from the command line", setting->name);
		return 0;
	}
	if (setting->variable && io_variable(setting->variable)) {
		log_debug("%s = %s, from %s in the environment", setting->name,
			  io_variable(setting->variable), setting->variable);
		return 0;
	}
	if (!value || setting->waits)
		return 0;
	why_not = setting->why_not ? setting->why_not(settings, value) : NULL;
	log_line(config, setting->name, why_not);
	if (why_not)
		return 0;
	/* The configured zone ranks below TZ, and so below the zone that dumps were taken in. */
	if (setting->kind == VALUE_ZONE)
		return setenv("TZ", value, 1) < 0 ? error_set(err, "tz: %s", strerror(errno)) : 0;
	return options_take(row, settings, value, err);
}

int config_apply(const struct command *report, const struct command *command,
		 struct settings *settings, struct error *err)
{
	if (!options_row_named(command, "config"))
		return 0;
	settings->config.report = report;
	settings->config.command = command;
	if (read_files(&settings->config, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(setting_rows); i++) {
		const struct option_row *row = options_row_named(command, setting_rows[i].name);

		if (row && apply(&setting_rows[i], row, settings, err) < 0)
			return -1;
	}
	return 0;
}

void config_release(struct config *config)
{
	intern_release(&config->given);
	intern_release(&config->texts);
	MAP_RELEASE(&config->lines);
}
