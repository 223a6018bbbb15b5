#include "cli/metering_output.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/options.h"
#include "gpuacct/base/io.h"
#include "gpuacct/meter/summary.h"
#include "gpuacct/render/format.h"

enum summary_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_UNSET
};

static struct {
	enum summary_format format;
	const char *summary, *dump, *samples, *label;
} settings = { .format = FORMAT_UNSET };

static bool is_summary_aside;
static struct atomic_file summary_file, dump_file;
static struct buffer dump_path, final_summary;
static struct measurement measurement;

/* The sampler's thread gives notices, and the console expects one thread. */
static pthread_mutex_t console_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *summary_format_at(size_t index)
{
	static const char *const names[] = { [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json" };

	return index < ARRAY_LEN(names) ? names[index] : NULL;
}

static int take_format(void *target, const char *value, struct error *err)
{
	int chosen = choice_find(summary_format_at, "format", span_of(value), err);

	if (chosen < 0)
		return -1;
	*(enum summary_format *)target = (enum summary_format)chosen;
	return 0;
}

static const struct option_row output_rows[] = {
	{ "format", 'f', "FORMAT", "the summary's format", take_format, &settings.format,
	  .choices = summary_format_at },
	{ "output", 'o', "FILE", "write the summary to a file", take_text,
	  .target = &settings.summary },
	{ "samples", 0, "FILE", "write each sample as it is taken, as CSV", take_text,
	  .target = &settings.samples },
	{ "write", 'w', "PATH",
	  "write a dump that the reports read with -r; in a folder, under a "
	  "new name",
	  take_text, .target = &settings.dump },
	{ "label", 0, "TEXT", "what to call the measurement; the job name in a dump", take_text,
	  .target = &settings.label },
};

const struct option_group metering_output_options = OPTION_GROUP("Output", output_rows);

/* With no -o the summary goes to standard output, unless CMD or another output has that. */
static int place_summary(bool has_program, const char *own_file, struct error *err)
{
	const char *paths[] = { settings.summary, settings.dump, settings.samples, own_file };

	if (settings.dump && strcmp(settings.dump, "-") == 0)
		return error_usage(err, "-w -: a dump is not for standard output; give a file");
	is_summary_aside = has_program;
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		if (!paths[i])
			continue;
		is_summary_aside |= is_standard_output(paths[i]);
		for (size_t other = 0; other < i; other++)
			if (paths[other] && strcmp(paths[other], paths[i]) == 0 &&
			    !span_starts(span_of(paths[i]), "/dev/"))
				return error_usage(
					err,
					"two outputs both go to %s; give each a file of its own",
					paths[i]);
	}
	if (settings.summary && is_standard_output(settings.summary)) {
		settings.summary = NULL;
		is_summary_aside = false;
	}
	return 0;
}

int metering_output_check(bool has_program, const char *own_file, struct error *err)
{
	if (place_summary(has_program, own_file, err) < 0)
		return -1;
	if (settings.format != FORMAT_UNSET)
		return 0;
	if (take_format(&settings.format,
			settings.summary ? format_for_path(settings.summary)->name : "text",
			err) < 0)
		return error_usage(err,
				   "-o %s: a summary is text or JSON; give -f, or for CSV "
				   "--samples",
				   settings.summary);
	return 0;
}

/* A temporary file would lie about for as long as CMD runs, and after a KILL. A pipe stays open. */
static int try_file(struct atomic_file *file, const char *path, struct error *err)
{
	int result = atomic_file_open(file, path, 0666, err);

	if (result < 0 || file->temporary)
		atomic_file_release(file);
	return result;
}

static int open_file(struct atomic_file *file, const char *path, struct error *err)
{
	return file->name ? 0 : atomic_file_open(file, path, 0666, err);
}

static int prepare_dump(struct sampler *sampler, struct error *err)
{
	bool has_slash = settings.dump[strlen(settings.dump) - 1] == '/';
	struct stat status;

	if (measurement_begin(&measurement, sampler->probe, err) < 0)
		return -1;
	sampler->meter.keeps_runs = true;
	buffer_add_string(&dump_path, settings.dump);
	if (has_slash || (stat(settings.dump, &status) == 0 && S_ISDIR(status.st_mode)))
		buffer_printf(&dump_path, "%s%s.txt", has_slash ? "" : "/", measurement.id);
	return try_file(&dump_file, buffer_string(&dump_path), err);
}

int metering_output_prepare(struct sampler *sampler, struct error *err)
{
	if (settings.summary && try_file(&summary_file, settings.summary, err) < 0)
		return -1;
	if (settings.dump && prepare_dump(sampler, err) < 0)
		return -1;
	return settings.samples ? sampler_keep_samples(sampler, settings.samples, err) : 0;
}

void metering_output_notice(const char *note)
{
	pthread_mutex_lock(&console_lock);
	console_notice("%s", note);
	pthread_mutex_unlock(&console_lock);
}

static struct summary summary_of(const struct sampler *sampler)
{
	return (struct summary){ sampler->probe, &sampler->meter, settings.label };
}

static void add_summary(struct sampler *sampler, struct buffer *out)
{
	struct summary summary = summary_of(sampler);

	sampler_lock(sampler);
	if (settings.format == FORMAT_JSON)
		summary_add_json(&summary, out);
	else
		summary_add_text(&summary, out);
	sampler_unlock(sampler);
}

/* The line would cut into what the foreground job shows there, or our own samples. */
static bool is_terminal_taken(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return (foreground > 0 && foreground != getpgrp()) ||
	       (is_summary_aside && isatty(STDOUT_FILENO));
}

void metering_output_line(struct sampler *sampler)
{
	struct summary summary = summary_of(sampler);
	struct buffer line = { 0 };

	if (is_terminal_taken())
		return;
	sampler_lock(sampler);
	summary_add_line(&summary, sampler_elapsed_ns(sampler), &line);
	sampler_unlock(sampler);

	pthread_mutex_lock(&console_lock);
	console_progress(buffer_string(&line));
	pthread_mutex_unlock(&console_lock);
	buffer_release(&line);
}

static void print_aside(struct span text)
{
	pthread_mutex_lock(&console_lock);
	console_progress("");
	io_write_all(STDERR_FILENO, text);
	pthread_mutex_unlock(&console_lock);
}

void metering_output_interim(struct sampler *sampler)
{
	struct buffer text = { 0 };

	add_summary(sampler, &text);
	print_aside(buffer_span(&text));
	buffer_release(&text);
}

static int write_dump(struct sampler *sampler, struct metering_ending ending, struct error *err)
{
	const char *slash = ending.program ? strrchr(ending.program, '/') : NULL;

	/* Like sbatch, and not the arguments, which may be secret. */
	measurement.name = slash ? slash + 1 : ending.program;
	if (settings.label || !ending.program)
		measurement.name = settings.label ? settings.label : sampler->probe->kind->name;
	measurement.state = ending.state;
	if (open_file(&dump_file, buffer_string(&dump_path), err) < 0 ||
	    measurement_write(&measurement, &sampler->meter, &dump_file, err) < 0)
		return -1;
	return atomic_file_commit(&dump_file, err);
}

static int write_summary(struct span text, struct error *err)
{
	if (open_file(&summary_file, settings.summary, err) < 0 ||
	    atomic_file_write(&summary_file, text, err) < 0)
		return -1;
	return atomic_file_commit(&summary_file, err);
}

static void close_files(void)
{
	atomic_file_release(&summary_file);
	atomic_file_release(&dump_file);
}

static int complain(const struct error *err)
{
	console_fail(err);
	return -1;
}

/* A measurement cannot be made again, so each output is tried whatever became of the others. */
int metering_output_save(struct sampler *sampler, struct metering_ending ending)
{
	struct error err;
	int result = 0;

	add_summary(sampler, &final_summary);
	if (settings.dump && write_dump(sampler, ending, &err) < 0)
		result = complain(&err);
	if (settings.summary && write_summary(buffer_span(&final_summary), &err) < 0) {
		result = complain(&err);
		settings.summary = NULL;
		is_summary_aside = true;
	}
	close_files();
	return result;
}

int metering_output_print(struct sampler *sampler)
{
	struct summary summary = summary_of(sampler);
	struct warnings warnings = summary_warnings(&summary);
	struct span text = buffer_span(&final_summary);
	struct error err;
	int result = 0;

	console_progress("");
	console_warn(&warnings, ~0U);
	if (settings.summary)
		return 0;
	if (!is_summary_aside && console_print(text, &err) < 0)
		result = complain(&err);
	if (is_summary_aside || result < 0)
		print_aside(text);
	return result;
}

void metering_output_release(void)
{
	close_files();
	buffer_release(&dump_path);
	buffer_release(&final_summary);
	measurement_release(&measurement);
}
