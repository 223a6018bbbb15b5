/* Our seconds against sreport's, user by user, and what is known to part them. */
#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/check/checklist.h"
#include "gpuacct/model/runaways.h"
#include "gpuacct/model/selection.h"

enum {
	MOST_EXAMPLES = 5
};

/* Our GPU time in some hours, and what sreport adds to it for resizes. */
struct our_seconds {
	int64_t held, resized;
};

struct user_balance {
	const char *user;
	struct our_seconds all, rolled_up;
	struct sreport_user theirs;
	int64_t early_s;     /* the most that sreport may add for nodes that powered up */
	int64_t unexplained; /* above 0 if we count more */
};

struct balances {
	MAP(struct user_balance) of;			/* by user */
	int64_t resized_s, reserved_s, not_rolled_up_s; /* the differences that are explained */
	int64_t early_s;				/* by nodes that powered up */
	int64_t renamed_s;				/* that sreport has under another name */
	int64_t runaway_s;				/* that we cut */
	int64_t not_eligible_s;				/* of jobs that the rollup passes over */
	int64_t not_compared_s;				/* our GPU time outside the whole hours */
};

static struct user_balance *balance_of(struct balances *balances, const char *user)
{
	struct user_balance *balance = MAP_ADD(&balances->of, span_of(name_or_unknown(user)), NULL);

	balance->user = MAP_KEY(&balances->of, balance).ptr;
	return balance;
}

static void add_run(struct our_seconds *ours, const struct run *run, int64_t gpus,
		    struct window hours)
{
	ours->held += gpus * window_length(window_overlap(run_window(run), hours));
	ours->resized += gpus * window_length(sreport_charged_again(run, hours));
}

static void add_ours(struct balances *balances, const struct dataset *data,
		     const struct question *question, const struct audit *audit)
{
	struct window hours = audit->sreport.answer.hours;
	struct window rolled_up = { hours.since, audit->sreport.rolled_until };
	SCOPED(selection) selection = { 0 };

	selection_make(&selection, data, &question->filter, question->period.window);
	VECTOR_EACH(run, &data->runs.runs) {
		int64_t gpus = selection_count(&selection, run, RESOURCE_GPU);
		struct window held = window_overlap(run_window(run), question_so_far(question));
		struct window cut = runaway_time_cut(data, run);
		struct user_balance *balance;
		struct run uncut = *run;

		if (!gpus || !run->start || !selection.labels[run->labels])
			continue;
		if (!run->eligible) {
			balances->not_eligible_s += gpus * window_length(held);
			continue;
		}
		balance = balance_of(balances, run_label(&data->runs, run, FIELD_USER));
		uncut.end += (uint32_t)window_length(cut);
		add_run(&balance->all, &uncut, gpus, hours);
		add_run(&balance->rolled_up, &uncut, gpus, rolled_up);
		balances->runaway_s += gpus * window_length(window_overlap(cut, rolled_up));
		if (audit->sreport.resumes_nodes)
			balance->early_s += gpus * window_length(sreport_charged_early(run, hours));
		balances->not_compared_s +=
			gpus * (window_length(held) - window_length(window_overlap(held, hours)));
	}
}

/* A release that gets resizes right agrees too. */
static bool agrees(struct our_seconds ours, int64_t theirs)
{
	return theirs == ours.held || theirs == ours.held + ours.resized;
}

/* sreport shares out a reservation's idle time among those whom it is open to. */
static void explain_difference(struct balances *balances, struct user_balance *balance)
{
	int64_t theirs = balance->theirs.gpu_seconds;
	struct our_seconds ours = agrees(balance->all, theirs) ? balance->all : balance->rolled_up;
	int64_t resized = theirs == ours.held ? 0 : ours.resized;
	int64_t surplus = theirs - ours.held - resized;

	balances->not_rolled_up_s += balance->all.held - ours.held;
	balances->resized_s += resized;
	if (surplus >= 0 && surplus <= balance->theirs.reserved_s + balance->early_s) {
		balances->reserved_s += LESSER(surplus, balance->theirs.reserved_s);
		balances->early_s += GREATER(surplus - balance->theirs.reserved_s, 0);
	} else {
		balance->unexplained = -surplus;
	}
}

/* sreport's sums follow a rename, even for purged jobs. The archive keeps its own names. */
static void pair_renamed(struct balances *balances, struct user_balance *ours,
			 const struct audit *audit, struct intern *renamed)
{
	const bool is_given = intern_has(&audit->names.given, ours->user);
	SCOPED(buffer) change = { 0 };

	if (!audit->names.archive || ours->unexplained <= 0 ||
	    (ours->theirs.gpu_seconds && !is_given))
		return;
	VECTOR_EACH(theirs, &balances->of) {
		if (theirs->unexplained != -ours->unexplained)
			continue;
		balances->renamed_s += ours->unexplained;
		ours->unexplained = theirs->unexplained = 0;
		buffer_printf(&change, "%s=%s", ours->user, theirs->user);
		if (!is_given)
			intern_add(renamed, buffer_span(&change));
		break;
	}
}

static int by_difference(const void *left, const void *right)
{
	const struct user_balance *a = left, *b = right;
	int order = COMPARE(llabs(b->unexplained), llabs(a->unexplained));

	return order ? order : strcmp(a->user, b->user);
}

static void explain(struct check *check, int64_t gpu_seconds, const char *why)
{
	if (gpu_seconds)
		buffer_printf(&check->message, "; %" PRId64 " GPU-seconds %s", gpu_seconds, why);
}

static void list_differences(struct check *check, const struct balances *balances)
{
	SCOPED(buffer) example = { 0 };

	check->gpu_seconds = 0;
	VECTOR_EACH(balance, &balances->of) {
		if (!balance->unexplained)
			continue;
		check->gpu_seconds += llabs(balance->unexplained);
		buffer_reset(&example);
		buffer_printf(&example,
			      "%s has %" PRId64 " GPU-seconds here, and %" PRId64 " in sreport",
			      balance->user, balance->rolled_up.held, balance->theirs.gpu_seconds);
		if (check->count++ < MOST_EXAMPLES)
			intern_add(&check->examples, buffer_span(&example));
	}
}

/* After a purge the sums are all that is left, and a new rollup would lose them too. */
static void name_cause(struct check *check, const struct warnings *warnings, bool we_have_more)
{
	const enum warning_code loss =
		warnings->of[WARNING_PURGED].count ? WARNING_PURGED : WARNING_COVERAGE_GAP;

	if (warnings->of[loss].count) {
		buffer_add_string(&check->message,
				  ", whose sums outlive the jobs that are missing");
		check->remedy = warning_kinds[loss].remedy;
		return;
	}
	buffer_printf(&check->message, ", as when its rollup is stale after jobs were %s",
		      we_have_more ? "corrected, or users have no association"
				   : "corrected or deleted");
	check->remedy =
		"if sacct's jobs are right, so is a live report: refresh any archive or cache, "
		"and use --allow sreport. \"sacctmgr rollup\" adds what sreport lacks, but "
		"keeps a user's hours that no longer have a job";
}

void reconcile(struct check *check, const struct dataset *data, const struct question *question,
	       const struct audit *audit, const struct warnings *warnings, struct intern *renamed)
{
	struct balances balances = { 0 };
	bool we_have_more = false;
	int64_t users = 0;

	add_ours(&balances, data, question, audit);
	VECTOR_EACH(theirs, &audit->sreport.answer.users)
		balance_of(&balances, MAP_KEY(&audit->sreport.answer.users, theirs).ptr)->theirs =
			*theirs;
	VECTOR_EACH(balance, &balances.of) {
		explain_difference(&balances, balance);
		users += balance->all.held || balance->theirs.gpu_seconds;
	}
	VECTOR_EACH(balance, &balances.of) {
		pair_renamed(&balances, balance, audit, renamed);
		we_have_more |= balance->unexplained > 0;
	}
	VECTOR_SORT(&balances.of, by_difference);

	list_differences(check, &balances);
	if (check->count && !we_have_more && audit->sreport.hides_reservations) {
		check->verdict = VERDICT_SKIPPED;
		check->count = 0;
		intern_release(&check->examples);
		buffer_add_string(&check->message, "sreport has more, and PrivateData hides the "
						   "reservations that may explain it");
	} else if (check->count) {
		check->verdict = VERDICT_FOUND;
		buffer_printf(&check->message,
			      "%" PRId64 " of %" PRId64 " users differ from sreport", check->count,
			      users);
		name_cause(check, warnings, we_have_more);
	} else {
		buffer_printf(&check->message, "%" PRId64 " user%s reconciled with sreport", users,
			      text_plural(users));
	}
	explain(check, balances.resized_s, "more in sreport come from a resize in mid-hour");
	explain(check, balances.renamed_s, "are under another name in sreport");
	explain(check, balances.runaway_s, "more in sreport are of runaways, which are cut here");
	explain(check, balances.reserved_s, "more in sreport fit idle reservations");
	explain(check, balances.early_s,
		"more in sreport fit the time that nodes took to power up");
	explain(check, balances.not_eligible_s,
		"less in sreport are of jobs that have no Eligible time");
	explain(check, audit->sreport.absent_s,
		"more in sreport's capacity are of FUTURE nodes, or cloud nodes that were off");
	explain(check, balances.not_rolled_up_s, "are in hours that are not yet rolled up");
	explain(check, balances.not_compared_s,
		"are in part of an hour, not yet rolled up or beyond sreport's whole hours");

	MAP_RELEASE(&balances.of);
}
