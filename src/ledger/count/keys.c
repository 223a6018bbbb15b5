/* What --by can group by. A key is one row of the table and one function. */
#include <ctype.h>

#include "ledger/count/keys.h"

static struct cell name_cell(struct key_reader *reader, const struct key *key,
			     const struct intern *names, uint32_t id)
{
	return cell_text(id ? intern_string(names, id) : key_text(reader, key, ""));
}

static struct cell own_cell(struct key_reader *reader, const char *text)
{
	return cell_text(reader->is_transient ? text : intern_keep(reader->texts, span_of(text)));
}

static void fill_label(struct key_reader *reader, const struct key *key, const struct piece *piece,
		       struct cell *cells)
{
	const struct run_set *set = &reader->data->runs;

	*cells = name_cell(reader, key, &set->values[key->label],
			   run_set_labels(set, piece->run->labels)->of[key->label]);
}

static void fill_optional_label(struct key_reader *reader, const struct key *key,
				const struct piece *piece, struct cell *cells)
{
	const char *text = run_label_shown(&reader->data->runs, piece->run, key->label);

	*cells = cell_text(key_text(reader, key, text));
}

static void fill_gpu_type(struct key_reader *reader, const struct key *key,
			  const struct piece *piece, struct cell *cells)
{
	const struct run_set *set = &reader->data->runs;

	*cells = run_allocation(set, piece->run)->share_count
			 ? name_cell(reader, key, &set->gpu_types, piece->share->type)
			 : cell_text(key_text(reader, key, NO_NAME));
}

static void fill_size(struct key_reader *reader, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)key;
	*cells = cell_integer(run_allocation(&reader->data->runs, piece->run)->gpus);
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

/* Not interned, since the run tells its row. */
static struct cell label_cell(const struct key_reader *reader, const struct run *run,
			      enum field label)
{
	return cell_text(name_or_unknown(run_label(&reader->data->runs, run, label)));
}

static void fill_run(struct key_reader *reader, const struct key *key, const struct piece *piece,
		     struct cell *cells)
{
	const struct run_set *set = &reader->data->runs;
	const struct zone *zone = reader->zone;
	const struct run *run = piece->run;
	struct time_text *times = reader->times;

	times[0] = zone_format_with_offset(zone, run->begin);
	times[1] = zone_format_with_offset(zone, run->end);
	buffer_reset(&reader->scratch);
	job_id_format(set, run->job, &reader->scratch);
	*cells++ = own_cell(reader, buffer_string(&reader->scratch));
	*cells++ = cell_text(run_name(set, run).ptr);
	*cells++ = label_cell(reader, run, FIELD_USER);
	*cells++ = label_cell(reader, run, FIELD_STATE);
	*cells++ = run->start ? cell_time(own_cell(reader, times[0].text).text, run->begin)
			      : (struct cell){ 0 };
	*cells++ = cell_time(own_cell(reader, times[1].text).text, run->end);
	fill_size(reader, key, piece, cells);
}

static void fill_time(struct key_reader *reader, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	(void)reader;
	*cells = cell_time(piece->step->labels[key->unit], piece->step->window.until - 1);
}

static void fill_name(struct key_reader *reader, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	const struct run_set *set = &reader->data->runs;

	*cells = name_cell(reader, key, &set->names, run_details(set, piece->run).name);
}

static void fill_node(struct key_reader *reader, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	*cells = name_cell(reader, key, reader->texts, piece->node);
}

/* Not interned, since no row is told by it. */
static void fill_job(struct key_reader *reader, const struct key *key, const struct piece *piece,
		     struct cell *cells)
{
	(void)key;
	buffer_reset(&reader->scratch);
	job_id_format(&reader->data->runs, piece->run->job, &reader->scratch);
	*cells = cell_text(buffer_string(&reader->scratch));
}

static void fill_rate(struct key_reader *reader, const struct key *key, const struct piece *piece,
		      struct cell *cells)
{
	const char *rate = intern_string(reader->texts, piece->line);

	/* A shortfall has no rate, but its row is told by the pointer all the same. */
	cells[0] = (struct cell){ *rate ? CELL_NUMERAL : CELL_UNKNOWN,
				  .text = piece->line ? rate : NULL };
	if (key != &line_key)
		return;
	cells[1] = piece->line ? cell_text(rate + strlen(rate) + 1) : (struct cell){ 0 };
	cells[2] = (struct cell){ cells[0].kind, .text = NO_QUANTITY };
}

static const struct column line_columns[] = {
	{ "rate", "Rate", "the price of a unit for an hour, after factors", UNIT_KEY,
	  .is_chief = true },
	{ "per", "Per", "the unit that decided", UNIT_KEY, .is_chief = true, .is_detail = true,
	  .has_words = true },
	{ "billed_hours", "Unit-hours", "the units, times how long", UNIT_KEY, .is_chief = true,
	  .is_detail = true, .is_quantity = true },
};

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

static bool spell_wckey(struct span value, struct buffer *out)
{
	span_skip(&value, "*");
	buffer_add(out, value);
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
	{ "group", owners_fill_group, .fields = BIT(FIELD_ACCOUNT),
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
	{ "reservation", fill_optional_label, .is_label = true, .label = FIELD_RESERVATION,
	  .fields = BIT(FIELD_RESERVATION),
	  .column = { "reservation", "Reservation", "the reservation that it ran in", UNIT_KEY,
		      .names_people = true } },
	{ "wckey", fill_optional_label, .is_label = true, .label = FIELD_WCKEY,
	  .fields = BIT(FIELD_WCKEY), .spell = spell_wckey,
	  .column = { "wckey", "WCKey", "the job's WCKey", UNIT_KEY, .names_people = true } },
};

const struct key line_key = { "rate", fill_rate, .columns = line_columns,
			      .column_count = ARRAY_LEN(line_columns), .is_price = true };

const struct key job_key = { "job", fill_job, .fields = BIT(FIELD_JOB) };

const struct key budget_account_key = {
	"account",
	owners_fill_budget_holder,
	{ "account", "Account", "the account charged", UNIT_KEY, .names_people = true },
	.fields = BIT(FIELD_ACCOUNT),
	.facet = BIT(FACET_ACCOUNT),
};

_Static_assert(ARRAY_LEN(keys) + 2 <= MOST_KEYS, "room for every key, the job and a statement");

const struct key *key_at(size_t index)
{
	return index < ARRAY_LEN(keys) ? &keys[index] : NULL;
}

const struct key *key_named(const char *name)
{
	size_t index = 0;

	while (key_at(index) && strcmp(key_at(index)->name, name) != 0)
		index++;
	return key_at(index);
}

unsigned key_fields(const struct key *key, const struct tables *tables)
{
	return key->fill == owners_fill_group && tables->groups.path ? rules_fields(&tables->groups)
								     : key->fields;
}

bool keys_have(const struct keys *list, const char *name)
{
	VECTOR_EACH(key, list)
		if (strcmp((*key)->name, name) == 0)
			return true;
	return false;
}
