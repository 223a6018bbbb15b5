#include "support/unit.h"

#include <math.h>

#include "gpuacct/slurm/resources.h"
#include "meter/ray/access.h"
#include "meter/ray/reply.h"

static void addresses_are_read_as_ray_reads_them(void **state)
{
	static const struct {
		const char *text;
		bool is_variable;
		const char *url; /* NULL if it is refused */
		bool is_guess, is_loopback;
	} cases[] = {
		{ "http://head:8265/", true, "http://head:8265", false, false },
		{ "https://ray.example/a/b//", true, "https://ray.example/a/b", false, false },
		{ "http://head:6379", true, "http://head:6379", false, false },
		{ "head", false, "http://head:8265", false, false },
		{ "head:9000", false, "http://head:9000", false, false },
		{ "head:6379", false, "http://head:8265", true, false },
		{ "head:9000", true, "http://head:8265", true, false },
		{ "head:8265", true, "http://head:8265", false, false },
		{ "ray://head:10001", false, "http://head:8265", true, false },
		{ "[::1]:6379", true, "http://[::1]:8265", true, true },
		{ "auto", true, "http://127.0.0.1:8265", false, true },
		{ "http://LocalHost:1", false, "http://LocalHost:1", false, true },
		{ "http://127.0.0.1.example", false, "http://127.0.0.1.example", false, false },
		{ "http://localhost:a@b", false, "http://localhost:a@b", false, false },
		{ .text = "" },
		{ .text = "http://" },
		{ .text = "ftp://head" },
		{ .text = "head:0" },
		{ .text = "head:65536" },
		{ .text = "[::1" },
		{ .text = "http://a b" },
		{ .text = "http://head/#/overview" },
		{ .text = "http://ann:12/34@head" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct ray_address got;
		struct error err;
		bool fits = ray_address_parse(&got, span_of(cases[i].text), cases[i].is_variable,
					      &err) == 0;

		expect(fits == (cases[i].url != NULL), "%s: fits is %d", cases[i].text, fits);
		expect(!fits || (strcmp(got.url, cases[i].url) == 0 &&
				 got.is_guess == cases[i].is_guess &&
				 got.is_loopback == cases[i].is_loopback),
		       "%s: got %s, guess %d", cases[i].text, got.url, got.is_guess);
	}
}

static void the_default_address_is_the_local_dashboard(void **state)
{
	struct ray_address address;
	struct error err;

	(void)state;
	unsetenv("RAY_API_SERVER_ADDRESS");
	setenv("RAY_ADDRESS", "", 1);
	assert_int_equal(ray_address_find(&address, NULL, &err), 0);
	assert_string_equal(address.url, "http://127.0.0.1:8265");
}

/* With ' for ", which keeps the tables readable. */
static struct span reply_of(struct buffer *reply, const char *data)
{
	buffer_reset(reply);
	buffer_printf(reply, "{'result': true, 'data': {%s}}", data);
	for (char *quote; (quote = strchr(reply->data, '\''));)
		*quote = '"';
	return buffer_span(reply);
}

#define LIST(counts, rows) "'result': {" counts ", 'result': [" rows "]}"
#define ALIVE(resources) "{'state': 'ALIVE', 'resources_total': {" resources "}}"

static void only_a_whole_list_of_live_nodes_counts(void **state)
{
	static const struct {
		const char *data, *want; /* an AllocTRES, or part of the error */
	} cases[] = {
		{ LIST("'total': 2", ALIVE("'GPU': 2, 'accelerator_type:V100': 1") "," ALIVE(
					     "'accelerator_type:A100': 1, 'GPU': 4.0")),
		  "gres/gpu:a100=4,gres/gpu:v100=2,gres/gpu=6" },
		{ LIST("'total': 1", ALIVE("'GPU': 1, 'accelerator_type:a=9,b': 1")),
		  "gres/gpu:a_9_b=1,gres/gpu=1" },
		{ LIST("'total': 2", "{'state': 'DEAD'}," ALIVE("'GPU': 3")), "gres/gpu=3" },
		{ LIST("'total': 9, 'num_filtered': 1", ALIVE("'GPU': 3")), "gres/gpu=3" },
		{ LIST("'total': 2", ALIVE("")), "cut short" },
		{ LIST("'total': 9, 'num_after_truncation': 8, 'num_filtered': 1", ALIVE("")),
		  "cut short" },
		{ LIST("'total': 1, 'partial_failure_warning': 'x'", ALIVE("")), "only some" },
		{ LIST("'total': null", ALIVE("")), "number of nodes" },
		{ LIST("'total': 1", "{'resources_total': {}}"), "state" },
		{ LIST("'total': 1", "{'state': 'ALIVE'}"), "whole number" },
		{ LIST("'total': 1", ALIVE("'GPU': '4'")), "whole number" },
		{ LIST("'total': 1", ALIVE("'GPU': -1")), "whole number" },
		{ LIST("'total': 1", ALIVE("'GPU': 0.5")), "whole number" },
		{ LIST("'total': 1", ALIVE("'GPU': 1e300")), "over a million" },
		{ "'result': null", "list of nodes" },
	};
	struct buffer reply = { 0 }, got = { 0 };
	struct ray_nodes nodes = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct error err;

		buffer_reset(&got);
		if (ray_nodes_parse(reply_of(&reply, cases[i].data), &nodes, &err) < 0)
			buffer_add_string(&got, err.text);
		else
			tres_format(&nodes.gpus, &got);
		expect(span_contains(buffer_span(&got), cases[i].want), "%s: got %s", cases[i].data,
		       buffer_string(&got));
	}
	ray_nodes_release(&nodes);
	buffer_release(&reply);
	buffer_release(&got);
}

static void nesting_stops_at_64_outside_strings(void **state)
{
	struct buffer reply = { 0 }, data = { 0 };
	struct ray_usage usage;
	struct error err;

	(void)state;
	for (size_t depth = 64; depth <= 65; depth++) {
		buffer_reset(&data);
		buffer_add_string(&data, "'clusterStatus': ");
		buffer_repeat(&data, "[", depth - 2);
		buffer_add_string(&data, "'\\'[[{{'");
		buffer_repeat(&data, "]", depth - 2);
		assert_int_equal(ray_usage_parse(reply_of(&reply, data.data), &usage, &err),
				 depth == 64 ? 0 : -1);
	}
	buffer_release(&reply);
	buffer_release(&data);
}

static void reserved_gpus_are_found_in_either_form(void **state)
{
	static const struct {
		const char *data;
		double want;
	} cases[] = {
		{ "'clusterStatus': {'loadMetricsReport': {'usage': {'GPU': [2.5, 4]}}}", 2.5 },
		{ "'clusterStatus': {'loadMetricsReport': {'usage': {'CPU': [1, 4]}}}", NAN },
		{ "'clusterStatus': {'loadMetricsReport': {'usage': {'GPU': [-2, 4]}}}", NAN },
		{ "'clusterStatus': null", NAN },
		{ "'clusterStatus': ' 7/8 GPU_a\\n 3/8 GPU big\\n 0.25/8.0 GPU\\n'", 0.25 },
		{ "'clusterStatus': ' 2.0/8.0 GPU (1.0 used of 4.0 reserved in placement groups)'",
		  5 },
		{ "'clusterStatus': ' -2.2e-16/8.0 GPU'", 0 },
		{ "'clusterStatus': ' 1/\\n8 GPU'", NAN },
		{ "'clusterStatus': ' 1e999/8 GPU'", NAN },
	};
	struct buffer reply = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct ray_usage usage;
		struct error err;

		assert_int_equal(ray_usage_parse(reply_of(&reply, cases[i].data), &usage, &err), 0);
		expect(isnan(cases[i].want) ? isnan(usage.reserved)
					    : fabs(usage.reserved - cases[i].want) < 1e-9,
		       "%s: got %g", cases[i].data, usage.reserved);
	}
	buffer_release(&reply);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_read_as_ray_reads_them),
		cmocka_unit_test(the_default_address_is_the_local_dashboard),
		cmocka_unit_test(only_a_whole_list_of_live_nodes_counts),
		cmocka_unit_test(nesting_stops_at_64_outside_strings),
		cmocka_unit_test(reserved_gpus_are_found_in_either_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
