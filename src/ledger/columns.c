/* A report's columns, and finding the one that --sort or --over names. */
#include "gpuacct/base/choice.h"
#include "ledger/measures/measures.h"
#include "ledger/plan.h"

static void add_columns(struct report *report, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*VECTOR_PUSH(&report->columns) = columns[i];
}

void columns_lay_out(const struct plan *plan, struct report *report)
{
	struct column columns[MOST_MEASURE_COLUMNS];

	VECTOR_EACH(key, &plan->keys)
		add_columns(report, (*key)->columns ? (*key)->columns : &(*key)->column,
			    key_width(*key));
	report->key_count = report->columns.count;
	report->budget_key =
		plan->tables.budgets.path ? budgets_place(&plan->tables, &plan->keys) : SIZE_MAX;
	add_columns(report, standard_columns, STANDARD_COLUMN_COUNT);
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (plan_measures(plan) & BIT(i))
			add_columns(report, columns,
				    measure_columns(measures[i], &plan->tables, columns));
}

/* How far a word is from a column's name, which may have _hours for _seconds. */
static size_t distance_to(struct span word, const char *name, bool *is_in_hours)
{
	struct span stem = span_of(name);
	size_t distance = choice_distance(word, name), in_hours = SIZE_MAX;
	SCOPED(buffer) other = { 0 };

	if (span_skip_end(&stem, "_seconds")) {
		buffer_printf(&other, "%.*s_hours", SPAN_SHOWN(stem));
		in_hours = choice_distance(word, buffer_string(&other));
	}
	*is_in_hours = in_hours < distance;
	return LESSER(in_hours, distance);
}

/* If some key or measure has the column, say how to ask for that. */
static int explain_absence(struct span word, struct error *err)
{
	bool unused;

	for (size_t i = 0; key_at(i); i++)
		if (choice_distance(word, key_at(i)->name) == 0)
			return error_usage(err, "there is no column %.*s without --by %s",
					   SPAN_SHOWN(word), key_at(i)->name);
	for (size_t index = 0; index < MEASURE_COUNT; index++) {
		const struct measure *measure = measures[index];
		struct column columns[MOST_MEASURE_COLUMNS];
		const size_t count = measure_columns(measure, &(struct tables){ 0 }, columns);

		for (size_t i = 0; i < count; i++)
			if (distance_to(word, columns[i].name, &unused) == 0)
				return error_usage(err, "there is no column %.*s without --%s%s",
						   SPAN_SHOWN(word),
						   measure->name ? "show " : "compare",
						   measure->name ? measure->name : "");
	}
	return 0;
}

static int find_column(const struct report *report, struct named_column *named, struct error *err)
{
	SCOPED(buffer) names = { 0 }, guess = { 0 };
	size_t least = SIZE_MAX;

	for (size_t i = 0; i < report->columns.count; i++) {
		const char *name = report->columns.items[i].name;
		bool is_in_hours;
		size_t distance = distance_to(named->name, name, &is_in_hours);

		if (distance < least || (distance == least && named->is_in_hours)) {
			*named = (struct named_column){ named->name, i, is_in_hours,
							report->columns.items[i].topic };
			least = distance;
		}
		buffer_join(&names, ", ", name);
	}
	if (least > 0 && least < SIZE_MAX)
		buffer_printf(&guess, "did you mean %s? C",
			      report->columns.items[named->index].name);
	if (least > 0 && explain_absence(named->name, err) == 0)
		error_usage(err, "unknown column \"%.*s\"; %shoose from %s",
			    SPAN_SHOWN(named->name), guess.len ? buffer_string(&guess) : "c",
			    buffer_string(&names));
	return least > 0 ? -1 : 0;
}

static int find_threshold_column(const struct report *report, struct named_column *over,
				 struct error *err)
{
	const struct column *column;

	if (find_column(report, over, err) < 0)
		return -1;
	column = &report->columns.items[over->index];
	if (column->unit == UNIT_KEY || column->unit == UNIT_DATE)
		return error_usage(err, "%s is no figure; %s", column->name,
				   column->unit == UNIT_KEY ? "--where picks the values of a key"
							    : "give a column of numbers");
	return 0;
}

int columns_find_named(struct plan *plan, struct error *err)
{
	struct report report = { 0 };
	int result = 0;

	columns_lay_out(plan, &report);
	if (plan->sort.name.ptr && find_column(&report, &plan->sort, err) < 0)
		result = error_prefix(err, "--sort");
	else if (plan->over.name.ptr && find_threshold_column(&report, &plan->over, err) < 0)
		result = error_prefix(err, "--over");
	free(report.columns.items);
	return result;
}

int plan_set_threshold(struct plan *plan, const char *text, struct error *err)
{
	struct span number = span_of(text), name;
	struct decimal unused;
	const char *start;

	if (plan->over.name.ptr)
		return error_usage(err, "there can be only one threshold");
	span_split(&number, '=', &name);
	if (number.ptr) {
		number = span_trim(number);
		start = number.ptr;
		span_skip_end(&number, "%");
		if (!span_skip(&number, "-"))
			span_skip(&number, "+");
		if (decimal_parse(number, &unused)) {
			plan->over.name = span_trim(name);
			plan->threshold = strtod(start, NULL);
			return 0;
		}
	}
	return error_usage(err, "\"%.80s\" is not COLUMN=NUMBER, such as used_percent=90", text);
}
