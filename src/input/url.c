#include "gpuacct/input/url.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	LONGEST_ADDRESS = 900
};

static bool has_only(struct span text, bool (*fits)(char byte))
{
	for (size_t i = 0; i < text.len; i++)
		if (!fits(text.ptr[i]))
			return false;
	return true;
}

static bool fits_address(char byte)
{
	return byte > ' ' && byte <= '~' && !strchr("?#\\", byte);
}

static bool fits_name(char byte)
{
	return is_digit(byte) || is_letter(byte) || byte == '-' || byte == '.' || byte == '_';
}

static bool fits_ipv6(char byte)
{
	return fits_name(byte) || byte == ':' || byte == '%';
}

static bool parse_authority(struct span text, struct url *parts)
{
	const char *end = text.ptr + text.len, *at = memrchr(text.ptr, '@', text.len);
	const char *host = at ? at + 1 : text.ptr;
	bool is_ipv6 = host < end && *host == '[';
	const char *after = memchr(host, is_ipv6 ? ']' : ':', (size_t)(end - host));
	struct span port;

	if (is_ipv6 && !(after && has_only(span_between(host + 1, after), fits_ipv6)))
		return false;
	after = after ? after + is_ipv6 : end;
	*parts = (struct url){ .login = span_between(text.ptr, host),
			       .host = span_between(host, after) };
	if (parts->host.len == 0 || parts->host.len > 253 ||
	    !(is_ipv6 || has_only(parts->host, fits_name)))
		return false;
	port = span_between(after, end);
	return port.len == 0 || (span_skip(&port, ":") && span_to_number(port, &parts->port) &&
				 parts->port >= 1 && parts->port <= 65535);
}

bool url_split(struct span text, struct url *url)
{
	const char *slash;
	struct span path;

	while (text.len && text.ptr[text.len - 1] == '/')
		text.len--;
	slash = memchr(text.ptr, '/', text.len);
	path = span_between(slash ? slash : text.ptr + text.len, text.ptr + text.len);
	if (text.len > LONGEST_ADDRESS || !has_only(text, fits_address) ||
	    memchr(path.ptr, '@', path.len) ||
	    !parse_authority(span_between(text.ptr, path.ptr), url))
		return false;
	url->path = path;
	return true;
}

void url_spell(char text[URL_ROOM], const char *scheme, struct url url)
{
	char port[24] = "";

	if (url.port)
		snprintf(port, sizeof(port), ":%d", (int)url.port);
	snprintf(text, URL_ROOM, "%s%.*s%.*s%s%.*s", scheme, (int)url.login.len, url.login.ptr,
		 (int)url.host.len, url.host.ptr, port, (int)url.path.len, url.path.ptr);
}

bool url_is_loopback(const struct url *url)
{
	OWNED char *host = span_copy_lower(url->host);
	struct in_addr number;

	return inet_pton(AF_INET, host, &number) == 1
		       ? ntohl(number.s_addr) >> 24 == 127
		       : strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}
