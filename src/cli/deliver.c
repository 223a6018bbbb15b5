#include "cli/deliver.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/outbox.h"
#include "cli/overwrite.h"
#include "gpuacct/base/file_batch.h"
#include "gpuacct/base/io.h"
#include "gpuacct/dump/dump.h"

#define DRAINED_BYTES 65536

static struct render_options render_options_of(const struct settings *settings)
{
	const char *locale = io_variable("LC_ALL"), *terminal = io_variable("TERM");
	struct render_options options = { .no_header = settings->no_header,
					  .labels = &settings->labels,
					  .is_one_line = settings->plan.each && !settings->output };
	struct winsize size;

	if (settings->output || !isatty(STDOUT_FILENO))
		return options;
	if (!locale)
		locale = io_variable("LC_CTYPE") ? io_variable("LC_CTYPE") : io_variable("LANG");
	options.is_terminal = true;
	options.has_colour =
		!io_variable("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0);
	options.is_utf8 = locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		options.width = size.ws_col;
	return options;
}

/* Where a report goes while it is rendered: a file, or with none standard output. */
struct sink {
	struct atomic_file *file;
	struct error *err;
	int result;
};

static void write_out(struct sink *sink, struct buffer *out)
{
	if (sink->result == 0)
		sink->result = sink->file
				       ? atomic_file_write(sink->file, buffer_span(out), sink->err)
				       : console_print(buffer_span(out), sink->err);
	buffer_reset(out);
}

static void drain(void *sink, struct buffer *out)
{
	if (out->len >= DRAINED_BYTES)
		write_out(sink, out);
}

/*
 * Write each statement, or else its message, to the file, or with none to standard output. A report
 * is complete before it is rendered, so only the writing itself can still fail.
 */
static int write_in_turn(const struct delivery *batch, bool as_messages, struct atomic_file *file,
			 struct error *err)
{
	const struct settings *settings = batch->request->settings;
	const bool has_gaps = settings->format->render == render_text && !settings->no_header;
	struct render_options options = batch->options;
	struct sink sink = { .file = file, .err = err };
	SCOPED(buffer) out = { 0 };

	options.drain = drain;
	options.sink = &sink;
	VECTOR_EACH(statement, &batch->statements) {
		if (as_messages && statement->name) {
			mail_add_to_mbox(&out, buffer_span(&statement->message));
		} else if (as_messages) {
			buffer_add(&out, buffer_span(&statement->message));
		} else if (statement->unrendered) {
			settings->format->render(statement->unrendered, &options, &out);
		} else {
			buffer_add_string(
				&out, has_gaps && statement != batch->statements.items ? "\n" : "");
			buffer_add(&out, buffer_span(&statement->rendered));
		}
		write_out(&sink, &out);
	}
	return sink.result;
}

/* Every path is checked before any file is made. */
static int write_own_files(const struct delivery *batch, struct file_batch *files,
			   struct error *err)
{
	const struct settings *settings = batch->request->settings;
	struct settings own = *settings;
	SCOPED(buffer) path = { 0 };
	int result = 0;

	for (int is_writing = 0; is_writing < 2; is_writing++) {
		VECTOR_EACH(statement, &batch->statements) {
			if (result < 0)
				break;
			buffer_reset(&path);
			addressing_add_path(&path, settings->output, statement->name);
			own.output = buffer_string(&path);
			result = is_writing ? file_batch_add(files, own.output,
							     buffer_span(&statement->rendered), err)
					    : overwrite_check(&own, err);
		}
	}
	return result;
}

static int write_one_file(const struct delivery *batch, struct atomic_file *file, struct error *err)
{
	if (atomic_file_open(file, batch->request->settings->output, 0666, err) < 0 ||
	    write_in_turn(batch, false, file, err) < 0)
		return -1;
	return atomic_file_sync(file, err);
}

/* A month is closed once every file is written, and before any takes its name. */
static int write_output(const struct delivery *batch, struct atomic_file *file, struct error *err)
{
	const struct report_request *request = batch->request;
	SCOPED(file_batch) files = { 0 };

	if (request->settings->output &&
	    (request->settings->plan.each ? write_own_files(batch, &files, err)
					  : write_one_file(batch, file, err)) < 0)
		return -1;
	if (request->billing.closes && billing_close(&request->billing, &request->report, err) < 0)
		return -1;
	return file_batch_commit(&files, err);
}

/*
 * Standard output has what neither a file nor a mail takes, and the messages of a dry run. No file
 * is replaced before that is printed, except those of --each: signals are held while they wait.
 */
static int write_all(const struct delivery *batch, bool has_mail, struct error *err)
{
	const struct report_request *request = batch->request;
	const struct settings *settings = request->settings;
	const bool prints = has_mail ? settings->dry_run : !settings->output;
	SCOPED(atomic_file) dump = { 0 }, output = { 0 };
	const bool has_failed = (settings->dump &&
				 (atomic_file_open(&dump, settings->dump, 0666, err) < 0 ||
				  dump_write(&dump, &request->data, &request->question, err) < 0 ||
				  atomic_file_sync(&dump, err) < 0)) ||
				write_output(batch, &output, err) < 0 ||
				(prints && write_in_turn(batch, has_mail, NULL, err) < 0) ||
				atomic_file_commit(&dump, err) < 0 ||
				atomic_file_commit(&output, err) < 0;

	console_progress("");
	return has_failed ? -1 : 0;
}

int deliver_text(const struct report_request *request, struct buffer text, struct error *err)
{
	struct statement statement = { .rendered = text };

	return write_all(&(struct delivery){ request, .statements = { &statement, .count = 1 } },
			 false, err);
}

/* If a plain report's mail fails, cron's own mail has the report. */
static int send_all(const struct delivery *batch)
{
	const struct settings *settings = batch->request->settings;
	struct error err;

	if (settings->plan.each)
		return outbox_send(batch);
	if (mail_send(buffer_span(&batch->statements.items->message), &settings->mail, &err) == 0)
		return STATUS_DONE;
	error_advise(&err, "the report is on standard output instead");
	console_fail(&err);
	return write_in_turn(batch, false, NULL, &err) < 0 ? console_fail(&err) : STATUS_FAILED;
}

static bool fails_strict(const struct delivery *batch)
{
	const struct settings *settings = batch->request->settings;

	return settings->strict && (warnings_met(&batch->warnings) & ~settings->allowed);
}

static bool is_mailed(const struct delivery *batch)
{
	return settings_have_mail(batch->request->settings) && !fails_strict(batch);
}

/* A warning about the period of --compare alone stops --close only under --strict. */
static int check_doubts(const struct delivery *batch)
{
	const struct report_request *request = batch->request;
	const struct settings *settings = request->settings;
	const unsigned doubts = warnings_met(&batch->warnings) & ~settings->allowed &
				(settings->strict ? ~0U : ~request->report.earlier_warnings);
	struct error err;

	if (!request->billing.closes || !doubts)
		return STATUS_DONE;
	console_warn(&batch->warnings, doubts);
	error_set(&err,
		  "%s is not closed, and no bill went out, because of the warning%s; mend the "
		  "cause, or accept it with --allow %s",
		  request->report.period.label, doubts & (doubts - 1) ? "s" : "",
		  warning_code_at((size_t)__builtin_ctz(doubts)));
	console_fail(&err);
	return STATUS_FINDINGS;
}

/* Mail goes last, since it cannot be taken back. */
static int deliver(const struct delivery *batch)
{
	const struct settings *settings = batch->request->settings;
	const bool is_quiet = !settings->plan.each && batch->request->report.has_none_over;
	const bool has_mail = is_mailed(batch);
	int status = fails_strict(batch) ? STATUS_FINDINGS : STATUS_DONE;
	struct error err;

	if (write_all(batch, has_mail, &err) < 0)
		status = console_fail(&err);
	else
		console_warn(&batch->warnings, ~settings->allowed);
	if (status == STATUS_FINDINGS && settings_have_mail(settings))
		console_notice(
			"nothing was mailed, because of --strict; --allow accepts a warning");
	if (has_mail && is_quiet && settings->dry_run)
		console_notice("no row reaches --over, so nothing would be mailed");
	if (status == STATUS_DONE && has_mail && !is_quiet && !settings->dry_run)
		status = send_all(batch);
	return status;
}

int deliver_report(struct report_request *request)
{
	const struct settings *settings = request->settings;
	struct delivery batch = { request, render_options_of(settings),
				  .warnings = request->report.warnings };
	struct error err;
	int status;

	/* The last statement's warning may yet turn all the mail into text. */
	batch.needs_text = settings->output || !settings_have_mail(settings) || settings->strict;
	batch.needs_messages = is_mailed(&batch);
	status = statements_make(&batch, &err) < 0 ? console_fail(&err) : check_doubts(&batch);
	if (status == STATUS_DONE)
		status = deliver(&batch);
	statements_release(&batch);
	return status;
}
