#include "meter/ray/access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "gpuacct/base/io.h"

enum {
	LONGEST_TOKEN = 16384
};

/* A line break in the token would begin another header. */
static int take_token(struct ray_token *token, struct span text, struct error *err)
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

static int read_token(struct ray_token *token, struct error *err)
{
	const char *path = buffer_string(&token->origin);
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;
	struct buffer text = { 0 };

	if (fd < 0 || io_read_all(fd, LONGEST_TOKEN, &text) < 0)
		result = error_set(err, "%s: cannot read the token: %s", path, strerror(errno));
	else
		result = take_token(token, buffer_span(&text), err);
	io_close(&fd);
	buffer_release(&text);
	return result;
}

static const char *filled_variable(const char *name)
{
	const char *value = getenv(name);

	return value && span_trim(span_of(value)).len ? value : NULL;
}

int ray_token_find(struct ray_token *token, const char *file, const struct ray_address *address,
		   struct error *err)
{
	const char *value = filled_variable("RAY_AUTH_TOKEN"), *home = filled_variable("HOME");
	struct stat status;

	if (!file && value) {
		buffer_add_string(&token->origin, "RAY_AUTH_TOKEN");
		return take_token(token, span_of(value), err);
	}
	file = file ? file : filled_variable("RAY_AUTH_TOKEN_PATH");
	if (file) {
		buffer_add_string(&token->origin, file);
		return read_token(token, err);
	}
	/* The default token file yields to a password, which needs the same header. */
	if (!home || strcmp(address->url, address->shown) != 0)
		return 0;
	buffer_printf(&token->origin, "%s/.ray/auth_token", home);
	if (stat(buffer_string(&token->origin), &status) < 0 || status.st_size == 0)
		return 0;
	return read_token(token, err);
}

void ray_token_release(struct ray_token *token)
{
	buffer_release(&token->text);
	buffer_release(&token->origin);
}
