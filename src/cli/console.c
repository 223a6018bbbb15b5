#include "cli/console.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"
#include "gpuacct/base/text.h"

static enum log_level level = LEVEL_INFO;
static bool progress_is_shown, reader_has_gone;

/* One write for the whole line, so that threads and other programs cannot cut into it. */
static void say(const char *kind, const char *text)
{
	struct buffer line = { 0 };

	console_progress("");
	buffer_printf(&line, "gpuacct: %s", kind);
	text_add_printable(&line, span_of(text));
	buffer_add_byte(&line, '\n');
	io_write_all(STDERR_FILENO, buffer_span(&line));
	buffer_release(&line);
}

static void say_debug(const char *note)
{
	say("debug: ", note);
}

CHOICE_LIST(log_level_at, "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")

void console_set_level(enum log_level chosen)
{
	level = chosen;
	log_set_listener(level == LEVEL_DEBUG ? say_debug : NULL);
}

int console_fail(const struct error *err)
{
	say("", err->text);
	return err->is_usage ? STATUS_USAGE : STATUS_FAILED;
}

void console_warn(const struct warnings *warnings, unsigned codes)
{
	struct buffer text = { 0 };

	for (enum warning_code code = 0; code < WARNING_COUNT && level <= LEVEL_WARNING; code++) {
		if (!(codes & warnings_met(warnings) & BIT(code)))
			continue;
		buffer_reset(&text);
		buffer_printf(&text, "%s: ", warning_code_at(code));
		warnings_describe(warnings, code, &text);
		say("warning: ", buffer_string(&text));
	}
	buffer_release(&text);
}

void console_notice(const char *format, ...)
{
	struct buffer note = { 0 };
	va_list values;

	if (level > LEVEL_WARNING)
		return;
	va_start(values, format);
	buffer_vprintf(&note, format, values);
	va_end(values);
	say("", buffer_string(&note));
	buffer_release(&note);
}

void console_say_raw(struct span lines)
{
	if (progress_is_shown)
		io_write_all(STDERR_FILENO, span_of("\r\033[K"));
	io_write_all(STDERR_FILENO, lines);
}

void console_progress(const char *line)
{
	struct buffer shown = { 0 };

	if (*line ? level > LEVEL_INFO || !isatty(STDERR_FILENO) : !progress_is_shown)
		return;
	buffer_add_byte(&shown, '\r');
	text_add_printable(&shown, span_of(line));
	buffer_add_string(&shown, "\033[K");
	io_write_all(STDERR_FILENO, buffer_span(&shown));
	buffer_release(&shown);
	progress_is_shown = *line;
}

int console_print(struct span bytes, struct error *err)
{
	console_progress("");
	if (io_write_all(STDOUT_FILENO, bytes) == 0)
		return 0;
	if (errno != EPIPE)
		return error_set(err, "standard output: cannot write: %s", strerror(errno));
	reader_has_gone = true;
	return 0;
}

int console_exit_status(int status)
{
	if (reader_has_gone && status == STATUS_DONE) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
	}
	return status;
}
