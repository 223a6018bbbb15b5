#include "support/sample_report.h"

static const struct render_options piped = { 0 };

/* 3 + 1 GPU-hours. */
static void start_two_users(struct sample *sample, const char *second)
{
	sample_start(sample, "Europe/Madrid", 4 * HOUR_S);
	sample_add_row(sample, "alice", 3 * HOUR_S);
	sample_add_row(sample, second, HOUR_S);
}

static void the_monthly_layout_is_the_old_scripts(void **state)
{
	struct sample sample;

	(void)state;
	sample_start(&sample, "UTC", 16598484);
	sample.report.scope = "partition h100";
	sample_add_row(&sample, "alice", 16559028);
	sample_add_row(&sample, "josé漢", 23184);
	sample_add_row(&sample, "a-name-of-over-20-characters", 16272);
	assert_string_equal(sample_render(&sample, render_text, piped),
			    "GPU Usage Report for 2025-02\n"
			    "  Total GPUs in node: 8\n"
			    "  Days in month: 28\n"
			    "  Total available GPU-hours in 2025-02: 5376.00\n"
			    "\n"
			    "Per-User GPU-Hour Usage:\n"
			    "  alice               :    4599.73 (99.76%) GPU-hours\n"
			    "  josé漢               :       6.44 (0.14%) GPU-hours\n"
			    "  a-name-of-over-20-characters:       4.52 (0.10%) GPU-hours\n"
			    "\n"
			    "Overall GPU-Hours Used: 4610.69\n"
			    "Percentage of total:    85.76%\n");
	sample_release(&sample);
}

static void days_go_by_the_wall_clock(void **state)
{
	static const struct {
		const char *zone, *since, *until, *want;
	} cases[] = {
		{ "Europe/Madrid", "2025-03-01", "2025-04-01", "  Days in month: 31\n" },
		{ "Europe/Madrid", "2024-01-01", "2025-01-01", "  Days in period: 366\n" },
		{ "Europe/Madrid", "2025-03-30", "2025-03-31", "  Days in period: 1\n" },
		{ "Europe/Madrid", "2025-03-29T08:00", "2025-03-31T08:00", " period: 2\n" },
		{ "Europe/Madrid", "2025-03-30", "2025-03-30T12:00", " period: 0.50\n" },
		{ "Europe/Madrid", "2025-10-26T02:45+02:00", "2025-10-26T02:15+01:00", ": 0.02\n" },
		{ "America/Asuncion", "2023-10-01", "2023-11-01", "  Days in month: 31\n" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct sample sample;

		sample_start(&sample, cases[i].zone, 0);
		sample_set_period(&sample, cases[i].since, cases[i].until);
		expect_text(sample_render(&sample, render_text, piped), cases[i].want);
		sample_release(&sample);
	}
}

static void capacity_may_change_be_down_or_be_unknown(void **state)
{
	struct sample sample;
	const char *text;

	(void)state;
	start_two_users(&sample, "bob");
	sample.report.capacity.gpus = cell_real(7.5);
	sample.report.capacity.down_s = 192 * HOUR_S;
	text = sample_render(&sample, render_text, piped);
	expect_text(text, "  Total GPUs in node: 7.50\n");
	expect_text(text, "Percentage of total:    0.07%\nGPU-Hours Down:         192.00\n");

	sample_forget_capacity(&sample);
	text = sample_render(&sample, render_text, piped);
	expect_text(text, "  Total GPUs in node: n/a\n");
	expect_text(text, "  Total available GPU-hours in 2025-02: n/a\n");
	assert_string_equal(strstr(text, "Overall"),
			    "Overall GPU-Hours Used: 4.00\nPercentage of total:    n/a\n");
	sample_release(&sample);
}

static void tables_align_wide_characters_and_state_totals(void **state)
{
	struct sample sample;

	(void)state;
	sample_start(&sample, "UTC", 4 * HOUR_S);
	sample.report.is_table = true;
	sample.report.scope = "qos low";
	sample_add_column(&sample, (struct column){ "cost", "Cost", "", .unit = UNIT_MONEY },
			  sample_money(123405));
	*sample_add_row(&sample, "漢字漢字", 3 * HOUR_S) = sample_money(123405);
	sample_add_row(&sample, "e\xcc\x81\033", HOUR_S);
	expect_text(sample_render(&sample, render_text, piped), "2025-02\n  Scope: qos low\n");
	expect_text(sample.out.data, ": 5376.00\n"
				     "\n"
				     "  User      GPU-hours    Share  Runs     Cost\n"
				     "  漢字漢字       3.00   75.00%     1  1234.05\n"
				     "  e\xcc\x81\\x1b          1.00   25.00%     1      n/a\n"
				     "  Total          4.00  100.00%     3  1234.05\n"
				     "\n"
				     "Overall GPU-Hours Used: 4.00\n");
	sample_release(&sample);
}

static void rows_follow_the_options(void **state)
{
	static const struct {
		struct render_options options;
		const char *first, *second;
	} cases[] = {
		{ { .width = 10 }, "", "" },
		{ { .is_terminal = true, .width = 35 }, "", "" },
		{ { .is_terminal = true, .width = 36 }, "  #########", "  ###" },
		{ { .is_terminal = true, .is_utf8 = true, .width = 37 }, "  ██████████", "  ███▍" },
		{ { .is_terminal = true, .has_colour = true, .width = 36 },
		  "  \033[36m#########\033[0m",
		  "  \033[36m###\033[0m" },
	};
	struct buffer want = { 0 };
	struct sample sample;

	(void)state;
	start_two_users(&sample, "bob");
	sample.report.is_table = true;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct render_options options = cases[i].options;

		options.no_header = true;
		buffer_reset(&want);
		buffer_printf(&want, "  alice  3.00  75.00%%  1%s\n  bob    1.00  25.00%%  1%s\n",
			      cases[i].first, cases[i].second);
		assert_string_equal(sample_render(&sample, render_text, options), want.data);
	}
	buffer_release(&want);
	sample_release(&sample);
}

static void a_long_name_is_whole_and_pads_no_other_row(void **state)
{
	struct buffer name = { 0 };
	struct sample sample;

	(void)state;
	buffer_repeat(&name, "x", 5000);
	start_two_users(&sample, name.data);
	sample.report.is_table = true;
	expect_text(sample_render(&sample, render_text, piped), name.data);
	expect_text(sample.out.data, "\n  alice       3.00");
	buffer_release(&name);
	sample_release(&sample);
}

static void recent_prints_a_banner(void **state)
{
	struct sample sample;

	(void)state;
	sample_start(&sample, "Europe/Madrid", 11457755);
	sample_add_row(&sample, "alice", 11457755);
	sample_set_period(&sample, "2025-03-03T08:00", "2025-03-17T08:00");
	sample.report.capacity.gpus = cell_integer(16);
	sample.report.used_percent = cell_percent(11457755, DAY_S * 14 * 16);
	sample.report.banner = (struct banner){ 14, "login1", "gpuacct recent -r h100" };
	assert_string_equal(sample_render(&sample, render_text, piped),
			    "Start: 2025-03-03T08:00:00\n"
			    "  End: 2025-03-17T08:00:00\n"
			    " GPUs: 16\n"
			    "login1: gpuacct recent -r h100\n"
			    "\n"
			    "==================================\n"
			    "GPU usage = 59% (previous 14 days)\n"
			    "==================================\n");

	sample.report.banner.days = 1;
	sample.report.is_table = true;
	sample_forget_capacity(&sample);
	expect_text(sample_render(&sample, render_text, piped), " GPUs: n/a\n");
	expect_text(sample.out.data, "GPU usage = 3182.71 GPU-hours (previous 1 day)\n");
	expect_text(sample.out.data, "==\n\n  User ");
	sample_release(&sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_monthly_layout_is_the_old_scripts),
		cmocka_unit_test(days_go_by_the_wall_clock),
		cmocka_unit_test(capacity_may_change_be_down_or_be_unknown),
		cmocka_unit_test(tables_align_wide_characters_and_state_totals),
		cmocka_unit_test(rows_follow_the_options),
		cmocka_unit_test(a_long_name_is_whole_and_pads_no_other_row),
		cmocka_unit_test(recent_prints_a_banner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
