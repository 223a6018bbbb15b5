#include "gpuacct/slurm/commands.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"

#define USUAL_FOLDERS                                                                              \
	"/usr/bin:/usr/local/bin:/opt/slurm/bin:/opt/slurm/current/bin:/usr/local/slurm/bin:"      \
	"/cm/shared/apps/slurm/current/bin:/cm/local/apps/slurm/current/bin"

#define LONGEST_VERSION 256
#define LARGEST_REPLY ((size_t)1 << 30)

static void push_word(struct words *words, char *word)
{
	*VECTOR_PUSH(&words->list) = word;
	*VECTOR_PUSH(&words->list) = NULL;
	words->list.count--;
}

void words_add(struct words *words, const char *format, ...)
{
	struct buffer word = { 0 };
	va_list values;

	va_start(values, format);
	buffer_vprintf(&word, format, values);
	va_end(values);
	push_word(words, buffer_detach(&word));
}

void words_add_all(struct words *words, const char *text)
{
	struct span rest = span_of(text), word;

	while (span_split(&rest, ' ', &word))
		push_word(words, span_copy(word));
}

struct words words_of(const char *text)
{
	struct words words = { 0 };

	words_add_all(&words, text);
	return words;
}

void words_add_list(struct words *words, const char *prefix, const struct intern *names)
{
	SCOPED(buffer) list = { 0 };

	for (uint32_t id = 1; id <= names->count; id++)
		buffer_join(&list, ",", intern_string(names, id));
	words_add(words, "%s%s", prefix, buffer_string(&list));
}

/* Slurm takes no time before 12 January 1970. */
void words_add_window(struct words *words, const char *since, const char *until,
		      struct window window)
{
	char text[100];

	snprintf(text, sizeof(text), "%suts%" PRId64 " %suts%" PRId64, since,
		 GREATER(window.since, 1000000), until, GREATER(window.until, 1000000));
	words_add_all(words, text);
}

void words_release(struct words *words)
{
	VECTOR_EACH(word, &words->list)
		free(*word);
	free(words->list.items);
	*words = (struct words){ 0 };
}

/* These variables would narrow or reshape Slurm's answers in silence. */
static bool is_hidden_from_slurm(const char *variable)
{
	static const char *const prefixes[] = {
		"SACCT_",	   "SACCTMGR_",		 "SINFO_",
		"SQUEUE_",	   "SREPORT_",		 "SCONTROL_",
		"SLURM_CLUSTERS=", "SLURM_TIME_FORMAT=", "SLURM_BITSTR_LEN=",
		"SLURM_JSON=",	   "SLURM_YAML=",	 "SLURM_DEBUG_FLAGS="
	};

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (span_starts(span_of(variable), prefixes[i]))
			return true;
	return false;
}

static const char *folder_named(void)
{
	return io_variable("GPUACCT_SLURM_BIN");
}

/* Where PATH has sacct, another Slurm in the usual places must not supply the rest. */
static void prepare(struct slurm *slurm)
{
	static char epoch_times[] = "SLURM_TIME_FORMAT=%s", whole_ranges[] = "SLURM_BITSTR_LEN=0";
	const char *path = getenv("PATH");
	OWNED char *sacct = io_find_program("sacct", path);

	if (folder_named())
		buffer_add_string(&slurm->folders, folder_named());
	else
		buffer_printf(&slurm->folders, "%s:%s", path ? path : "",
			      sacct ? "" : USUAL_FOLDERS);

	for (char **variable = environ; variable && *variable; variable++)
		if (!is_hidden_from_slurm(*variable))
			*VECTOR_PUSH(&slurm->env) = *variable;
	*VECTOR_PUSH(&slurm->env) = epoch_times;
	*VECTOR_PUSH(&slurm->env) = whole_ranges;
	*VECTOR_PUSH(&slurm->env) = NULL;
}

bool slurm_is_installed(struct slurm *slurm)
{
	OWNED char *path = NULL;

	if (slurm->env.count == 0)
		prepare(slurm);
	path = io_find_program("sacct", buffer_string(&slurm->folders));
	return path != NULL;
}

int slurm_start(struct slurm *slurm, const struct words *command, struct child *child,
		struct error *err)
{
	const char *name = command->list.items[0], **argv;
	OWNED char *path = NULL;
	int result;

	*child = (struct child){ .input = -1, .output = -1, .errors = -1 };
	if (slurm->env.count == 0)
		prepare(slurm);
	path = io_find_program(name, buffer_string(&slurm->folders));
	if (!path && folder_named())
		return error_set(err,
				 "%s was not found in %s; set GPUACCT_SLURM_BIN to the folder of "
				 "Slurm's commands",
				 name, folder_named());
	if (!path)
		return error_set(
			err,
			"%s was not found in PATH or the usual places; set GPUACCT_SLURM_BIN "
			"to the folder of Slurm's commands",
			name);

	argv = memory_zeroed(command->list.count + 1, sizeof(*argv));
	for (size_t i = 0; i < command->list.count; i++)
		argv[i] = i ? command->list.items[i] : path;
	result = child_start(child,
			     &(struct child_plan){ argv, slurm->env.items, CHILD_NOTHING,
						   CHILD_PIPE, slurm->timeout_s },
			     err);
	free(argv);
	return result;
}

static bool has_error(struct span messages)
{
	OWNED char *text = span_copy_lower(messages);

	return strstr(text, "error:") || strstr(text, "fatal:");
}

/*
 * Every command complains of slurm.conf as it starts, even when it is asked only for its version.
 */
static void learn_complaints(struct slurm *slurm, const char *name)
{
	SCOPED(words) command = { 0 };
	SCOPED(buffer) version = { 0 };
	struct error unused;
	struct child child;
	struct span rest, line;

	if (intern_has(&slurm->versions_asked, name))
		return;
	intern_add_string(&slurm->versions_asked, name);
	words_add(&command, "%s", name);
	words_add(&command, "-V");
	if (slurm_start(slurm, &command, &child, &unused) == 0 &&
	    child_read_all(&child, LONGEST_VERSION, &version, &unused) == 0 &&
	    child_finish(&child, &unused) == 0 && span_starts(buffer_span(&version), "slurm"))
		for (rest = buffer_span(&child.messages); span_split(&rest, '\n', &line);)
			intern_add(&slurm->complaints, line);
	child_release(&child);
}

static void drop_complaints(struct slurm *slurm, struct child *child)
{
	struct buffer others = { 0 };
	struct span rest, line;

	learn_complaints(slurm, child->name);
	for (rest = buffer_span(&child->messages); span_split(&rest, '\n', &line);) {
		if (!intern_find(&slurm->complaints, line)) {
			buffer_add(&others, line);
			buffer_add_byte(&others, '\n');
		}
	}
	buffer_release(&child->messages);
	child->messages = others;
}

/* Before 23.11.4 a failed query could end with status 0, and some errors still do. */
int slurm_finish(struct slurm *slurm, struct child *child, struct error *err)
{
	if (child_finish(child, err) < 0)
		return -1;
	if (child->messages.len >= CHILD_MESSAGE_LIMIT)
		return child_error(child, "printed too many messages to be trusted", err);
	if (has_error(buffer_span(&child->messages)))
		drop_complaints(slurm, child);
	return has_error(buffer_span(&child->messages))
		       ? child_error(child, "reported an error", err)
		       : 0;
}

/* The caller frees it. */
static char *as_one_line(const struct words *command)
{
	struct buffer line = { 0 };

	VECTOR_EACH(word, &command->list)
		buffer_join(&line, "\n", *word);
	return buffer_detach(&line);
}

void slurm_ask_ahead(struct slurm *slurm, struct words command)
{
	struct call_ahead call;
	struct error unused; /* slurm_ask() will meet it again */

	if (slurm_start(slurm, &command, &call.child, &unused) == 0) {
		call.command = as_one_line(&command);
		*VECTOR_PUSH(&slurm->ahead) = call;
	} else {
		child_release(&call.child);
	}
	words_release(&command);
}

static bool claim(struct slurm *slurm, const struct words *command, struct child *child)
{
	OWNED char *line = as_one_line(command);
	size_t at = 0;
	bool is_running;

	while (at < slurm->ahead.count && strcmp(slurm->ahead.items[at].command, line) != 0)
		at++;
	is_running = at < slurm->ahead.count;
	if (is_running) {
		*child = slurm->ahead.items[at].child;
		child_restart_clock(child); /* it may have been waiting for us to read */
		free(slurm->ahead.items[at].command);
		slurm->ahead.items[at] = slurm->ahead.items[--slurm->ahead.count];
	}
	return is_running;
}

int slurm_ask(struct slurm *slurm, struct words command, struct buffer *reply, struct error *err)
{
	struct child child;
	int result = claim(slurm, &command, &child) ? 0 : slurm_start(slurm, &command, &child, err);

	buffer_reset(reply);
	if (result == 0)
		result = child_read_all(&child, LARGEST_REPLY, reply, err);
	if (result == 0)
		result = slurm_finish(slurm, &child, err);
	if (result < 0)
		log_debug("%s", err->text);
	child_release(&child);
	words_release(&command);
	return result;
}

int slurm_ask_table(struct slurm *slurm, struct words command, const char *heading,
		    reply_taker *take, void *context, struct error *err)
{
	SCOPED(buffer) text = { 0 };
	struct reply reply;
	int result = slurm_ask(slurm, command, &text, err);

	if (result == 0)
		result = reply_open(&reply, buffer_span(&text), heading, err);
	while (result == 0 && (result = reply_next(&reply, err)) > 0)
		result = take(context, &reply, err);
	return result;
}

void slurm_release(struct slurm *slurm)
{
	VECTOR_EACH(call, &slurm->ahead) {
		child_release(&call->child);
		free(call->command);
	}
	free(slurm->ahead.items);
	free(slurm->env.items);
	buffer_release(&slurm->folders);
	buffer_release(&slurm->config);
	buffer_release(&slurm->associations);
	intern_release(&slurm->versions_asked);
	intern_release(&slurm->complaints);
	intern_release(&slurm->coordinated);
	*slurm = (struct slurm){ 0 };
}
