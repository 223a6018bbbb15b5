/* Rates, budgets, groups and capacity: a table is read, or refused with its name. */
#include "fuzz/fuzz.h"

#include "gpuacct/tables/table_file.h"

static void fuzz(struct span input)
{
	static struct zone zone;
	struct error err;

	require(zone.eras.count || zone_load(&zone, "Europe/Madrid", INT64_MAX, &err) == 0);
	/* Loading a file refuses NUL before a table sees it. */
	if (memchr(input.ptr, '\0', input.len))
		return;
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
		struct tables tables = { 0 };

		if (table_text_read(input, "input", kind, &tables, &err) < 0 ||
		    tables_set_zone(&tables, &zone, &err) < 0)
			require(strstr(err.text, "input"));
		tables_release(&tables);
	}
}
