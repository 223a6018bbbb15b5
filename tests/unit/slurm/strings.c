#include "support/unit.h"

#include "gpuacct/base/duration.h"
#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/resources.h"

/* `want` is NULL for text that must be refused. */
struct sample {
	const char *text, *want;
};

static void check_holdings(int (*parse)(struct span, struct holding *, struct error *),
			   const struct sample *samples, size_t count)
{
	struct buffer got = { 0 };
	struct holding holding;
	struct error err;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		int result = parse(span_of(sample->text), &holding, &err);

		expect((result == 0) == (sample->want != NULL), "%s: %s", sample->text,
		       result ? err.text : "taken");
		buffer_reset(&got);
		if (result == 0)
			tres_format(&holding, &got);
		expect(result || span_is(buffer_span(&got), sample->want), "%s: got %s",
		       sample->text, buffer_string(&got));
	}
	buffer_release(&got);
}

static void gpus_in_tres_are_counted_once(void **state)
{
	static const struct sample samples[] = {
		{ "", "" },
		{ "cpu=4,mem=62.50G", "" },
		{ "gres/gpu:a100=2,gres/gpu=2", "gres/gpu:a100=2,gres/gpu=2" },
		{ "gres/gpu=3,gres/gpu:a100=2", "gres/gpu:a100=2,gres/gpu=3" },
		{ "gres/gpu:t4=1,gres/gpu:a100_3g.20gb=2",
		  "gres/gpu:t4=1,gres/gpu:a100_3g.20gb=2,gres/gpu=3" },
		{ "gres/gpu:t4=2,gres/gpu:v100=2,gres/gpu=2", "gres/gpu=2" },
		{ "gres/gpumem=40G,gres/gpuutil=90,gres/gpu=1", "gres/gpu=1" },
		{ "license/gpu=4,gres/gpus=1,gres/gpu=0", "" },
		{ "gres/shard:t4=2,gres/shard=2,gres/mps=50",
		  "gres/shard:t4=2,gres/shard=2,gres/mps=50" },
		{ "gres/gpu=18446744073709551611", "gres/gpu=100000000000" },
		{ "gres/gpu=", NULL },
		{ "gres/gpu=2KB", NULL },
		{ "gres/gpu=-1", NULL },
		{ "gres/gpu=1.5", NULL },
		{ "gres/gpu=1,gres/gpu=1", NULL },
		{ "cpu=4,gres/gp", NULL },
		{ "cpu=4,", NULL },
	};

	(void)state;
	check_holdings(tres_parse, samples, ARRAY_LEN(samples));
}

static void gres_is_read(void **state)
{
	static const struct sample samples[] = {
		{ "(null)", "" },
		{ "gpu", "gres/gpu=1" },
		{ "gpu:8(S:0,2-3),tmp:844G", "gres/gpu=8" },
		{ "gpu:a100:2(S:0),gpu:a100:1(S:1),gpu:1080:4",
		  "gres/gpu:a100=3,gres/gpu:1080=4,gres/gpu=7" },
		{ "gpu:tesla:no_consume:2", "gres/gpu:tesla=2,gres/gpu=2" },
		{ "gpu:1,shard:2K,gpumem:80G", "gres/gpu=1,gres/shard=2048" },
		{ "7696487:2", "gres/gpu=2" },
		{ "gpu:a100:", NULL },
		{ "gpu:a100:x", NULL },
		{ "gpu:a=b:1", NULL },
		{ "gpu:4(S:0", NULL },
	};

	(void)state;
	check_holdings(gres_parse, samples, ARRAY_LEN(samples));
}

static void host_lists_are_expanded(void **state)
{
	static const struct sample samples[] = {
		{ "", "" },
		{ "cpu01,gpu[08-10,7],cpu01", "cpu01 gpu08 gpu09 gpu10 gpu7" },
		{ "r[1-2]n[9-10]-ib", "r1n9-ib r1n10-ib r2n9-ib r2n10-ib" },
		{ "n[8-11,098-101]", "n8 n9 n10 n11 n098 n099 n100 n101" },
		{ "n[1-", NULL },
		{ "n1]", NULL },
		{ "n[]", NULL },
		{ "n[3-1]", NULL },
		{ "n[a-b]", NULL },
		{ "n[0-99999999999]", NULL },
	};
	struct buffer got = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
		struct intern names = { 0 };
		struct error err;
		int result = hostlist_expand(span_of(samples[i].text), &names, &err);

		buffer_reset(&got);
		for (uint32_t id = 1; id <= names.count; id++)
			buffer_join(&got, " ", intern_string(&names, id));
		expect(samples[i].want ? result == 0 && span_is(buffer_span(&got), samples[i].want)
				       : result < 0,
		       "%s: got %s", samples[i].text, buffer_string(&got));
		intern_release(&names);
	}
	buffer_release(&got);
}

static void durations_are_read(void **state)
{
	static const struct {
		const char *text;
		int64_t want;
	} cases[] = {
		{ "00:00:00", 0 },	{ "05:07", 307 },
		{ "49:00:01", 176401 }, { "664-15:07:23", 57424043 },
		{ "UNLIMITED", -1 },	{ "1-02", -1 },
		{ "1-24:00:00", -1 },	{ "01:60:00", -1 },
		{ "01:00:0", -1 },	{ "", -1 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		int64_t got;

		if (!duration_parse(span_of(cases[i].text), &got))
			got = -1;
		expect(got == cases[i].want, "%s: got %" PRId64, cases[i].text, got);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gpus_in_tres_are_counted_once),
		cmocka_unit_test(gres_is_read),
		cmocka_unit_test(host_lists_are_expanded),
		cmocka_unit_test(durations_are_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
