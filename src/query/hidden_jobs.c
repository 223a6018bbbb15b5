#include "query/hidden_jobs.h"

#include "gpuacct/slurm/privacy.h"

static bool shows_other_users(struct query *query, const struct run_set *set)
{
	for (uint32_t id = 1; id <= set->labels.count; id++) {
		const struct run run = { .labels = id };

		if (privacy_is_stranger(&query->slurm, run_label(set, &run, FIELD_USER),
					run_label(set, &run, FIELD_ACCOUNT)))
			return true;
	}
	return false;
}

void hidden_jobs_check(struct query *query, const struct dataset *data, struct source *source)
{
	enum privacy privacy = privacy_of_accounting(&query->slurm, "jobs");

	if (privacy == PRIVACY_UNKNOWN && !query->sees_other_users)
		query->sees_other_users = shows_other_users(query, &data->runs);
	source->privacy_is_known = true;
	if (privacy == PRIVACY_HIDES)
		warnings_add(&source->warnings, WARNING_PRIVATE_DATA, 1,
			     "slurmdbd.conf has PrivateData=jobs, and %s is not an operator",
			     privacy_caller());
	else if (privacy == PRIVACY_UNKNOWN && !query->sees_other_users)
		warnings_add(&source->warnings, WARNING_PRIVATE_DATA, 1,
			     "Slurm does not tell the setting, %s is not an operator, and no other "
			     "user's job was shown",
			     privacy_caller());
}

/* Everyone sees their own jobs, and those of the accounts that they coordinate. */
static bool asks_only_for_own(struct query *query)
{
	const struct intern *users = &query->question->filter.names[FACET_USER];
	const struct intern *accounts = &query->question->filter.names[FACET_ACCOUNT];
	bool are_coordinated = accounts->count > 0;

	for (uint32_t id = 1; id <= accounts->count; id++)
		are_coordinated &=
			intern_has(privacy_coordinated(&query->slurm), intern_string(accounts, id));
	return are_coordinated || (users->count == 1 && intern_has(users, privacy_caller()));
}

void hidden_jobs_settle(struct query *query)
{
	struct dataset *data = query->data;

	VECTOR_EACH(source, &data->sources) {
		struct warning *warning = &source->warnings.of[WARNING_PRIVATE_DATA];

		if (!warning->count || !(query->sees_other_users || asks_only_for_own(query)))
			continue;
		if (!query->sees_other_users) {
			data->hidden = *warning;
			intern_add_string(&data->visible.names[FACET_USER], privacy_caller());
			intern_add_all(&data->visible.names[FACET_ACCOUNT],
				       privacy_coordinated(&query->slurm));
		}
		*warning = (struct warning){ 0 };
	}
}
