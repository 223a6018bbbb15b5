#include "busy/server.h"

#include "gpuacct/base/log.h"
#include "gpuacct/input/json_scan.h"

static int prepare(struct busy_server *server, const struct busy_options *options,
		   struct error *err)
{
	struct span text = span_trim(span_of(options->from));
	const char *scheme = span_starts(text, "https://") ? "https://" : "http://";
	struct http_options http = { .ca_file = options->ca_file,
				     .if_not_http = "name Prometheus's port, often 9090",
				     .if_no_server = "check the address, and that it is up" };
	struct url url;

	if (!span_skip(&text, scheme) || !url_split(text, &url))
		return error_usage(err, "--busy-from: not an address of Prometheus; give one like "
					"http://HOST:9090");
	url_spell(server->url, scheme, url);
	/* Some releases of libcurl let .netrc beat a password in the address. */
	http.reads_netrc = !options->token_file && !span_contains(url.login, ":");
	url.login.len = 0;
	url_spell(server->shown, scheme, url);
	if (options->token_file) {
		buffer_add_string(&server->token.origin, options->token_file);
		if (token_read(&server->token, err) < 0)
			return -1;
	}
	http.avoids_proxy = url_is_loopback(&url);
	server->timeout_ms = (int64_t)options->timeout_s * 1000;
	server->http = http_open(&http, err);
	if (server->http && options->token_file)
		http_set_token(server->http, buffer_string(&server->token.text));
	return server->http ? 0 : -1;
}

struct busy_server *server_open(const struct busy_options *options, struct error *err)
{
	struct busy_server *server = memory_zeroed(1, sizeof(*server));

	if (prepare(server, options, err) == 0)
		return server;
	server_close(server);
	return NULL;
}

static const struct http_wording wording = {
	.token_owner = "server",
	.refusal = "it refuses",
	.if_no_token =
		"give --token-file, or put the right login and password for this host in ~/.netrc",
	.if_no_page = "give the address that /api/v1/query follows",
};

static int explain_status(const struct busy_server *server, int status, const struct buffer *body,
			  struct error *err)
{
	struct span message;
	json_t *reply;

	if (status == 401 && span_starts(buffer_span(body), "no org id"))
		return error_set(err,
				 "it wants a tenant (HTTP 401); give the address of a proxy that "
				 "adds X-Scope-OrgID, as gpuacct-busy(7) shows");
	if (http_explain_status(status, &server->token, &wording, err) < 0)
		return -1;
	reply = json_loadb(buffer_string(body), body->len, 0, NULL);
	message = http_quotable(server->http, json_span(json_object_get(reply, "error")));
	error_set(err, "HTTP %d%s%.*s; see its log", status, message.len ? ": " : "",
		  (int)LESSER(message.len, 300), message.len ? message.ptr : "");
	json_decref(reply);
	return -1;
}

int server_get(void *context, const char *path, struct buffer *body, struct error *err)
{
	struct busy_server *server = context;
	SCOPED(buffer) url = { 0 };
	int status;

	log_debug("asking %s%s", server->shown, path);
	buffer_printf(&url, "%s%s", server->url, path);
	status = http_get(server->http, url.data, server->timeout_ms, body, err);
	if (status < 0)
		return -1;
	return status == 200 ? 0 : explain_status(server, status, body, err);
}

void server_close(struct busy_server *server)
{
	if (!server)
		return;
	http_close(server->http);
	token_release(&server->token);
	free(server);
}
