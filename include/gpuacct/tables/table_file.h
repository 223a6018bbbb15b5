/* Reading the tables of gpuacct-tables(5). */
#pragma once

#include "gpuacct/model/tables.h"

enum table_kind {
	TABLE_RATES,
	TABLE_BUDGETS,
	TABLE_GROUPS,
	TABLE_WEIGHTS,
	TABLE_CAPACITY,
	TABLE_CONTACTS,
	TABLE_ADJUSTMENTS,
	TABLE_KIND_COUNT
};

/* `path` must outlast the tables. Dates stay wall times until tables_set_zone(). */
int table_file_read(const char *path, enum table_kind kind, struct tables *tables,
		    struct error *err);

/* The same for text that is already at hand. */
int table_text_read(struct span text, const char *path, enum table_kind kind, struct tables *tables,
		    struct error *err);
