/* An address with the name that may stand before it. */
#pragma once

#include "gpuacct/base/span.h"

struct mailbox {
	struct span name, address;
};

/* Take apart NAME <ADDRESS>, "NAME" <ADDRESS> or ADDRESS. Nothing is checked. */
static inline struct mailbox mailbox_of(const char *text)
{
	const char *bracket = strrchr(text, '<');
	struct span address = span_trim(span_of(bracket ? bracket + 1 : text)), name;

	if (!bracket || !span_skip_end(&address, ">"))
		return (struct mailbox){ span_of(""), span_of(text) };
	name = span_trim(span_between(text, bracket));
	if (name.len > 1 && name.ptr[0] == '"' && span_skip_end(&name, "\""))
		span_skip(&name, "\"");
	return (struct mailbox){ name, address };
}
