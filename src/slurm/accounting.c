#include "gpuacct/slurm/accounting.h"

#include <time.h>
#include <unistd.h>

#define SHOW_CONFIG "sacctmgr show config"
/* The jobs of a deleted account still belong to its parent. */
#define SHOW_TREE "sacctmgr -P show assoc WithDeleted User= format=Cluster,Account,ParentName"

void accounting_config_ahead(struct slurm *slurm)
{
	slurm_ask_ahead(slurm, words_of(SHOW_CONFIG));
}

void accounting_tree_ahead(struct slurm *slurm)
{
	slurm_ask_ahead(slurm, words_of(SHOW_TREE));
}

int accounting_config(struct slurm *slurm, struct error *err)
{
	if (slurm->config.len || slurm_ask(slurm, words_of(SHOW_CONFIG), &slurm->config, err) == 0)
		return 0;
	buffer_reset(&slurm->config);
	return -1;
}

struct name_list {
	const char *command, *heading, *prefix;
	struct intern *names;
};

static int take_name(void *context, const struct reply *row, struct error *err)
{
	const struct name_list *list = context;
	struct span name = reply_cell(row, list->heading);

	(void)err;
	if (span_skip(&name, list->prefix))
		intern_add(list->names, name);
	return 0;
}

static int ask_names(struct slurm *slurm, struct name_list list, struct intern *names,
		     struct error *err)
{
	list.names = names;
	return slurm_ask_table(slurm, words_of(list.command), list.heading, take_name, &list, err);
}

int accounting_names(struct slurm *slurm, enum facet facet, struct intern *names, struct error *err)
{
	static const struct name_list lists[FACET_COUNT] = {
		[FACET_CLUSTER] = { "sacctmgr -P show cluster WithDeleted format=Cluster",
				    "Cluster", .prefix = "" },
		[FACET_PARTITION] = { "sinfo -a -o %R", "PARTITION", .prefix = "" },
		[FACET_GPU_TYPE] = { "sacctmgr -P show tres format=Name", "Name",
				     .prefix = "gpu:" },
		[FACET_ACCOUNT] = { "sacctmgr -P show account format=Account", "Account",
				    .prefix = "" },
		[FACET_USER] = { "sacctmgr -P show user format=User", "User", .prefix = "" },
		[FACET_QOS] = { "sacctmgr -P show qos format=Name", "Name", .prefix = "" },
	};

	return ask_names(slurm, lists[facet], names, err);
}

int accounting_local_cluster(struct slurm *slurm, struct intern *names, struct error *err)
{
	return ask_names(slurm,
			 (struct name_list){ "sacctmgr -P show event format=Cluster,NodeName",
					     "Cluster", .prefix = "" },
			 names, err);
}

int accounting_deleted_clusters(struct slurm *slurm, struct intern *deleted, struct error *err)
{
	SCOPED(intern) all = { 0 }, alive = { 0 };
	const struct name_list list = { "sacctmgr -P show cluster format=Cluster", "Cluster",
					.prefix = "" };

	if (accounting_names(slurm, FACET_CLUSTER, &all, err) < 0 ||
	    ask_names(slurm, list, &alive, err) < 0)
		return -1;
	for (uint32_t id = 1; id <= all.count; id++)
		if (!intern_find(&alive, intern_span(&all, id)))
			intern_add(deleted, intern_span(&all, id));
	return 0;
}

struct federation {
	const char *member;
	MAP(struct intern) members; /* by federation */
	struct intern own;
};

static int take_member(void *context, const struct reply *row, struct error *err)
{
	struct federation *federation = context;
	struct span name = reply_cell(row, "Federation"), cluster = reply_cell(row, "Cluster");

	(void)err;
	if (name.len)
		intern_add(MAP_ADD(&federation->members, name, NULL), cluster);
	if (span_is(cluster, federation->member))
		intern_add(&federation->own, name);
	return 0;
}

int accounting_federation(struct slurm *slurm, const char *member, struct intern *clusters,
			  struct error *err)
{
	struct federation federation = { .member = member };
	int result = slurm_ask_table(
		slurm, words_of("sacctmgr -P show cluster WithFed format=Cluster,Federation"),
		"Cluster", take_member, &federation, err);

	VECTOR_EACH(members, &federation.members) {
		if (intern_find(&federation.own, MAP_KEY(&federation.members, members)))
			intern_add_all(clusters, members);
		intern_release(members);
	}
	MAP_RELEASE(&federation.members);
	intern_release(&federation.own);
	return result;
}

int accounting_release(struct slurm *slurm)
{
	struct span version;
	struct error unused;
	int64_t year, month;

	accounting_config(slurm, &unused);
	version = config_value(buffer_span(&slurm->config), "SLURM_VERSION");
	if (!span_take_digits(&version, 2, 2, &year) || !span_skip(&version, ".") ||
	    !span_take_digits(&version, 2, 2, &month))
		return 0;
	return (int)(year * 100 + month);
}

/* Slurm purges whole units, by the machine's clocks: 2 months keeps the two before this one. */
int64_t accounting_purged_until(struct slurm *slurm, const char *setting)
{
	struct error unused;
	struct span age;
	time_t now = time(NULL);
	struct tm local = { 0 };
	int64_t count;

	accounting_config(slurm, &unused);
	age = config_value(buffer_span(&slurm->config), setting);
	if (!span_take_digits(&age, 1, 6, &count) || !localtime_r(&now, &local))
		return 0;
	local.tm_sec = local.tm_min = 0;
	if (span_contains(age, "hour"))
		return GREATER(mktime(&local) - count * HOUR_S, 0);
	local.tm_hour = 0;
	local.tm_isdst = -1;
	if (span_contains(age, "day")) {
		local.tm_mday -= (int)count;
	} else {
		local.tm_mday = 1;
		local.tm_mon -= (int)count;
	}
	now = mktime(&local);
	return GREATER(now, 0);
}

struct tree_reading {
	struct account_tree *tree;
	struct window window;
	int64_t taken;
};

static int take_parent(void *context, const struct reply *row, struct error *err)
{
	struct tree_reading *reading = context;
	struct span parent = reply_cell(row, "ParentName"), account = reply_cell(row, "Account");

	(void)err;
	/* Older releases head the column "Par Name". */
	if (parent.len == 0)
		parent = reply_cell(row, "Par Name");
	if (parent.len)
		account_tree_add(reading->tree, reply_cell(row, "Cluster"), account, parent,
				 reading->window, reading->taken);
	return 0;
}

/* Under PrivateData=users, Slurm shows only the caller's own branch of the tree, in silence. */
static int check_users_are_shown(struct slurm *slurm, struct error *err)
{
	const struct name_list list = { "sacctmgr -P show user Names=root format=User", "User",
					.prefix = "" };
	SCOPED(intern) users = { 0 };

	if (ask_names(slurm, list, &users, err) < 0)
		return -1;
	if (!intern_has(&users, "root"))
		return error_set(err, "PrivateData=users in slurmdbd.conf hides the account tree");
	return 0;
}

int accounting_tree(struct slurm *slurm, struct window window, int64_t taken,
		    struct account_tree *tree, struct error *err)
{
	struct tree_reading reading = { tree, window, taken };

	if ((geteuid() == 0 || check_users_are_shown(slurm, err) == 0) &&
	    slurm_ask_table(slurm, words_of(SHOW_TREE), "Account", take_parent, &reading, err) == 0)
		return 0;
	account_tree_release(tree);
	return -1;
}
