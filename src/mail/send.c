/* Handing a message to sendmail, in the one way that Postfix, Exim and msmtp all take alike. */
#include "gpuacct/base/child.h"
#include "gpuacct/base/io.h"
#include "gpuacct/mail/mail.h"
#include "mail/mailbox.h"

/* The caller frees the result. */
static char *find_sendmail(const char *chosen)
{
	char *path = NULL;

	if (chosen && strchr(chosen, '/'))
		return memory_copy_string(chosen);
	/* Cron's PATH has neither of sendmail's usual folders. */
	if (!chosen)
		path = io_find_program("sendmail", "/usr/sbin:/usr/lib");
	return path ? path : io_find_program(chosen ? chosen : "sendmail", getenv("PATH"));
}

/* Recipients are arguments, since programs disagree on what -t does. The caller frees the array. */
static const char **arguments(const char *program, const char *sender,
			      const struct mail_options *options)
{
	VECTOR(const char *) argv = { 0 };

	*VECTOR_PUSH(&argv) = program;
	*VECTOR_PUSH(&argv) = "-i";
	if (sender) {
		*VECTOR_PUSH(&argv) = "-f";
		*VECTOR_PUSH(&argv) = sender;
	}
	*VECTOR_PUSH(&argv) = "--";
	for (uint32_t id = 1; id <= options->recipients.count; id++)
		*VECTOR_PUSH(&argv) = intern_string(&options->recipients, id);
	*VECTOR_PUSH(&argv) = NULL;
	return argv.items;
}

static int feed(const char *const *argv, struct span message, int timeout_s, struct error *err)
{
	struct child_plan plan = {
		.argv = argv, .input = CHILD_PIPE, .output = CHILD_NOTHING, .timeout_s = timeout_s
	};
	struct child child;
	int result = 0;

	if (child_start(&child, &plan, err) < 0)
		result = error_advise(err, "name the right program with --sendmail");
	else if (child_write(&child, message, err) < 0 || child_finish(&child, err) < 0)
		result = -1;
	child_release(&child);
	return result;
}

int mail_send(struct span message, const struct mail_options *options, struct error *err)
{
	char *program = find_sendmail(options->sendmail), *sender;
	const char **argv;
	int result;

	if (!program && options->sendmail)
		return error_set(err, "%s is not in PATH; give --sendmail the whole path",
				 options->sendmail);
	if (!program)
		return error_set(err,
				 "there is no sendmail in /usr/sbin, /usr/lib or PATH; install "
				 "Postfix, Exim or msmtp, or name it with --sendmail");
	sender = options->from ? span_copy(mailbox_of(options->from).address) : NULL;
	argv = arguments(program, sender, options);
	result = feed(argv, message, options->timeout_s, err);
	free(argv);
	free(sender);
	free(program);
	return result;
}
