/*
 * Keeping the passwords of addresses out of messages. A slip can bring one anywhere, so they are
 * noted as they come in and taken out where text leaves. Note them before any thread starts.
 */
#pragma once

#include "gpuacct/base/buffer.h"

#define SECRET_MASK "[hidden]"

/* Note the login or the query of an address in any text, even if its scheme is missing. */
void secrets_note(const char *text);

/* Note them in the arguments, and in the variables for proxies, which libcurl quotes. */
void secrets_note_inherited(char *const *arguments);

/* Add `text` with `mask` for each secret, also for one that was cut short. */
void secrets_add_hidden(struct buffer *out, const char *text, const char *mask);
