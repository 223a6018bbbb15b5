#include "gpuacct/slurm/sacct_command.h"

#include "gpuacct/model/fields.h"

/* No free text is first or last in the table, where a line break in it could hide. */
static void add_columns(struct words *command, unsigned fields)
{
	const struct sacct_column *column;
	SCOPED(intern) names = { 0 };

	for (size_t i = 0; (column = sacct_column_at(i)); i++)
		if ((column->uses & ASKED) ||
		    ((column->uses & ASKED_IF_NEEDED) && (fields & BIT(column->field))))
			intern_add_string(&names, column->name);
	words_add(command, "-o");
	words_add_list(command, "", &names);
}

struct words sacct_command(const struct job_request *request, const char *delimiter)
{
	struct words command = words_of("sacct -a -X -D -P");

	words_add(&command, "--delimiter=%s", delimiter);
	if (request->jobs)
		words_add_list(&command, "--jobs=", request->jobs);
	else
		words_add_window(&command, "-S ", "-E ", request->window);
	if (request->is_by_state)
		words_add_all(&command, "-s R,PD");
	if (*request->cluster) {
		words_add(&command, "-M");
		words_add(&command, "%s", request->cluster);
	}
	add_columns(&command, request->fields);
	return command;
}

struct words sacct_suspensions_command(const char *cluster, const struct intern *jobs)
{
	struct words command =
		words_of("sacct -a -X -D -P --delimiter=| -o JobID,Start,Suspended -M");

	words_add(&command, "%s", cluster);
	words_add_list(&command, "--jobs=", jobs);
	return command;
}

bool sacct_found_it_too_wide(const struct child *sacct)
{
	return span_contains(buffer_span(&sacct->messages), "Too wide of a date range") ||
	       span_contains(buffer_span(&sacct->messages), "exceeds size limit");
}
