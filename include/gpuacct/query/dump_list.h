/* Many dumps, of which only those that can change a period's figures have their rows read. */
#pragma once

#include "gpuacct/input/paths.h"
#include "gpuacct/query/query.h"

/* All zero is empty. */
struct dump_list {
	struct file_list files;
	struct dataset *heads; /* one for each file; emptied once it is read */
};

/*
 * Read the files' notes, and set the defaults of `data`. False, with `data` as it was, unless
 * there are several and all are dumps of ours. Release the list either way.
 */
bool dump_list_open(struct dump_list *list, const char *const *paths, size_t count,
		    struct dataset *data);

/* Add what the query's question needs to its dataset, not yet merged. */
int dump_list_read(struct dump_list *list, struct query *query, struct error *err);

void dump_list_release(struct dump_list *list);
