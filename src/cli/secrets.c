#include "cli/secrets.h"

#include <unistd.h>

#include "gpuacct/base/map.h"

enum {
	TELLING_LENGTH = 20 /* no message shares so much with a secret by chance */
};

/* How much of each one's start gives something away. */
static MAP(size_t) secrets;

static void keep(const char *from, const char *to)
{
	const struct span secret = span_between(from, to);
	size_t telling = LESSER(secret.len, TELLING_LENGTH);

	/* A user's name may be any word, but not with a colon and the first of a password. */
	for (size_t i = 0; i + 2 < telling; i++)
		if (from[i] == ':' && from[i + 1] != '/')
			telling = i + 2;
	*MAP_ADD(&secrets, secret, NULL) = telling;
}

void secrets_note(const char *text)
{
	const char *slashes = strstr(text, "://"), *at = strrchr(text, '@');
	const char *from = strchr(text, ':');

	if (slashes && strchr(slashes, '?'))
		keep(strchr(slashes, '?'), strchr(slashes, '\0'));
	if (slashes && at && slashes < at) {
		keep(slashes + strlen("://"), at + 1);
	} else if (from && at && from < at && from[1] != ' ') {
		/* The colon of USER:PASSWORD@ tells it from an address for mail. */
		while (from > text && !strchr(" =", from[-1]))
			from--;
		keep(from, at + 1);
	}
}

void secrets_note_inherited(char *const *arguments)
{
	for (; *arguments; arguments++)
		secrets_note(*arguments);
	for (char **variable = environ; *variable; variable++)
		if (strcasestr(*variable, "_proxy="))
			secrets_note(*variable);
}

static size_t secret_length_at(const char *text)
{
	size_t longest = 0;

	VECTOR_EACH(telling, &secrets) {
		const struct span secret = MAP_KEY(&secrets, telling);
		size_t same = 0;

		while (same < secret.len && text[same] == secret.ptr[same])
			same++;
		if (same >= *telling)
			longest = GREATER(longest, same);
	}
	return longest;
}

void secrets_add_hidden(struct buffer *out, const char *text, const char *mask)
{
	while (*text) {
		const size_t hidden = secret_length_at(text);

		buffer_add(out, hidden ? span_of(mask) : (struct span){ text, 1 });
		text += GREATER(hidden, 1);
	}
}
