/* The members of a job in sacct's JSON, against what sacct's text has for them. */
#include "support/unit.h"

#include "sacct/json_command.h"
#include "sacct/json_job.h"

static json_t *parse(const char *text)
{
	struct buffer quoted = { 0 };
	json_t *value;

	for (; *text; text++)
		buffer_add_byte(&quoted, (char)(*text == '\'' ? '"' : *text));
	value = json_loads(quoted.data, JSON_DECODE_INT_AS_REAL, NULL);
	expect(value, "%s", quoted.data);
	buffer_release(&quoted);
	return value;
}

#define TRES(entries) "{'tres':{'allocated':[" entries "]}}"
#define MEMORY(count) TRES("{'type':'mem','name':null,'count':" #count "}")
#define GPUS(count) TRES("{'type':'gres','name':'gpu','count':" #count "}")
#define TASKS(mask) "{'array':{'job_id':5,'task':'" mask "'}}"

static void members_are_spelt_as_in_text(void **state)
{
	static const struct {
		enum field field;
		const char *members, *want; /* NULL if it is refused */
	} cases[] = {
		{ FIELD_JOB, "{'array':{'job_id':0,'task_id':null}}", "7" },
		{ FIELD_JOB, "{'array':{'job_id':5,'task_id':0}}", "5_0" },
		{ FIELD_JOB, "{'array':{'job_id':5,'task_id':{'set':true,'number':3}}}", "5_3" },
		{ FIELD_JOB, "{'het':{'job_id':6,'job_offset':{'set':true,'number':1}}}", "6+1" },
		{ FIELD_JOB, "{'het':{'job_id':0,'job_offset':{'set':false,'number':0}}}", "7" },
		{ FIELD_JOB, TASKS("0x3FE"), "5_[1-9]" },
		{ FIELD_JOB, TASKS("0x1D"), "5_[0,2-4]" },
		{ FIELD_JOB, TASKS("0x1555"), "5_[0-12:2]" },
		{ FIELD_JOB, TASKS("0x15"), "5_[0,2,4]" },
		{ FIELD_JOB, TASKS("1-3"), "5_[1-3]" },
		{ FIELD_JOB,
		  "{'array':{'job_id':5,'task':'0x6','limits':{'max':{'running':{'tasks':4}}}}}",
		  "5_[1-2%4]" },
		{ FIELD_JOB, "{'job_id':'7'}", NULL },
		{ FIELD_USER, "{'user':null,'association':{'user':'ann'}}", "ann" },
		{ FIELD_USER, "{'user':['ann']}", NULL },
		{ FIELD_STATE, "{'state':{'current':'TIMEOUT'}}", "TIMEOUT" },
		{ FIELD_STATE, "{'state':{'current':['PENDING','REQUEUED']}}", "REQUEUED" },
		{ FIELD_STATE, "{'state':{'current':['FAILED','LAUNCH_FAILED']}}", "FAILED" },
		{ FIELD_TIMELIMIT, "{'time':{'start':1,'end':2,'limit':1500}}", "1-01:00:00" },
		{ FIELD_TIMELIMIT, "{'time':{'start':1,'end':2,'limit':null}}", "" },
		{ FIELD_TIMELIMIT, "{'time':{'start':1,'end':2,'limit':{'set':false}}}",
		  "Partition_Limit" },
		{ FIELD_TIMELIMIT,
		  "{'time':{'start':1,'end':2,'limit':{'set':false,'infinite':true}}}",
		  "UNLIMITED" },
		{ FIELD_START, "{'time':{'start':1741564800000,'end':0}}", NULL },
		{ FIELD_START, "{'time':{'start':1.5,'end':0}}", NULL },
		{ FIELD_START, "{'time':{'end':0}}", NULL },
		{ FIELD_TRES, MEMORY(16384), "mem=16G" },
		{ FIELD_TRES, MEMORY(2560), "mem=2.50G" },
		{ FIELD_TRES, MEMORY(4000), "mem=4000M" },
		{ FIELD_TRES, MEMORY(-2), "" },
		{ FIELD_TRES, MEMORY(1.5), NULL },
		{ FIELD_TRES, MEMORY(75497472000000000), "mem=70312500P" },
		{ FIELD_TRES, MEMORY(-9009560073709551616), "mem=8789062500P" },
		{ FIELD_TRES, GPUS(4294967294), "gres/gpu=4294967294" },
		{ FIELD_TRES, GPUS(9222246136947933184), "gres/gpu=9222246136947933184" },
		{ FIELD_TRES, GPUS(-5), "gres/gpu=18446744073709551611" },
		{ FIELD_TRES,
		  TRES("{'type':'node','count':1},{'type':'gres','name':'gpu','count':2},"
		       "{'type':'gres','name':'gpu:t4','count':2}"),
		  "gres/gpu:t4=2,gres/gpu=2,node=1" },
		{ FIELD_TRES, TRES("{'type':'','name':'','id':1001,'count':2}"), NULL },
		{ FIELD_TRES, TRES("{'type':'gres','name':'gpu'}"), NULL },
		{ FIELD_TRES, TRES("{'type':'gres','name':'gpu=9,x','count':1}"), NULL },
	};
	struct json_job job = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		json_t *object =
			parse("{'job_id':7,'time':{'start':1,'end':2},'tres':{'allocated':[]}}");
		json_t *members = parse(cases[i].members);
		struct error err;
		const char *got;

		json_object_update(object, members);
		got = json_job_read(&job, object, &err) < 0
			      ? NULL
			      : buffer_string(&job.texts[cases[i].field]);
		expect(got && cases[i].want ? strcmp(got, cases[i].want) == 0
					    : got == cases[i].want,
		       "%s: %s", cases[i].members, got ? got : err.text);
		json_decref(object);
		json_decref(members);
	}
	json_job_release(&job);
}

static void the_command_tells_what_is_missing(void **state)
{
	static const char *const signs[] = { "without -D", "without -a", "with -T", "last word" };
	static const struct {
		const char *words, *user, *release, *want; /* an x for each sign that is there */
	} cases[] = {
		{ "'sacct','-aXD'", "ann", "26.05.5", "...." },
		{ "'/bin/sacct','--allusers','--dup','--trunc'", "ann", "26.05.5", "..x." },
		{ "'sacct','-X'", "ann", "24.11.5", "xx.." },
		{ "'sacct','-X'", "root", "24.11.5", "x..." },
		{ "'sacct','-D','-u','ben'", "ann", "24.11.5", "...." },
		{ "'sacct','-aS2025-02-01T00:00','-A','-D'", "ann", "24.11.5", "x..." },
		{ "'sacct','--json','-a'", "ann", "24.11.5", "x..x" },
		{ "'sacct','--json','-a'", "ann", "26.05.5", "x..." },
		{ "", "ann", "24.11.5", "...." },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct buffer text = { 0 }, costs = { 0 };
		json_t *meta;

		buffer_printf(&text,
			      "{'command':[%s],'client':{'user':'%s'},'slurm':{'release':'%s'}}",
			      cases[i].words, cases[i].user, cases[i].release);
		meta = parse(text.data);
		json_command_costs(meta, &costs);
		for (size_t sign = 0; sign < ARRAY_LEN(signs); sign++)
			expect(span_contains(buffer_span(&costs), signs[sign]) ==
				       (cases[i].want[sign] == 'x'),
			       "%s: %s", text.data, buffer_string(&costs));
		json_decref(meta);
		buffer_release(&text);
		buffer_release(&costs);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_are_spelt_as_in_text),
		cmocka_unit_test(the_command_tells_what_is_missing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
