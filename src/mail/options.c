/* What the command line may put in a header, or among sendmail's arguments. */
#include "gpuacct/base/text.h"
#include "gpuacct/mail/mail.h"
#include "mail/mailbox.h"

enum {
	LONGEST_ADDRESS = 254 /* RFC 5321 */
};

static int check_one_line(const char *text, struct error *err)
{
	if (text_has_control(span_of(text)))
		return error_usage(err,
				   "the address \"%.*s\" has a line break or another control "
				   "character; take it out",
				   SPAN_SHOWN(span_of(text)));
	return 0;
}

static bool is_word(struct span word)
{
	for (size_t i = 0; i < word.len; i++)
		if (word.ptr[i] <= ' ' || word.ptr[i] > '~' ||
		    strchr("()<>[]:;@\\,\"", word.ptr[i]))
			return false;
	return word.len > 0;
}

int mail_check_address(struct span address, struct error *err)
{
	struct span domain = address, name;

	/* sendmail would take these for an option, a command and a file. */
	if (address.len && strchr("-|/", *address.ptr))
		return error_usage(err, "the address \"%.*s\" begins with \"%c\", which none may",
				   SPAN_SHOWN(address), *address.ptr);
	span_split(&domain, '@', &name);
	if (!is_word(name) || (domain.ptr && !is_word(domain)) || address.len > LONGEST_ADDRESS)
		return error_usage(err,
				   "\"%.*s\" is not a mail address; write it as name@example.org, "
				   "in ASCII and with nothing around it",
				   SPAN_SHOWN(address));
	return 0;
}

int mail_add_recipients(struct mail_options *options, const char *list, struct error *err)
{
	struct span rest = span_of(list), address;

	if (check_one_line(list, err) < 0)
		return -1;
	while (span_split(&rest, ',', &address)) {
		address = span_trim(address);
		if (mail_check_address(address, err) < 0)
			return error_advise(err, "put commas between addresses");
		intern_add(&options->recipients, address);
	}
	return 0;
}

int mail_check_sender(const char *sender, struct error *err)
{
	struct mailbox mailbox = mailbox_of(sender);

	if (check_one_line(sender, err) < 0)
		return -1;
	if (span_contains(mailbox.name, "<"))
		return error_usage(err, "\"%.*s\" has two addresses; give one",
				   SPAN_SHOWN(span_of(sender)));
	if (mail_check_address(mailbox.address, err) < 0)
		return error_advise(err, "with a name, it is 'Name <name@example.org>'");
	return 0;
}

int mail_check_reply_to(const char *list, struct error *err)
{
	struct mail_options checked = { 0 };
	int result = strchr(list, '<') ? mail_check_sender(list, err)
				       : mail_add_recipients(&checked, list, err);

	intern_release(&checked.recipients);
	return result;
}
