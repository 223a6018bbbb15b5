#include "gpuacct/slurm/accounting.h"

#include <pwd.h>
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
		[FACET_CLUSTER] = { "sacctmgr -P show cluster format=Cluster", "Cluster",
				    .prefix = "" },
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

static int take_rank(void *context, const struct reply *row, struct error *err)
{
	struct span level = reply_cell(row, "Admin");

	(void)err;
	*(bool *)context |= span_is(level, "Operator") || span_is(level, "Administrator");
	return 0;
}

static bool is_operator(struct slurm *slurm, const char *user)
{
	struct words command;
	struct error unused;

	if (slurm->knows_rank)
		return slurm->is_operator;
	command = words_of("sacctmgr -P show user");
	words_add(&command, "Names=%s", user);
	words_add(&command, "format=User,AdminLevel");
	slurm_ask_table(slurm, command, "Admin", take_rank, &slurm->is_operator, &unused);
	slurm->knows_rank = true;
	return slurm->is_operator;
}

const char *accounting_hidden_from(struct slurm *slurm, struct span config, const char *kind)
{
	const struct passwd *caller;
	struct span slurm_user = config_value(config, "SlurmUser"), name;

	if (geteuid() == 0 || !config_lists(config_value(config, "PrivateData"), kind))
		return NULL;
	caller = getpwuid(geteuid());
	if (!caller)
		return "a user with no name";
	if ((span_split(&slurm_user, '(', &name) && span_is(name, caller->pw_name)) ||
	    is_operator(slurm, caller->pw_name))
		return NULL;
	return caller->pw_name;
}

struct tree_reading {
	struct account_tree *tree;
	int64_t now;
};

static int take_parent(void *context, const struct reply *row, struct error *err)
{
	const struct tree_reading *reading = context;
	struct span parent = reply_cell(row, "ParentName");

	(void)err;
	/* Older releases head the column "Par Name". */
	if (parent.len == 0)
		parent = reply_cell(row, "Par Name");
	if (parent.len)
		account_tree_add(reading->tree, reply_cell(row, "Cluster"),
				 reply_cell(row, "Account"), parent, reading->now);
	return 0;
}

int accounting_tree(struct slurm *slurm, int64_t now, struct account_tree *tree, struct error *err)
{
	int result = slurm_ask_table(slurm, words_of(SHOW_TREE), "Account", take_parent,
				     &(struct tree_reading){ tree, now }, err);

	/* Slurm would show no account, or only those that the caller coordinates, in silence. */
	if (result == 0 && geteuid() != 0 && accounting_config(slurm, err) == 0 &&
	    accounting_hidden_from(slurm, buffer_span(&slurm->config), "users"))
		result =
			error_set(err, "PrivateData=users in slurmdbd.conf hides the account tree");
	if (result < 0)
		account_tree_release(tree);
	return result;
}
