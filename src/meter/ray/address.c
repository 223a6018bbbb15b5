#include "meter/ray/access.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpuacct/base/io.h"

#define LOCAL_DASHBOARD "http://127.0.0.1:8265"

enum {
	DASHBOARD_PORT = 8265,
	GCS_PORT = 6379,
	CLIENT_PORT = 10001,
};

int ray_address_parse(struct ray_address *address, struct span text, bool is_ray_variable,
		      struct error *err)
{
	const char *scheme = "http://";
	bool is_web, is_client;
	struct url parts;

	text = span_trim(text);
	if (span_is(text, "auto") || span_is(text, "local"))
		text = span_of(LOCAL_DASHBOARD);
	if (span_starts(text, "https://"))
		scheme = "https://";
	is_web = span_skip(&text, scheme);
	is_client = !is_web && span_skip(&text, "ray://");
	if (!url_split(text, &parts))
		return error_set(err, "not an address of a Ray dashboard; give one like "
				      "http://HOST:8265");

	address->is_guess = !is_web && parts.port != DASHBOARD_PORT &&
			    (is_client || is_ray_variable || parts.port == GCS_PORT ||
			     parts.port == CLIENT_PORT);
	if (address->is_guess || (!is_web && !parts.port))
		parts.port = DASHBOARD_PORT;
	snprintf(address->host, sizeof(address->host), "%.*s", (int)parts.host.len, parts.host.ptr);
	address->is_loopback = url_is_loopback(&parts);
	url_spell(address->url, scheme, parts);
	parts.login.len = 0;
	url_spell(address->shown, scheme, parts);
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
