#include "render/groups.h"

#include "render/columns.h"

/* Under a budget's name, each grant is a group, and has the balance that its rows share. */
static struct group *group_of(struct groups *groups, const struct report *report,
			      const struct cell *cells)
{
	const bool has_budget = report->budget_key == 0;
	const int64_t grant =
		has_budget ? column_cell(report, cells, TOPIC_BUDGET, BUDGET_FROM).integer : 0;
	struct cell key = cells[0];
	SCOPED(buffer) name = { 0 };
	struct group *group;

	buffer_add(&name, BYTES_OF(grant));
	if (key.kind == CELL_INTEGER)
		buffer_add_number(&name, (uint64_t)key.integer, 1);
	else
		buffer_printf(&name, "=%s", key.kind == CELL_UNKNOWN ? "" : key.text);
	group = MAP_ADD(&groups->all, buffer_span(&name), NULL);
	if (group->sums)
		return group;
	group->sums = memory_zeroed(report->columns.count, sizeof(*group->sums));
	if (key.kind == CELL_TEXT || key.kind == CELL_NUMERAL)
		key.text = MAP_KEY(&groups->all, group).ptr + sizeof(grant) + 1;
	group->sums[0] = key;
	for (size_t i = 0; i < report->columns.count && has_budget; i++)
		if (report->columns.items[i].topic == TOPIC_BUDGET)
			group->sums[i] = cells[i];
	return group;
}

/* A sum with an unknown part is unknown. */
static void add_row(struct groups *groups, const struct report *report, size_t row)
{
	const struct cell *cells = report_row(report, row);
	struct group *group = group_of(groups, report, cells);

	for (size_t i = report->key_count; i < report->columns.count; i++) {
		if (!report->columns.items[i].adds_up)
			continue;
		if (group->rows.count == 0 || cells[i].kind == CELL_UNKNOWN)
			group->sums[i] = cells[i];
		else if (group->sums[i].kind == CELL_REAL)
			group->sums[i].real += cells[i].real;
		else
			group->sums[i].integer += cells[i].integer;
	}
	group->gpu_seconds += row_seconds(report, cells);
	*VECTOR_PUSH(&group->rows) = row;
}

static int by_size(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = COMPARE(b->gpu_seconds, a->gpu_seconds);

	return order ? order : COMPARE(a->rows.items[0], b->rows.items[0]);
}

void groups_make(struct groups *groups, const struct report *report)
{
	const struct column *first = report->columns.items;

	if (report->key_count < 2 || report->row_count == 0 || first->is_id || report->has_others)
		return;
	for (size_t row = 0; row < report->row_count; row++)
		add_row(groups, report, row);
	VECTOR_EACH(group, &groups->all) {
		struct cell *standard = group->sums + report->key_count;

		standard[COLUMN_GPU_HOURS] = cell_hours(group->gpu_seconds);
		standard[COLUMN_SHARE_PERCENT] =
			cell_percent(group->gpu_seconds, report->gpu_seconds);
	}
	if (!report->sorted_by && !first->time)
		VECTOR_SORT(&groups->all, by_size);
	if (groups->all.count == report->row_count)
		groups_release(groups);
}

void groups_release(struct groups *groups)
{
	VECTOR_EACH(group, &groups->all) {
		free(group->sums);
		free(group->rows.items);
	}
	MAP_RELEASE(&groups->all);
}
