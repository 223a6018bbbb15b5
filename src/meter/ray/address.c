#include "meter/ray/access.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpuacct/base/io.h"

#define LOCAL_DASHBOARD "http://127.0.0.1:8265"

enum {
	DASHBOARD_PORT = 8265,
	GCS_PORT = 6379,
	CLIENT_PORT = 10001,
	LONGEST_ADDRESS = 900,
};

struct authority {
	struct span login; /* with its @ */
	struct span host;  /* with any brackets */
	int64_t port;	   /* 0 if none */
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

static bool parse_authority(struct span text, struct authority *parts)
{
	const char *end = text.ptr + text.len, *at = memrchr(text.ptr, '@', text.len);
	const char *host = at ? at + 1 : text.ptr;
	bool is_ipv6 = host < end && *host == '[';
	const char *after = memchr(host, is_ipv6 ? ']' : ':', (size_t)(end - host));
	struct span port;

	if (is_ipv6 && !(after && has_only(span_between(host + 1, after), fits_ipv6)))
		return false;
	after = after ? after + is_ipv6 : end;
	*parts = (struct authority){ span_between(text.ptr, host), span_between(host, after), 0 };
	if (parts->host.len == 0 || parts->host.len > 253 ||
	    !(is_ipv6 || has_only(parts->host, fits_name)))
		return false;
	port = span_between(after, end);
	return port.len == 0 || (span_skip(&port, ":") && span_to_number(port, &parts->port) &&
				 parts->port >= 1 && parts->port <= 65535);
}

static bool is_loopback(const char *host)
{
	struct in_addr number;

	if (inet_pton(AF_INET, host, &number) == 1)
		return ntohl(number.s_addr) >> 24 == 127;
	return span_is_any_case(span_of(host), "localhost") || strcmp(host, "[::1]") == 0;
}

static void spell(char *url, size_t size, const char *scheme, struct authority parts,
		  struct span path)
{
	char port[24] = "";

	if (parts.port)
		snprintf(port, sizeof(port), ":%d", (int)parts.port);
	snprintf(url, size, "%s%.*s%.*s%s%.*s", scheme, (int)parts.login.len, parts.login.ptr,
		 (int)parts.host.len, parts.host.ptr, port, (int)path.len, path.ptr);
}

int ray_address_parse(struct ray_address *address, struct span text, bool is_ray_variable,
		      struct error *err)
{
	const char *scheme = "http://", *slash;
	bool is_web, is_client;
	struct authority parts;
	struct span path;

	text = span_trim(text);
	if (span_is(text, "auto") || span_is(text, "local"))
		text = span_of(LOCAL_DASHBOARD);
	if (span_starts(text, "https://"))
		scheme = "https://";
	is_web = span_skip(&text, scheme);
	is_client = !is_web && span_skip(&text, "ray://");
	while (text.len && text.ptr[text.len - 1] == '/')
		text.len--;
	slash = memchr(text.ptr, '/', text.len);
	path = span_between(slash ? slash : text.ptr + text.len, text.ptr + text.len);

	/* The address is not quoted, since it may hold a password. */
	if (text.len > LONGEST_ADDRESS || !has_only(text, fits_address) ||
	    memchr(path.ptr, '@', path.len) ||
	    !parse_authority(span_between(text.ptr, path.ptr), &parts))
		return error_set(err, "not an address of a Ray dashboard; give one like "
				      "http://HOST:8265");

	address->is_guess = !is_web && parts.port != DASHBOARD_PORT &&
			    (is_client || is_ray_variable || parts.port == GCS_PORT ||
			     parts.port == CLIENT_PORT);
	if (address->is_guess || (!is_web && !parts.port))
		parts.port = DASHBOARD_PORT;
	snprintf(address->host, sizeof(address->host), "%.*s", (int)parts.host.len, parts.host.ptr);
	address->is_loopback = is_loopback(address->host);
	spell(address->url, sizeof(address->url), scheme, parts, path);
	parts.login.len = 0;
	spell(address->shown, sizeof(address->shown), scheme, parts, path);
	return 0;
}

int ray_address_find(struct ray_address *address, const char *option, struct error *err)
{
	static const char *const variables[] = { "RAY_API_SERVER_ADDRESS", "RAY_ADDRESS" };

	if (option && ray_address_parse(address, span_of(option), false, err) < 0) {
		error_prefix(err, "--address");
		return error_as_usage(err);
	}
	for (size_t i = 0; !option && i < ARRAY_LEN(variables); i++) {
		const char *value = io_variable(variables[i]);

		if (value)
			return ray_address_parse(address, span_of(value), true, err) < 0
				       ? error_prefix(err, "%s", variables[i])
				       : 0;
	}
	return option ? 0 : ray_address_parse(address, span_of(LOCAL_DASHBOARD), false, err);
}
