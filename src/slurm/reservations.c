#include "gpuacct/slurm/reservations.h"

#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/resources.h"

/* A reservation outlasts the association of a user who has left. */
#define SHOW_ASSOCIATIONS "sacctmgr -P show assoc WithDeleted format=Cluster,ID,Account,User"

static void pass_host(void *context, struct span name)
{
	(void)context;
	(void)name;
}

/* Even on failure, *window is the time that the row may have. */
static bool read_row(const struct reply *reply, const struct zone *zone, struct window *window,
		     int64_t *id)
{
	struct holding holding;
	struct error unused;
	const bool has_start = reply_time(reply, "TimeStart", zone, &window->since, &unused) == 0 &&
			       window->since < INT64_MAX;
	const bool has_end = reply_time(reply, "TimeEnd", zone, &window->until, &unused) == 0;

	window->since = has_start ? window->since : 0;
	window->until = has_end ? window->until : INT64_MAX;
	return has_start && has_end && span_to_number(reply_cell(reply, "ID"), id) &&
	       tres_parse(reply_cell(reply, "TRES"), &holding, &unused) == 0 &&
	       hostlist_each(reply_cell(reply, "NodeName"), pass_host, NULL, &unused) == 0;
}

static void add_row(const struct reply *reply, struct reservations_request request,
		    struct reservation_set *set, struct windows *known)
{
	struct reservation row = { .taken = request.taken };
	struct intern *texts = &set->texts;
	int64_t id;

	if (!read_row(reply, request.zone, &row.window, &id)) {
		windows_remove(known, row.window);
		return;
	}
	row.is_active = row.window.until > request.now;
	row.window.until = LESSER(row.window.until, request.now);
	if (!windows_meet(row.window, request.window))
		return;
	row.cluster = intern_add_string(texts, request.cluster);
	row.id = intern_add(texts, reply_cell(reply, "ID"));
	row.name = intern_add(texts, reply_cell(reply, "Name"));
	row.nodes = intern_add(texts, reply_cell(reply, "NodeName"));
	row.tres = intern_add(texts, reply_cell(reply, "TRES"));
	row.flags = intern_add(texts, reply_cell(reply, "Flags"));
	row.owners = intern_add(texts, reply_cell(reply, "Assocs"));
	*VECTOR_PUSH(&set->rows) = row;
}

int reservations_parse(struct span text, struct reservations_request request,
		       struct reservation_set *set, struct error *err)
{
	struct windows known = { 0 };
	struct reply reply;

	if (reply_open(&reply, text, "ID", err) < 0)
		return error_prefix(err, "sacctmgr show reservation");
	windows_append(&known, (struct window){ request.window.since,
						LESSER(request.window.until, request.now) });
	for (int result; (result = reply_next(&reply, err));) {
		if (result < 0)
			known.count = 0;
		else if (span_is(reply_cell(&reply, "Cluster"), request.cluster))
			add_row(&reply, request, set, &known);
	}
	VECTOR_EACH(window, &known)
		reservation_set_add_known(set, span_of(request.cluster), *window);
	free(known.items);
	return 0;
}

struct association {
	struct span user, account;
};

/* Users= gives each of a user's associations, and Accounts= only the account's own. */
static void add_owner(const struct association *association, struct intern *named,
		      struct buffer *owners)
{
	const uint32_t count = named->count;
	SCOPED(buffer) owner = { 0 };

	buffer_add_string(&owner, association->user.len ? "" : "account ");
	buffer_add(&owner, association->user.len ? association->user : association->account);
	if (intern_add(named, buffer_span(&owner)) > count)
		buffer_join(owners, ",", owner.data);
}

void reservations_name_owners(struct reservation_set *set, const char *cluster,
			      struct span associations)
{
	MAP(struct association) by_id = { 0 };
	struct error unused;
	struct reply reply;

	if (reply_open(&reply, associations, "ID", &unused) == 0)
		for (int result; (result = reply_next(&reply, &unused));)
			if (result > 0 && reply_cell(&reply, "ID").len &&
			    span_is(reply_cell(&reply, "Cluster"), cluster))
				*MAP_ADD(&by_id, reply_cell(&reply, "ID"), NULL) =
					(struct association){ reply_cell(&reply, "User"),
							      reply_cell(&reply, "Account") };
	VECTOR_EACH(row, &set->rows) {
		struct span rest = intern_span(&set->texts, row->owners), id;
		SCOPED(buffer) owners = { 0 };
		SCOPED(intern) named = { 0 };

		while (span_split(&rest, ',', &id))
			if (MAP_FIND(&by_id, id))
				add_owner(MAP_FIND(&by_id, id), &named, &owners);
		row->owners = intern_add(&set->texts, buffer_span(&owners));
	}
	MAP_RELEASE(&by_id);
}

int64_t reservations_purged_until(struct slurm *slurm)
{
	return accounting_purged_until(slurm, "PurgeResvAfter");
}

/* Nothing escapes a name, so it comes last. */
static struct words command_for(struct reservations_request request)
{
	struct words command = words_of("sacctmgr -P show reservation");

	words_add(&command, "Clusters=%s", request.cluster);
	words_add_window(&command, "Start=", "End=", request.window);
	words_add(&command, "format=Cluster,ID,Start,End,TRES,Flags,NodeName,Assoc,Name");
	return command;
}

int reservations_ask(struct slurm *slurm, struct reservations_request request,
		     struct reservation_set *set, struct error *err)
{
	SCOPED(reservation_set) answer = { 0 };
	SCOPED(buffer) text = { 0 };

	if (slurm_ask(slurm, command_for(request), &text, err) < 0 ||
	    reservations_parse(buffer_span(&text), request, &answer, err) < 0)
		return -1;
	if (answer.rows.count && !slurm->has_asked_associations) {
		slurm->has_asked_associations = true;
		if (slurm_ask(slurm, words_of(SHOW_ASSOCIATIONS), &slurm->associations, err) < 0)
			buffer_reset(&slurm->associations);
	}
	if (answer.rows.count)
		reservations_name_owners(&answer, request.cluster,
					 buffer_span(&slurm->associations));
	reservation_set_doubt(&answer, reservations_purged_until(slurm));
	reservation_set_add_all(set, &answer, NULL, ALL_TIME);
	return 0;
}
