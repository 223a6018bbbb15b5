/* A bearer token for HTTP. No message ever quotes it. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/error.h"

/* All zero is none. */
struct token {
	struct buffer text;
	struct buffer origin; /* a file or a variable, for messages */
	bool is_default;      /* nobody named it, so it may be another server's */
};

/* Set `origin` first. For token_read() it is the file. */
int token_take(struct token *token, struct span text, struct error *err);
int token_read(struct token *token, struct error *err);

void token_release(struct token *token);
