#include <fcntl.h>
#include <unistd.h>

#include "cli/completion.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/secrets.h"
#include "cli/settings.h"
#include "gpuacct/base/cleanup.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/version.h"

static command_list commands = {
	&report_command, &recent_command, &check_command,  &archive_command,
	&meter_command,	 &ray_command,	  &record_command, NULL,
};

static const char *command_name_at(size_t index)
{
	return commands[index + 1] ? commands[index + 1]->name : NULL;
}

/* A mistyped command would otherwise be refused as a period. */
static int check_for_typo(const struct command *command, const char *operand, struct error *err)
{
	const char *meant = operand && command->operand_choices
				    ? choice_nearest(command_name_at, span_of(operand))
				    : NULL;

	if (meant && !choice_nearest(command->operand_choices, span_of(operand)))
		return error_usage(err, "\"%.80s\" is not a period; did you mean gpuacct %s?",
				   operand, meant);
	return 0;
}

static void give_up_for_memory(void)
{
	cleanup_now();
	io_write_all(STDERR_FILENO, span_of("gpuacct: out of memory; ask for a shorter period, or "
					    "read fewer files at once\n"));
	_exit(STATUS_FAILED);
}

static void prepare_process(void)
{
	/* A file opened in a closed stream's place would get its output. These fail when used. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
			_exit(STATUS_FAILED);
	memory_on_exhaustion(give_up_for_memory);
}

/* A command that wraps a program sets its own, so that the program inherits the caller's. */
static void prepare_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	cleanup_on_signals();
}

static const struct command *find_command(char **word)
{
	for (size_t i = 1; word && commands[i]; i++)
		if (strcmp(*word, commands[i]->name) == 0)
			return commands[i];
	return commands[0];
}

static void add_version(struct buffer *out)
{
	buffer_add_string(out, "gpuacct " GPUACCT_VERSION);
	if (*GPUACCT_COMMIT)
		buffer_printf(out, " (%s)", GPUACCT_COMMIT);
	buffer_add_byte(out, '\n');
#ifdef GPUACCT_PORTABLE
	buffer_add_string(out,
			  "Includes libcsv (LGPL 2.1 or later), jansson (MIT) and zlib; see the "
			  "NOTICE that came with it.\n");
#endif
}

static int print_about(const struct settings *settings, const struct command *command)
{
	SCOPED(buffer) text = { 0 };
	struct error err;

	if (settings->help)
		help_write(commands, command, &text);
	else if (settings->completion)
		completion_write(commands, settings->completion, &text);
	else
		add_version(&text);
	return console_print(buffer_span(&text), &err) < 0 ? console_fail(&err) : STATUS_DONE;
}

static bool names_a_program(char **arguments)
{
	if (options_first_operand(commands, arguments))
		return true;
	for (; *arguments; arguments++)
		if (strcmp(*arguments, "--") == 0)
			return arguments[1] != NULL;
	return false;
}

int main(int argc, char **argv)
{
	struct operands operands = { 0 };
	SCOPED(settings) settings = settings_default(argv);
	char **first = options_first_operand(commands, argv);
	const struct command *command = find_command(first);
	struct error err;
	int status;

	(void)argc;
	prepare_process();
	secrets_note_inherited(argv);
	if (!command->wraps_program)
		prepare_signals();

	if (options_parse(commands, command, argv, &settings, &operands, &err) < 0) {
		status = command->refuse ? command->refuse(&err) : console_fail(&err);
		if (command->wraps_program && names_a_program(first))
			status = STATUS_WRAPPER_FAILED;
	} else if (settings.help || settings.version || settings.completion) {
		status = print_about(&settings, command);
	} else if (check_for_typo(command, operands.items[0], &err) < 0) {
		status = console_fail(&err);
	} else {
		console_set_level(settings.log_level);
		status = config_apply(commands[0], command, &settings, &err) < 0
				 ? console_fail(&err)
				 : command->run(&settings, operands.items, operands.count);
	}
	config_release(&settings.config);
	free(operands.items);
	return console_exit_status(status);
}
