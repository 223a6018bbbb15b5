#include "cli/metering_output.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/option_tables.h"
#include "cli/options.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/place.h"
#include "gpuacct/meter/summary.h"

static const struct option_row output_rows[] = {
	{ "format", 'f', "FORMAT", "the summary's format", .at = SETTING(format), plain_format_at,
	  PLAIN_FORMAT_NOUN, set_plain_format },
	{ "output", 'o', "FILE", "write the summary to a file", take_text,
	  .at = SETTING(metering.summary) },
	{ "samples", 0, "FILE", "write each sample as it is taken, as CSV", take_text,
	  .at = SETTING(metering.samples) },
	{ "write", 'w', "PATH",
	  "write a dump that the reports read with -r; in a folder, under a "
	  "new name",
	  take_text, .at = SETTING(metering.dump) },
	{ "label", 0, "TEXT", "what to call the measurement; the job name in a dump", take_text,
	  .at = SETTING(metering.label) },
};

const struct option_group metering_output_options = OPTION_GROUP("Output", output_rows);

/* With no -o the summary goes to standard output, unless CMD or another output has that. */
static int place_summary(struct metering_output *output, bool has_program, const char *own_file,
			 struct error *err)
{
	const char *paths[] = { output->settings.summary, output->settings.dump,
				output->settings.samples, own_file };

	if (output->settings.dump && strcmp(output->settings.dump, "-") == 0)
		return error_usage(err, "-w -: a dump is not for standard output; give a file");
	output->is_summary_aside = has_program;
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		if (!paths[i])
			continue;
		output->is_summary_aside |= is_standard_output(paths[i]);
		for (size_t other = 0; other < i; other++)
			if (place_is_same(paths[other], paths[i]) &&
			    !span_starts(span_of(paths[i]), "/dev/"))
				return error_usage(
					err,
					"two outputs both go to %s; give each a file of its own",
					paths[i]);
	}
	if (output->settings.summary && is_standard_output(output->settings.summary)) {
		output->settings.summary = NULL;
		output->is_summary_aside = false;
	}
	return 0;
}

int metering_output_check(struct metering_output *output, bool has_program, const char *own_file,
			  struct error *err)
{
	if (place_summary(output, has_program, own_file, err) < 0)
		return -1;
	if (!output->format &&
	    plain_format_for_path(&output->format, output->settings.summary, err) < 0)
		return error_usage(err,
				   "-o %s: a summary is text or JSON; give -f, or for CSV "
				   "--samples",
				   output->settings.summary);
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

static int prepare_dump(struct metering_output *output, struct error *err)
{
	bool has_slash = output->settings.dump[strlen(output->settings.dump) - 1] == '/';
	struct stat status;

	if (measurement_begin(&output->measurement, output->sampler->probe, &output->sampler->meter,
			      err) < 0)
		return -1;
	buffer_add_string(&output->dump_path, output->settings.dump);
	if (has_slash || (stat(output->settings.dump, &status) == 0 && S_ISDIR(status.st_mode)))
		buffer_printf(&output->dump_path, "%s%s.txt", has_slash ? "" : "/",
			      output->measurement.id);
	return try_file(&output->dump_file, buffer_string(&output->dump_path), err);
}

int metering_output_prepare(struct metering_output *output, struct error *err)
{
	if (output->settings.summary &&
	    try_file(&output->summary_file, output->settings.summary, err) < 0)
		return -1;
	if (output->settings.dump && prepare_dump(output, err) < 0)
		return -1;
	return output->settings.samples
		       ? sampler_keep_samples(output->sampler, output->settings.samples, err)
		       : 0;
}

static struct summary summary_of(const struct metering_output *output)
{
	return (struct summary){ output->sampler->probe, &output->sampler->meter,
				 output->settings.label };
}

static void add_summary(struct metering_output *output, struct buffer *out)
{
	struct summary summary = summary_of(output);

	sampler_lock(output->sampler);
	if (output->format->render == render_json)
		summary_add_json(&summary, out);
	else
		summary_add_text(&summary, out);
	sampler_unlock(output->sampler);
}

/* The line would cut into what the foreground job shows there, or our own samples. */
static bool is_terminal_taken(struct metering_output *output)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return (foreground > 0 && foreground != getpgrp()) ||
	       (output->is_summary_aside && isatty(STDOUT_FILENO));
}

void metering_output_line(struct metering_output *output)
{
	struct summary summary = summary_of(output);
	SCOPED(buffer) line = { 0 };

	if (is_terminal_taken(output))
		return;
	sampler_lock(output->sampler);
	summary_add_line(&summary, sampler_elapsed_ns(output->sampler), &line);
	sampler_unlock(output->sampler);
	console_progress(buffer_string(&line));
}

void metering_output_interim(struct metering_output *output)
{
	SCOPED(buffer) text = { 0 };

	add_summary(output, &text);
	console_say(buffer_span(&text));
}

static const char *state_of(const struct program *program)
{
	if (program->signal == SIGINT || program->signal == SIGTERM || program->signal == SIGHUP)
		return "CANCELLED";
	return program->status ? "FAILED" : "COMPLETED";
}

static int write_dump(struct metering_output *output, const struct program *program,
		      struct error *err)
{
	const char *slash = program->name ? strrchr(program->name, '/') : NULL;

	/* Like sbatch, and not the arguments, which may be secret. */
	output->measurement.name = slash ? slash + 1 : program->name;
	if (output->settings.label || !program->name)
		output->measurement.name = output->settings.label
						   ? output->settings.label
						   : output->sampler->probe->kind->name;
	output->measurement.state = state_of(program);
	if (open_file(&output->dump_file, buffer_string(&output->dump_path), err) < 0 ||
	    measurement_write(&output->measurement, &output->sampler->meter, &output->dump_file,
			      err) < 0)
		return -1;
	return atomic_file_commit(&output->dump_file, err);
}

static int write_summary(struct metering_output *output, struct span text, struct error *err)
{
	if (open_file(&output->summary_file, output->settings.summary, err) < 0 ||
	    atomic_file_write(&output->summary_file, text, err) < 0)
		return -1;
	return atomic_file_commit(&output->summary_file, err);
}

static void close_files(struct metering_output *output)
{
	atomic_file_release(&output->summary_file);
	atomic_file_release(&output->dump_file);
}

static int complain(const struct error *err)
{
	console_fail(err);
	return -1;
}

/* A measurement cannot be made again, so each output is tried whatever became of the others. */
int metering_output_save(struct metering_output *output, const struct program *program)
{
	struct error err;
	int result = 0;

	add_summary(output, &output->final_summary);
	if (output->settings.dump && write_dump(output, program, &err) < 0)
		result = complain(&err);
	if (output->settings.summary &&
	    write_summary(output, buffer_span(&output->final_summary), &err) < 0) {
		result = complain(&err);
		output->settings.summary = NULL;
		output->is_summary_aside = true;
	}
	close_files(output);
	return result;
}

int metering_output_print(struct metering_output *output)
{
	struct summary summary = summary_of(output);
	struct warnings warnings = summary_warnings(&summary);
	struct span text = buffer_span(&output->final_summary);
	struct error err;
	int result = 0;

	console_progress("");
	console_warn(&warnings, ~0U);
	if (output->settings.summary)
		return 0;
	if (!output->is_summary_aside && console_print(text, &err) < 0)
		result = complain(&err);
	if (output->is_summary_aside || result < 0)
		console_say(text);
	return result;
}

void metering_output_release(struct metering_output *output)
{
	close_files(output);
	buffer_release(&output->dump_path);
	buffer_release(&output->final_summary);
	measurement_release(&output->measurement);
}
