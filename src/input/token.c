#include "gpuacct/input/token.h"

#include <errno.h>
#include <fcntl.h>

#include "gpuacct/base/io.h"

enum {
	LONGEST_TOKEN = 16384
};

/* A line break in the token would begin another header. */
int token_take(struct token *token, struct span text, struct error *err)
{
	bool fits;

	text = span_trim(text);
	fits = text.len > 0 && text.len <= LONGEST_TOKEN;
	for (size_t i = 0; fits && i < text.len; i++)
		fits = text.ptr[i] > ' ' && text.ptr[i] <= '~';
	if (!fits)
		return error_set(err, "%s: not a token; it must hold one word, and nothing else",
				 buffer_string(&token->origin));
	buffer_add(&token->text, text);
	return 0;
}

int token_read(struct token *token, struct error *err)
{
	const char *path = buffer_string(&token->origin);
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;
	SCOPED(buffer) text = { 0 };

	if (fd < 0 && errno != EACCES)
		result = error_set(err,
				   "cannot read the token: %s; check the name of its file, which "
				   "is not shown since it may be the token itself",
				   strerror(errno));
	else if (fd < 0 || io_read_all(fd, LONGEST_TOKEN, &text) < 0)
		result = error_set(err, "%s: cannot read the token: %s", path, strerror(errno));
	else
		result = token_take(token, buffer_span(&text), err);
	io_close(&fd);
	return result;
}

void token_release(struct token *token)
{
	buffer_release(&token->text);
	buffer_release(&token->origin);
}
