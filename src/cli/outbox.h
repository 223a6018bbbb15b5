/* Sending many messages, and saying which have gone if not all have. */
#pragma once

#include "gpuacct/mail/mail.h"

struct letter {
	const char *name; /* of its statement */
	struct intern recipients;
	struct buffer message;
};

struct outbox {
	const char *key;
	bool replaces_where; /* the command has a --where of that key already */
	VECTOR(struct letter) letters;
};

/* Try every one. Returns the exit status. */
int outbox_send(const struct outbox *outbox, const struct mail_options *options);
