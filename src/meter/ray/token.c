#include "meter/ray/access.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *filled_variable(const char *name)
{
	const char *value = getenv(name);

	return value && span_trim(span_of(value)).len ? value : NULL;
}

int ray_token_find(struct token *token, const char *file, const struct ray_address *address,
		   struct error *err)
{
	const char *value = filled_variable("RAY_AUTH_TOKEN"), *home = filled_variable("HOME");
	struct stat status;

	if (!file && value) {
		buffer_add_string(&token->origin, "RAY_AUTH_TOKEN");
		return token_take(token, span_of(value), err);
	}
	file = file ? file : filled_variable("RAY_AUTH_TOKEN_PATH");
	if (file) {
		buffer_add_string(&token->origin, file);
		return token_read(token, err);
	}
	/* The default token file yields to a password, which needs the same header. */
	if (!home || strcmp(address->url, address->shown) != 0)
		return 0;
	token->is_default = true;
	buffer_printf(&token->origin, "%s/.ray/auth_token", home);
	if (stat(buffer_string(&token->origin), &status) < 0 || status.st_size == 0)
		return 0;
	return token_read(token, err);
}
