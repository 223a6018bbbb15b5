#include "gpuacct/slurm/privacy.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuacct/slurm/accounting.h"

/* From this release on, sacctmgr prints slurm.conf's PrivateData in the place of slurmdbd's. */
#define FIRST_TO_MISREPORT 2605

const char *privacy_caller(void)
{
	static char name[256];
	const struct passwd *caller = *name ? NULL : getpwuid(geteuid());

	if (!*name)
		snprintf(name, sizeof(name), "%s",
			 caller ? caller->pw_name : "a user with no name");
	return name;
}

static int take_rank(void *context, const struct reply *row, struct error *err)
{
	struct slurm *slurm = context;
	struct span level = reply_cell(row, "Admin"), accounts = reply_cell(row, "Coord Accounts"),
		    account;

	(void)err;
	if (!span_is_any_case(reply_cell(row, "User"), privacy_caller()))
		return 0;
	slurm->is_operator |= span_is(level, "Operator") || span_is(level, "Administrator");
	while (span_split(&accounts, ',', &account))
		intern_add(&slurm->coordinated, account);
	return 0;
}

static void ask_rank(struct slurm *slurm)
{
	struct words command;
	struct error unused;

	if (slurm->knows_rank)
		return;
	command = words_of("sacctmgr -P show user WithCoord");
	words_add(&command, "Names=%s", privacy_caller());
	words_add(&command, "format=User,AdminLevel,Coord");
	slurm_ask_table(slurm, command, "Admin", take_rank, slurm, &unused);
	slurm->knows_rank = true;
}

static bool sees_all(struct slurm *slurm, struct span config)
{
	struct span slurm_user = config_value(config, "SlurmUser"), name;

	if (span_split(&slurm_user, '(', &name) && span_is(name, privacy_caller()))
		return true;
	ask_rank(slurm);
	return slurm->is_operator;
}

enum privacy privacy_of_controller(struct slurm *slurm, struct span config, const char *kind)
{
	return geteuid() != 0 && config_lists(config_value(config, "PrivateData"), kind) &&
			       !sees_all(slurm, config)
		       ? PRIVACY_HIDES
		       : PRIVACY_SHOWS;
}

/* PrivateData is printed twice. The last is slurmdbd's, and that decides. */
enum privacy privacy_of_accounting(struct slurm *slurm, const char *kind)
{
	int release;

	if (geteuid() == 0)
		return PRIVACY_SHOWS;
	release = accounting_release(slurm);
	if (release && release < FIRST_TO_MISREPORT)
		return privacy_of_controller(slurm, buffer_span(&slurm->config), kind);
	return sees_all(slurm, buffer_span(&slurm->config)) ? PRIVACY_SHOWS : PRIVACY_UNKNOWN;
}

const struct intern *privacy_coordinated(struct slurm *slurm)
{
	ask_rank(slurm);
	return &slurm->coordinated;
}

bool privacy_is_stranger(struct slurm *slurm, const char *user, const char *account)
{
	return *user && *account && !span_is_any_case(span_of(user), privacy_caller()) &&
	       !intern_has(privacy_coordinated(slurm), account);
}
