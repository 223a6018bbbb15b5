/* A report as a message, and its way to sendmail. */
#pragma once

#include "gpuacct/ledger/report.h"

struct mail_options {
	struct intern recipients;
	const char *subject;  /* NULL: the chief figure and the period */
	const char *from;     /* ADDRESS or NAME <ADDRESS>. NULL: the user at this host */
	const char *reply_to; /* the same, or a list of addresses. NULL: none */
	const char *sendmail; /* NULL: the system's */
	int timeout_s;
};

/* These check what the command line gave, before any work. They fail with usage errors. */
int mail_add_recipients(struct mail_options *options, const char *list, struct error *err);
int mail_check_sender(const char *sender, struct error *err);
int mail_check_reply_to(const char *list, struct error *err);

/* NAME@DOMAIN, or the NAME of a user on this machine. Anything else is a usage error. */
int mail_check_address(struct span address, struct error *err);

/* Add the whole message to `out`. The report must have its trend. */
int mail_compose(const struct report *report, const struct mail_options *options,
		 struct buffer *out, struct error *err);

/* Add a message of mail_compose() to a mailbox file. */
void mail_add_to_mbox(struct buffer *mbox, struct span message);

int mail_send(struct span message, const struct mail_options *options, struct error *err);
