#include "cli/console.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/secrets.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"
#include "gpuacct/base/text.h"

static enum log_level level = LEVEL_INFO;
static atomic_bool progress_is_shown;
static bool reader_has_gone;

/* A sampler's thread gives notices while the main one shows progress. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void show(struct span text, bool is_progress)
{
	pthread_mutex_lock(&lock);
	if (is_progress)
		io_write_all(STDERR_FILENO, text);
	else
		console_say_raw(text);
	progress_is_shown = is_progress;
	pthread_mutex_unlock(&lock);
}

void console_say(struct span lines)
{
	show(lines, false);
}

/* One write for the whole line, so that other programs cannot cut into it. */
static void say(const char *kind, const char *text)
{
	SCOPED(buffer) line = { 0 }, harmless = { 0 };

	secrets_add_hidden(&harmless, text, SECRET_MASK);
	buffer_printf(&line, "gpuacct: %s", kind);
	text_add_printable(&line, buffer_span(&harmless));
	buffer_add_byte(&line, '\n');
	console_say(buffer_span(&line));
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
	SCOPED(buffer) text = { 0 };

	for (enum warning_code code = 0; code < WARNING_COUNT && level <= LEVEL_WARNING; code++) {
		if (!(codes & warnings_met(warnings) & BIT(code)))
			continue;
		buffer_reset(&text);
		buffer_printf(&text, "%s: ", warning_code_at(code));
		warnings_describe(warnings, code, &text);
		say("warning: ", buffer_string(&text));
	}
}

void console_notice(const char *note)
{
	if (level <= LEVEL_WARNING)
		say("", note);
}

void console_say_raw(struct span lines)
{
	if (progress_is_shown)
		io_write_all(STDERR_FILENO, span_of("\r\033[K"));
	io_write_all(STDERR_FILENO, lines);
}

void console_progress(const char *line)
{
	SCOPED(buffer) shown = { 0 };

	if (!*line && progress_is_shown)
		console_say(span_of(""));
	if (!*line || level > LEVEL_INFO || !isatty(STDERR_FILENO))
		return;
	buffer_add_byte(&shown, '\r');
	text_add_printable(&shown, span_of(line));
	buffer_add_string(&shown, "\033[K");
	show(buffer_span(&shown), true);
}

int console_print(struct span bytes, struct error *err)
{
	console_progress("");
	if (io_write_all(STDOUT_FILENO, bytes) == 0)
		return 0;
	if (errno != EPIPE)
		return error_cannot_write(err, "standard output");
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
