#include "tables/table_forms.h"

#define SELECTOR(name)                                                                             \
	{                                                                                          \
		name, USE_SELECTOR, name                                                           \
	}
#define GPU_TYPE_SELECTOR                                                                          \
	{                                                                                          \
		"gpu_type", USE_SELECTOR, "gpu-type"                                               \
	}

static const struct table_column rate_columns[] = {
	{ "from", USE_FROM, NULL },
	SELECTOR("cluster"),
	SELECTOR("partition"),
	GPU_TYPE_SELECTOR,
	SELECTOR("qos"),
	SELECTOR("account"),
	SELECTOR("user"),
	SELECTOR("state"),
	SELECTOR("size"),
	SELECTOR("reservation"),
	SELECTOR("wckey"),
	{ "rate", USE_AMOUNT, NULL },
	{ "factor", USE_FACTOR, NULL },
	{ "per", USE_PER, NULL },
	{ "round", USE_ROUND, NULL },
	{ "minimum", USE_MINIMUM, NULL },
	{ 0 },
};

static const struct table_column budget_columns[] = {
	SELECTOR("user"),
	SELECTOR("account"),
	SELECTOR("group"),
	SELECTOR("partition"),
	SELECTOR("qos"),
	SELECTOR("cluster"),
	GPU_TYPE_SELECTOR,
	SELECTOR("state"),
	SELECTOR("size"),
	SELECTOR("day"),
	SELECTOR("week"),
	SELECTOR("month"),
	SELECTOR("quarter"),
	SELECTOR("year"),
	SELECTOR("weekday"),
	SELECTOR("hour"),
	SELECTOR("name"),
	SELECTOR("node"),
	SELECTOR("reservation"),
	SELECTOR("wckey"),
	{ "gpu_hours", USE_AMOUNT, NULL },
	{ "cost", USE_AMOUNT, NULL },
	{ "from", USE_FROM, NULL },
	{ "to", USE_TO, NULL },
	{ 0 },
};

static const struct table_column group_columns[] = {
	SELECTOR("user"),
	SELECTOR("account"),
	{ "group", USE_NAME, NULL },
	{ 0 },
};

static const struct table_column weight_columns[] = {
	GPU_TYPE_SELECTOR,
	{ "weight", USE_WEIGHT, NULL },
	{ 0 },
};

static const struct table_column capacity_columns[] = {
	{ "from", USE_FROM, NULL }, SELECTOR("cluster"),	SELECTOR("partition"),
	GPU_TYPE_SELECTOR,	    { "gpus", USE_GPUS, NULL }, { 0 },
};

static const struct table_column contact_columns[] = {
	SELECTOR("user"),
	SELECTOR("account"),
	SELECTOR("group"),
	{ "email", USE_NAME, NULL },
	{ 0 },
};

static const struct table_column adjustment_columns[] = {
	{ "date", USE_FROM, NULL },
	SELECTOR("user"),
	SELECTOR("account"),
	SELECTOR("group"),
	{ "amount", USE_SUM, NULL },
	{ "note", USE_NOTE, NULL },
	{ 0 },
};

#define COLUMN_LIST(columns)                                                                       \
	static const char *columns##_at(size_t index)                                              \
	{                                                                                          \
		return (columns)[index].name;                                                      \
	}

COLUMN_LIST(rate_columns)
COLUMN_LIST(budget_columns)
COLUMN_LIST(group_columns)
COLUMN_LIST(weight_columns)
COLUMN_LIST(capacity_columns)
COLUMN_LIST(contact_columns)
COLUMN_LIST(adjustment_columns)

const struct table_form table_forms[TABLE_KIND_COUNT] = {
	[TABLE_RATES] = { rate_columns, rate_columns_at, "rate or factor", "rate",
			  offsetof(struct tables, rates) },
	[TABLE_BUDGETS] = { budget_columns, budget_columns_at, "gpu_hours or cost", "budget",
			    offsetof(struct tables, budgets) },
	[TABLE_GROUPS] = { group_columns, group_columns_at, "group", "group",
			   offsetof(struct tables, groups) },
	[TABLE_WEIGHTS] = { weight_columns, weight_columns_at, "weight", "weight",
			    offsetof(struct tables, weights) },
	[TABLE_CAPACITY] = { capacity_columns, capacity_columns_at, "gpus", "count",
			     offsetof(struct tables, capacity) },
	[TABLE_CONTACTS] = { contact_columns, contact_columns_at, "email", "contact",
			     offsetof(struct tables, contacts) },
	[TABLE_ADJUSTMENTS] = { adjustment_columns, adjustment_columns_at, "amount", "adjustment",
				offsetof(struct tables, adjustments) },
};

static int check_budget_columns(const struct table_column **columns, size_t width,
				struct tables *tables, struct error *err)
{
	size_t keys = 0, amounts = 0, dates = 0;

	for (size_t i = 0; i < width; i++) {
		const struct table_column *column = columns[i];

		if (column && column->use == USE_SELECTOR) {
			tables->budget_key = column->key;
			keys++;
		} else if (column && use_is_date(column->use)) {
			dates++;
		} else if (column) {
			tables->budget_is_cost = strcmp(column->name, "cost") == 0;
			amounts++;
		}
	}
	if (keys != 1 || amounts != 1)
		return error_set(err,
				 "budgets need two columns: one --by key, and gpu_hours or cost");
	if (dates == 1)
		return error_set(err, "grants need both the columns from and to; add the other");
	tables->has_grants = dates > 0;
	return 0;
}

static int check_contact_columns(const struct table_column **columns, size_t width,
				 struct tables *tables, struct error *err)
{
	size_t keys = 0;

	for (size_t i = 0; i < width; i++) {
		if (columns[i] && columns[i]->use == USE_SELECTOR) {
			tables->contact_key = columns[i]->key;
			keys++;
		}
	}
	if (keys != 1)
		return error_set(err, "contacts need two columns: the key of --each, and email; "
				      "any other is passed over if its name begins with #");
	return 0;
}

/* A note goes on a bill, and a remark does not, so one must not be taken for the other. */
static int check_adjustment_columns(const struct sheet *sheet, const struct table_column **columns,
				    struct tables *tables, struct error *err)
{
	size_t keys = 0;
	unsigned uses = 0;
	struct span remarks = { 0 };

	for (size_t i = 0; i < sheet->width; i++) {
		const struct span heading = span_trim(cells_at(&sheet->header, i));

		if (columns[i] && columns[i]->use == USE_SELECTOR) {
			tables->adjustment_key = columns[i]->key;
			keys++;
		}
		if (columns[i])
			uses |= BIT(columns[i]->use);
		else if (heading.len && !span_starts(heading, "#"))
			remarks = heading;
	}
	if (keys != 1 || !(uses & BIT(USE_FROM)))
		return error_set(err, "adjustments need the columns date, amount and note, and the "
				      "payer's: one of user, account and group");
	if (remarks.len && !(uses & BIT(USE_NOTE)))
		return error_set(err,
				 "the column %.*s would not be on the bills; name it note, or if "
				 "that is meant, begin its name with #",
				 SPAN_SHOWN(remarks));
	return 0;
}

int table_header_read(const struct sheet *sheet, enum table_kind kind,
		      const struct table_column **columns, struct tables *tables, struct error *err)
{
	const struct table_form *form = &table_forms[kind];
	bool has_value = false, has_selector = false;
	unsigned seen = 0;

	for (size_t i = 0; i < sheet->width; i++) {
		struct span heading = span_trim(cells_at(&sheet->header, i));
		int column = sheet_column(sheet, i, form->names);

		if (heading.len == 0 || (column < 0 && sheet_column_is_remarks(sheet, i)))
			continue;
		if (column < 0 && (column = choice_find(form->names, "column", heading, err)) < 0) {
			err->is_usage = false;
			return error_advise(err, "a column of remarks is passed over if its name "
						 "begins with #");
		}
		if (seen & BIT(column))
			return error_set(err, "the column %s is there twice; keep one",
					 form->columns[column].name);
		seen |= BIT(column);
		columns[i] = &form->columns[column];
		tables->rates.has_per |= columns[i]->use == USE_PER;
		tables->rates.has_minimum |= columns[i]->use == USE_MINIMUM;
		has_value |= use_is_value(form->columns[column].use);
		has_selector |= columns[i]->use == USE_SELECTOR;
	}
	if (!has_value)
		return error_set(err, "there is no column %s; add one", form->value);
	if (kind == TABLE_WEIGHTS && !has_selector)
		return error_set(err, "there is no column gpu_type; add one");
	if (kind == TABLE_ADJUSTMENTS)
		return check_adjustment_columns(sheet, columns, tables, err);
	if (kind == TABLE_CONTACTS)
		return check_contact_columns(columns, sheet->width, tables, err);
	return kind == TABLE_BUDGETS ? check_budget_columns(columns, sheet->width, tables, err) : 0;
}
