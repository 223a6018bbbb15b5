/* What PrivateData hides from the user who runs us. */
#pragma once

#include "gpuacct/slurm/commands.h"

enum privacy {
	PRIVACY_SHOWS,
	PRIVACY_HIDES,
	PRIVACY_UNKNOWN,
};

const char *privacy_caller(void);

/* For a kind of data, such as "jobs": by slurmdbd, and by a controller with this configuration. */
enum privacy privacy_of_accounting(struct slurm *slurm, const char *kind);
enum privacy privacy_of_controller(struct slurm *slurm, struct span config, const char *kind);

/* The accounts whose jobs the caller sees in any case. */
const struct intern *privacy_coordinated(struct slurm *slurm);

/* Whether PrivateData would hide a user's use of an account from a caller who is no operator. */
bool privacy_is_stranger(struct slurm *slurm, const char *user, const char *account);
