#include "gpuacct/meter/ray/probe.h"

#include <math.h>

#include "gpuacct/base/log.h"
#include "gpuacct/input/http.h"
#include "meter/ray/access.h"
#include "meter/ray/totals.h"

/* The limit is the most that Ray allows. Dead nodes would take up rows. */
#define NODES_PATH                                                                                 \
	"/api/v0/nodes?limit=10000&filter_keys=state&filter_predicates=%3D&filter_values=ALIVE"

struct ray_probe {
	struct probe probe;
	struct ray_address address;
	struct token token;
	bool withholds_token; /* until the dashboard wants one */
	struct http *http;
	int64_t timeout_ms;
	struct buffer url, body;

	struct ray_reading readings[2], *newer, *older;
	struct ray_totals totals;
};

static const struct http_wording wording = {
	.token_owner = "cluster",
	.refusal = "it wants a token",
	.if_no_token = "give --token-file, or set RAY_AUTH_TOKEN",
	.if_no_page = "check that this is the dashboard of Ray 2 or later",
};

static int explain_status(const struct ray_probe *self, int status, struct error *err)
{
	SCOPED(buffer) message = { 0 };

	if (http_explain_status(status, &self->token, &wording, err) < 0)
		return -1;
	ray_reply_add_message(buffer_span(&self->body), &message);
	return error_set(err, "HTTP %d%s%.*s; see Ray's dashboard.log", status,
			 message.len ? ": " : "",
			 SPAN_SHOWN(http_quotable(self->http, buffer_span(&message))));
}

static void send_token(struct ray_probe *self)
{
	self->withholds_token = false;
	http_set_token(self->http, buffer_string(&self->token.text));
}

/* Leaves the reply in self->body. */
static int get(struct ray_probe *self, const char *path, int64_t timeout_ms, struct error *err)
{
	int status;

	buffer_reset(&self->url);
	buffer_printf(&self->url, "%s%s", self->address.url, path);
	status = http_get(self->http, buffer_string(&self->url), timeout_ms, &self->body, err);
	/* A proxy may ask for it by a redirect. */
	if (self->withholds_token && status >= 300 && status <= 403) {
		send_token(self);
		status = http_get(self->http, buffer_string(&self->url), timeout_ms, &self->body,
				  err);
	}
	if (status < 0)
		return -1;
	return status == 200 ? 0 : explain_status(self, status, err);
}

/* Autoscaler v2 has only the text. A hang here must not hold up the nodes for long. */
static int read_usage(struct ray_probe *self, struct ray_usage *usage, struct error *err)
{
	static const char *const paths[] = { "/api/cluster_status",
					     "/api/cluster_status?format=1" };

	for (size_t i = 0; i < ARRAY_LEN(paths) && isnan(usage->reserved); i++)
		if (get(self, paths[i], self->timeout_ms / 2, err) < 0 ||
		    ray_usage_parse(buffer_span(&self->body), usage, err) < 0)
			return -1;
	return 0;
}

static bool read_cluster(struct probe *probe, bool is_full)
{
	struct ray_probe *self = (struct ray_probe *)probe;
	struct ray_reading *reading = self->older;
	struct error *fault = &reading->fault;

	(void)is_full;
	self->older = self->newer;
	self->newer = reading;
	reading->usage = (struct ray_usage){ NAN, NAN };
	reading->has_nodes = get(self, NODES_PATH, self->timeout_ms, fault) == 0 &&
			     ray_nodes_parse(buffer_span(&self->body), &reading->nodes, fault) == 0;
	reading->usage_failed = reading->has_nodes && reading->nodes.gpus.count &&
				read_usage(self, &reading->usage, fault) < 0;
	if (!reading->has_nodes || reading->usage_failed)
		error_prefix(fault, "%s", self->address.shown);
	return reading->has_nodes;
}

static void count_cluster(struct probe *probe, struct sample_interval interval,
			  struct meter_totals *meter)
{
	struct ray_probe *self = (struct ray_probe *)probe;

	ray_totals_add(&self->totals, self->older, self->newer, interval, meter);
}

static void add_rows(const struct probe *probe, const char *times, struct buffer *out)
{
	const struct ray_probe *self = (const struct ray_probe *)probe;

	buffer_add_string(out, times);
	probe_add_field(out, self->totals.gpus, 0);
	probe_add_field(out, self->totals.reserved, 4);
	probe_add_field(out, self->newer->has_nodes ? (double)self->newer->nodes.count : NAN, 0);
	buffer_add_byte(out, '\n');
}

static const struct ray_totals *totals_of(const struct probe *probe)
{
	return &((const struct ray_probe *)probe)->totals;
}

static void add_warnings(const struct probe *probe, struct warnings *warnings)
{
	ray_totals_add_warnings(totals_of(probe), warnings);
}

static void put_json(const struct probe *probe, const struct meter_totals *meter,
		     struct json_writer *json)
{
	ray_totals_put_json(totals_of(probe), meter, json);
}

static void add_text(const struct probe *probe, const struct meter_totals *meter,
		     struct buffer *out)
{
	ray_totals_add_text(totals_of(probe), meter, out);
}

static void add_line(const struct probe *probe, struct buffer *out)
{
	ray_totals_add_line(totals_of(probe), out);
}

static int close_probe(struct probe *probe)
{
	struct ray_probe *self = (struct ray_probe *)probe;

	http_close(self->http);
	token_release(&self->token);
	ray_nodes_release(&self->readings[0].nodes);
	ray_nodes_release(&self->readings[1].nodes);
	buffer_release(&self->url);
	buffer_release(&self->body);
	free(self);
	return 0;
}

static const struct probe_kind ray_kind = {
	.name = "ray",
	.sample_columns = "gpus,reserved_gpus,nodes",
	.read = read_cluster,
	.count = count_cluster,
	.add_rows = add_rows,
	.add_warnings = add_warnings,
	.put_json = put_json,
	.add_text = add_text,
	.add_line = add_line,
	.close = close_probe,
};

/* Ray's own client heeds the first two variables, and libcurl none. */
static const char *find_ca_file(const char *option)
{
	static const char *const variables[] = { "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
						 "SSL_CERT_FILE" };

	for (size_t i = 0; i < ARRAY_LEN(variables) && !(option && *option); i++)
		option = getenv(variables[i]);
	return option && *option ? option : NULL;
}

static int prepare(struct ray_probe *self, const struct ray_options *options, struct error *err)
{
	struct http_options http = {
		.ca_file = find_ca_file(options->ca_file),
		.if_not_http = "name the dashboard's port, often 8265",
		.if_no_server = "check the address; the dashboard needs ray[default], "
				"and --dashboard-host to serve other hosts",
	};
	struct ray_address *address = &self->address;

	if (ray_address_find(address, options->address, err) < 0 ||
	    ray_token_find(&self->token, options->token_file, address, err) < 0)
		return -1;
	if (address->is_guess) {
		error_set(err, "guessing that the dashboard is at %s; if not, give its address",
			  address->shown);
		options->notice(err->text);
	}
	log_debug("asking %s, with %s%s", address->shown,
		  self->token.text.len ? "the token in " : "no token",
		  self->token.text.len ? buffer_string(&self->token.origin) : "");
	probe_set_place(&self->probe, address->is_loopback ? NULL : address->host);

	http.avoids_proxy = address->is_loopback;
	self->http = http_open(&http, err);
	if (!self->http)
		return -1;
	self->withholds_token = self->token.text.len > 0;
	if (self->withholds_token && !self->token.is_default)
		send_token(self);
	return read_cluster(&self->probe, true) ? 0 : error_set(err, "%s", self->newer->fault.text);
}

struct probe *ray_probe_open(const struct ray_options *options, struct error *err)
{
	struct ray_probe *self = memory_zeroed(1, sizeof(*self));

	self->probe.kind = &ray_kind;
	/* The reading that is under way and then the last, each with all of its requests. */
	self->probe.patience_ns = 4 * options->timeout_ns + 10 * SECOND_NS;
	self->timeout_ms = options->timeout_ns / 1000000;
	self->newer = &self->readings[0];
	self->older = &self->readings[1];
	if (prepare(self, options, err) < 0) {
		close_probe(&self->probe);
		return NULL;
	}
	return &self->probe;
}
