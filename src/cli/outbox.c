#include "cli/outbox.h"

#include <stdatomic.h>

#include "cli/console.h"
#include "gpuacct/base/cleanup.h"
#include "gpuacct/dump/dump.h"

enum letter_state {
	LETTER_UNSENT,
	LETTER_IN_DOUBT, /* sendmail has it, and has not answered yet */
	LETTER_SENT,
};

/* A signal handler reads this, so all its text and room are made beforehand. */
static struct {
	const char *key;
	bool replaces_where; /* the command has a --where of that key already */
	size_t count;
	struct {
		struct buffer name; /* as --where takes it, inside single quotes */
		atomic_int state;
	} * letters;
	bool needs_quotes;
	struct buffer text;
} progress;

static void progress_start(const struct delivery *batch)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:./_-";
	const struct plan *plan = &batch->request->settings->plan;
	size_t room = 1000;

	progress.key = plan_each_name(plan);
	progress.replaces_where = plan->each_values.count > 0;
	progress.count = batch->statements.count;
	progress.letters = memory_zeroed(progress.count, sizeof(*progress.letters));
	for (size_t i = 0; i < progress.count; i++) {
		struct buffer *encoded = &progress.letters[i].name;
		struct span name = span_of(batch->statements.items[i].name);

		dump_encode(encoded, name, span_trim(name).len < name.len ? ",' " : ",'");
		progress.needs_quotes |= strspn(buffer_string(encoded), plain) < encoded->len;
		room += 2 * (encoded->len + 2);
	}
	buffer_reserve(&progress.text, room);
}

static void progress_release(void)
{
	for (size_t i = 0; i < progress.count; i++)
		buffer_release(&progress.letters[i].name);
	free(progress.letters);
	buffer_release(&progress.text);
}

static void add(const char *text)
{
	buffer_add_string(&progress.text, text);
}

static void add_names(unsigned states, const char *before, const char *separator)
{
	for (size_t i = 0; i < progress.count; i++) {
		if (!(states & BIT(progress.letters[i].state)))
			continue;
		add(before);
		add(progress.letters[i].name.data);
		before = separator;
	}
}

static void add_progress(bool is_interrupted)
{
	const char *quote = progress.needs_quotes ? "'" : "";
	size_t sent = 0;

	for (size_t i = 0; i < progress.count; i++)
		sent += progress.letters[i].state == LETTER_SENT;
	add(is_interrupted ? "gpuacct: interrupted: " : "gpuacct: ");
	buffer_add_number(&progress.text, sent, 1);
	add(" of ");
	buffer_add_number(&progress.text, progress.count, 1);
	add(" statements were sent");
	if (is_interrupted)
		add_names(BIT(LETTER_SENT), ": ", ", ");
	add_names(BIT(LETTER_IN_DOUBT),
		  "; sendmail was stopped, but may already have sent: ", ", ");
	if (sent < progress.count) {
		add("; to send just the rest, repeat the command");
		add(progress.replaces_where ? ", in place of its own list, with --where "
					    : " with --where ");
		add(quote);
		add(progress.key);
		add_names(~BIT(LETTER_SENT), "=", ",");
		add(quote);
	}
	add("\n");
}

static void say_interrupted(void)
{
	add_progress(true);
	console_say_raw(buffer_span(&progress.text));
}

int outbox_send(const struct delivery *batch)
{
	struct mail_options own = batch->request->settings->mail;
	SCOPED(buffer) line = { 0 };
	SCOPED(intern) causes = { 0 };
	struct error err;
	bool has_failed;

	progress_start(batch);
	cleanup_set_last_words(say_interrupted);
	for (size_t i = 0; i < progress.count; i++) {
		const struct statement *statement = &batch->statements.items[i];

		buffer_reset(&line);
		buffer_printf(&line, "sending statement %zu of %zu", i + 1, progress.count);
		console_progress(buffer_string(&line));
		own.recipients = statement->recipients;
		progress.letters[i].state = LETTER_IN_DOUBT;
		has_failed = mail_send(buffer_span(&statement->message), &own, &err) < 0;
		progress.letters[i].state = has_failed ? LETTER_UNSENT : LETTER_SENT;
		/* A relay that is down would say the same for each. */
		if (has_failed && !intern_has(&causes, err.text)) {
			intern_add_string(&causes, err.text);
			error_prefix(&err, "%s %.80s", progress.key, statement->name);
			console_fail(&err);
		}
	}
	console_progress("");
	cleanup_set_last_words(NULL);
	has_failed = causes.count > 0;
	if (has_failed) {
		add_progress(false);
		console_say(buffer_span(&progress.text));
	}
	progress_release();
	return has_failed ? STATUS_FAILED : STATUS_DONE;
}
