#include "sacct/cell_types.h"

#include <strings.h>

#include "gpuacct/input/dates.h"
#include "gpuacct/input/sheet.h"

const struct sacct_column *sacct_column_named(struct span heading)
{
	const struct sacct_column *column;

	for (size_t i = 0; (column = sacct_column_at(i)); i++)
		if (sheet_heading_is(heading, column->name))
			break;
	return column;
}

const struct sacct_column *sacct_column_abbreviated(struct span start)
{
	const struct sacct_column *column, *first = NULL;

	for (size_t i = 0; start.len && (column = sacct_column_at(i)); i++)
		if (strncasecmp(column->name, start.ptr, start.len) == 0 &&
		    (!first || strcasecmp(column->name, first->name) < 0))
			first = column;
	return first;
}

bool cell_is_no_time(struct span cell)
{
	return cell.len == 0 || span_is(cell, "0") || span_is_any_case(cell, "Unknown") ||
	       span_is_any_case(cell, "None") || span_is(cell, "4294967294") ||
	       span_is(cell, "4294967295");
}

bool cell_is_far_future(struct span cell)
{
	struct span rest = cell;
	int64_t year;

	return (cell.len > 10 && cell_is_made_of(cell, "0123456789")) ||
	       (span_take_digits(&rest, 5, 10, &year) && span_skip(&rest, "-") && rest.len > 2 &&
		rest.ptr[2] == '-');
}

bool cell_is_tres_entry(struct span text, struct span *key)
{
	static const char *const plain[] = { "billing", "cpu",	 "energy", "mem",
					     "node",	"pages", "vmem" };
	static const char *const families[] = { "gres/", "license/", "bb/", "fs/", "ic/" };

	if (!span_split(&text, '=', key) || text.len == 0)
		return false;
	for (size_t i = 0; i < ARRAY_LEN(plain); i++)
		if (span_is(*key, plain[i]))
			return true;
	for (size_t i = 0; i < ARRAY_LEN(families); i++)
		if (span_starts(*key, families[i]))
			return true;
	return false;
}

bool cell_is_made_of(struct span text, const char *bytes)
{
	for (size_t i = 0; i < text.len; i++)
		if (!text.ptr[i] || !strchr(bytes, text.ptr[i]))
			return false;
	return true;
}

static bool is_no_amount(struct span cell)
{
	return cell.len == 0 || span_is(cell, "INVALID") || span_is(cell, "UNLIMITED") ||
	       span_is(cell, "Partition_Limit");
}

/* Slurm may add states, but spells them all alike. */
static bool is_state(struct span cell)
{
	return state_class_of(cell) != STATE_UNKNOWN ||
	       (cell.len > 3 && cell_is_made_of(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
}

static bool is_time(struct span cell)
{
	enum day_order order = DAY_ORDER_UNKNOWN;
	int64_t epoch;

	return cell_is_no_time(cell) || (cell.len == 10 && span_to_number(cell, &epoch)) ||
	       date_observe(cell, &order) != DATE_NONE || cell_is_far_future(cell);
}

bool cell_fits(struct span cell, enum cell_type type)
{
	struct span key;
	int64_t seconds;

	if (type == CELL_FREE)
		return true;
	if (memchr(cell.ptr, '\n', cell.len))
		return false;
	cell = span_trim(cell);
	switch (type) {
	case CELL_JOB:
		return cell.len && is_digit(cell.ptr[0]) && !span_contains(cell, " ") &&
		       !span_contains(cell, "=");
	case CELL_STATE:
		return is_state(cell);
	case CELL_TIME:
		return is_time(cell);
	case CELL_DURATION:
		return is_no_amount(cell) || date_read_duration(cell, &seconds);
	case CELL_NUMBER:
		return is_no_amount(cell) ||
		       (is_digit(cell.ptr[0]) && cell_is_made_of(cell, "0123456789:.-KMGTPcn?"));
	case CELL_TRES:
		return cell.len == 0 || cell_is_tres_entry(cell, &key);
	default:
		return true;
	}
}
