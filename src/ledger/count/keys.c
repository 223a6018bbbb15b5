/* What --by can group by. A key is one row of the table and one function. */
#include <ctype.h>

#include "ledger/ledger.h"

/* Reads "unknown" for none, by the same pointer as a name that really is "unknown". */
static const char *known_or_not(struct ledger *ledger, const struct intern *names, const char *name)
{
	const struct span text = span_of(*name ? name : UNKNOWN_NAME);
	struct intern *own = &ledger->report->texts;
	uint32_t id = intern_find(names, text);

	if (id)
		return intern_string(names, id);
	id = intern_find(own, text);
	return id ? intern_string(own, id) : intern_keep(own, text);
}

static struct cell name_cell(struct ledger *ledger, const struct intern *names, uint32_t id)
{
	return cell_text(id ? intern_string(names, id) : known_or_not(ledger, names, ""));
}

static struct cell label_cell(struct ledger *ledger, const struct run *run, enum field label)
{
	const struct run_set *set = &ledger->data->runs;

	return name_cell(ledger, &set->values[label], run_set_labels(set, run->labels)->of[label]);
}

static struct cell own_cell(struct ledger *ledger, const char *text)
{
	return cell_text(ledger->has_transient_texts
				 ? text
				 : intern_keep(&ledger->report->texts, span_of(text)));
}

static void fill_label(struct ledger *ledger, const struct key *key, const struct piece *piece,
		       struct cell *cells)
{
	*cells = label_cell(ledger, piece->run, key->label);
}

/* The user with the account, then the user, then the account and its ancestors. */
static const char *listed_group(struct ledger *ledger, const struct run *run, int64_t instant)
{
	const struct run_set *set = &ledger->data->runs;
	const struct rules *groups = &ledger->plan->tables.groups;
	const unsigned both = BIT(FACET_USER) | BIT(FACET_ACCOUNT);
	const char *account = run_label(set, run, FIELD_ACCOUNT);
	uint32_t selectors[SELECTOR_COUNT] = {
		[FACET_USER] = rules_find_name(groups, run_label(set, run, FIELD_USER)),
		[FACET_ACCOUNT] = rules_find_name(groups, account),
	};
	const struct rule *rule = rules_in_force(groups, selectors, both, false, 0);

	if (!rule)
		rule = rules_in_force(groups, selectors, BIT(FACET_USER), false, 0);
	for (int depth = 0; !rule && account && depth < DEEPEST_ACCOUNT; depth++) {
		selectors[FACET_ACCOUNT] = rules_find_name(groups, account);
		rule = rules_in_force(groups, selectors, BIT(FACET_ACCOUNT), false, 0);
		account = account_tree_parent(&ledger->data->accounts,
					      run_label(set, run, FIELD_CLUSTER), account, instant);
	}
	ledger->has_time_without_group |= !rule;
	if (!rule)
		rule = rules_in_force(groups, selectors, 0, false, 0);
	return rule ? intern_string(&groups->names, rule->name) : "";
}

static void fill_group(struct ledger *ledger, const struct key *key, const struct piece *piece,
		       struct cell *cells)
{
	const struct run_set *set = &ledger->data->runs;
	const struct run *run = piece->run;
	const int64_t instant = piece->step->window.since;
	const char **group =
		&ledger->groups[piece->step->era * (set->labels.count + 1) + run->labels];

	if (!*group && ledger->plan->tables.groups.path)
		*group = key_text(ledger, key, listed_group(ledger, run, instant));
	else if (!*group)
		*group = key_text(ledger, key,
				  account_tree_top(&ledger->data->accounts,
						   run_label(set, run, FIELD_CLUSTER),
						   run_label(set, run, FIELD_ACCOUNT), instant));
	*cells = cell_text(*group);
}

static void fill_gpu_type(struct ledger *ledger, const struct key *key, const struct piece *piece,
			  struct cell *cells)
{
	(void)key;
	*cells = name_cell(ledger, &ledger->data->runs.gpu_types, piece->share->type);
}

static void fill_size(struct ledger *ledger, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)key;
	*cells = cell_integer(run_allocation(&ledger->data->runs, piece->run)->gpus);
}

static const struct column run_columns[] = {
	{ "job", "Job", "the job's id", UNIT_KEY, .names_people = true, .is_id = true },
	{ "name", "Name", "the job's name", UNIT_KEY, .names_people = true },
	{ "user", "User", "who submitted it", UNIT_KEY, .names_people = true, .is_detail = true },
	{ "state", "State", "how it ended", UNIT_KEY, .is_detail = true },
	{ "start", "Start", "when the run began", UNIT_KEY, .time = NAMES_INSTANT,
	  .is_detail = true },
	{ "end", "End", "when it ended, or was last seen", UNIT_KEY, .gives_way = 3,
	  .time = NAMES_INSTANT, .is_detail = true },
	{ "gpus", "GPUs", "how many it held", UNIT_KEY, .is_detail = true },
};

static void fill_run(struct ledger *ledger, const struct key *key, const struct piece *piece,
		     struct cell *cells)
{
	const struct run_set *set = &ledger->data->runs;
	const struct zone *zone = ledger->question->zone;
	const struct run *run = piece->run;
	struct time_text *times = ledger->transient_times;

	times[0] = zone_format_with_offset(zone, run->begin);
	times[1] = zone_format_with_offset(zone, run->end);
	buffer_reset(&ledger->scratch);
	job_id_format(set, run->job, &ledger->scratch);
	*cells++ = own_cell(ledger, buffer_string(&ledger->scratch));
	*cells++ = cell_text(run_name(set, run).ptr);
	*cells++ = label_cell(ledger, run, FIELD_USER);
	*cells++ = label_cell(ledger, run, FIELD_STATE);
	*cells++ = run->start ? cell_time(own_cell(ledger, times[0].text).text, run->begin)
			      : (struct cell){ 0 };
	*cells++ = cell_time(own_cell(ledger, times[1].text).text, run->end);
	fill_size(ledger, key, piece, cells);
}

static void fill_time(struct ledger *ledger, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)ledger;
	*cells = cell_time(piece->step->labels[key->unit], piece->step->window.until - 1);
}

static void fill_name(struct ledger *ledger, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	const struct run_set *set = &ledger->data->runs;

	(void)key;
	*cells = name_cell(ledger, &set->names, run_details(set, piece->run).name);
}

static void fill_node(struct ledger *ledger, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)key;
	*cells = name_cell(ledger, &ledger->report->texts, piece->node);
}

/* Not interned, since no row is told by it. */
static void fill_job(struct ledger *ledger, const struct key *key, const struct piece *piece,
		     struct cell *cells)
{
	(void)key;
	buffer_reset(&ledger->scratch);
	job_id_format(&ledger->data->runs, piece->run->job, &ledger->scratch);
	*cells = cell_text(buffer_string(&ledger->scratch));
}

static void fill_rate(struct ledger *ledger, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)key;
	*cells = (struct cell){ 0 };
	if (piece->price)
		*cells = (struct cell){ CELL_NUMERAL,
					.text = ledger->prices.items[piece->price - 1].text };
}

struct span weekday_name(int weekday)
{
	return (struct span){ calendar_weekday_name(weekday), CALENDAR_LETTERS };
}

static bool spell_weekday(struct span value, struct buffer *out)
{
	int weekday = calendar_weekday_named(value);

	if (weekday >= 0)
		buffer_add(out, weekday_name(weekday));
	return weekday >= 0;
}

static bool spell_hour(struct span value, struct buffer *out)
{
	int64_t hour;

	if (!span_to_number(value, &hour))
		return false;
	buffer_add_number(out, (uint64_t)hour, 2);
	return true;
}

static bool spell_in_capitals(struct span value, struct buffer *out)
{
	if (span_is_any_case(value, UNKNOWN_NAME))
		buffer_add_string(out, UNKNOWN_NAME);
	else
		for (size_t i = 0; i < value.len; i++)
			buffer_add_byte(out, (char)toupper((unsigned char)value.ptr[i]));
	return true;
}

static bool spell_rate(struct span value, struct buffer *out)
{
	struct decimal rate;

	if (!decimal_parse(value, &rate))
		return false;
	decimal_format(&rate, out);
	return true;
}

#define LABEL_KEY(name, field, heading, help)                                                      \
	name, fill_label,                                                                          \
		.column = { name,                                                                  \
			    heading,                                                               \
			    help,                                                                  \
			    UNIT_KEY,                                                              \
			    .splits_capacity =                                                     \
				    (field) == FIELD_PARTITION || (field) == FIELD_CLUSTER,        \
			    .names_people = (field) == FIELD_USER || (field) == FIELD_ACCOUNT },   \
		.is_label = true, .label = (field)
#define TIME_KEY(name, step, heading, help)                                                        \
	name, fill_time,                                                                           \
		.column = { name,                                                                  \
			    heading,                                                               \
			    help,                                                                  \
			    UNIT_KEY,                                                              \
			    .time = (int)(step) <= PERIOD_YEAR ? NAMES_PERIOD                      \
							       : NAMES_PART_OF_WEEK,               \
			    .period = (enum period_unit)(step),                                    \
			    .splits_capacity = true },                                             \
		.is_time = true, .unit = (step)

static const struct key keys[] = {
	{ LABEL_KEY("user", FIELD_USER, "User", "who submitted the job"),
	  .optional = BIT(FIELD_USER), .facet = BIT(FACET_USER) },
	{ LABEL_KEY("account", FIELD_ACCOUNT, "Account", "the account charged"),
	  .fields = BIT(FIELD_ACCOUNT), .facet = BIT(FACET_ACCOUNT) },
	{ "group", fill_group,
	  .column = { "group", "Group", "the department", UNIT_KEY, .names_people = true } },
	{ LABEL_KEY("partition", FIELD_PARTITION, "Partition", "where the job ran"),
	  .fields = BIT(FIELD_PARTITION), .facet = BIT(FACET_PARTITION) },
	{ LABEL_KEY("qos", FIELD_QOS, "QOS", "the quality of service"), .fields = BIT(FIELD_QOS),
	  .facet = BIT(FACET_QOS) },
	{ LABEL_KEY("cluster", FIELD_CLUSTER, "Cluster", "the cluster"),
	  .fields = BIT(FIELD_CLUSTER), .facet = BIT(FACET_CLUSTER) },
	{ "gpu-type",
	  fill_gpu_type,
	  { "gpu_type", "GPU type", "the type of GPU", UNIT_KEY, .splits_capacity = true },
	  .facet = BIT(FACET_GPU_TYPE) },
	{ LABEL_KEY("state", FIELD_STATE, "State", "how the run ended"), .fields = BIT(FIELD_STATE),
	  .spell = spell_in_capitals },
	{ "size", fill_size, .is_integer = true,
	  .column = { "size", "Size", "how many GPUs the run held", UNIT_KEY, .is_chief = true } },
	{ "run", fill_run, .is_per_run = true, .columns = run_columns,
	  .column_count = ARRAY_LEN(run_columns), .fields = BIT(FIELD_JOB),
	  .optional = BIT(FIELD_NAME) | BIT(FIELD_USER) | BIT(FIELD_STATE) },
	{ TIME_KEY("day", PERIOD_DAY, "Day", "the local day") },
	{ TIME_KEY("week", PERIOD_WEEK, "Week", "the ISO week"), .spell = spell_in_capitals },
	{ TIME_KEY("month", PERIOD_MONTH, "Month", "the month") },
	{ TIME_KEY("quarter", PERIOD_QUARTER, "Quarter", "the quarter"),
	  .spell = spell_in_capitals },
	{ TIME_KEY("year", PERIOD_YEAR, "Year", "the year") },
	{ TIME_KEY("weekday", TIME_WEEKDAY, "Weekday", "the local day of the week"),
	  .spell = spell_weekday },
	{ TIME_KEY("hour", TIME_HOUR, "Hour", "the local hour of the day"), .spell = spell_hour },
	{ "name",
	  fill_name,
	  { "name", "Name", "the job's name", UNIT_KEY, .names_people = true },
	  .fields = BIT(FIELD_NAME) },
	{ "node",
	  fill_node,
	  { "node", "Node", "where the GPUs are", UNIT_KEY, .splits_capacity = true },
	  .fields = BIT(FIELD_NODES),
	  .is_node = true },
	{ "rate", fill_rate, .is_price = true, .spell = spell_rate,
	  .column = { "rate", "Rate", "the price of a GPU-hour, after factors", UNIT_KEY,
		      .is_chief = true } },
};

const struct key job_key = { "job", fill_job, .fields = BIT(FIELD_JOB) };

_Static_assert(ARRAY_LEN(keys) <= MOST_KEYS, "a plan must have room for every key");

const struct key *key_at(size_t index)
{
	return index < ARRAY_LEN(keys) ? &keys[index] : NULL;
}

const char *key_text(struct ledger *ledger, const struct key *key, const char *name)
{
	if (key->is_label)
		return known_or_not(ledger, &ledger->data->runs.values[key->label], name);
	return known_or_not(ledger,
			    key->facet ? dataset_names(ledger->data, key_facet(key))
				       : &ledger->report->texts,
			    name);
}
