#include "sacct/columns.h"

#include <strings.h>

#include "gpuacct/input/dates.h"
#include "gpuacct/input/sheet.h"

/* Columns with no role are here because their types tell how to repair a row. */
static const struct column_kind kinds[] = {
	{ "User", CELL_LINE, ROLE_USER },
	{ "Cluster", CELL_LINE, ROLE_CLUSTER },
	{ "Account", CELL_LINE, ROLE_ACCOUNT },
	{ "Partition", CELL_LINE, ROLE_PARTITION },
	{ "QOS", CELL_LINE, ROLE_QOS },
	{ "State", CELL_STATE, ROLE_STATE },
	{ "Timelimit", CELL_DURATION, ROLE_TIMELIMIT },
	{ "TimelimitRaw", CELL_NUMBER, ROLE_TIMELIMIT },
	{ "JobID", CELL_JOB, ROLE_JOB },
	{ "JobIDRaw", CELL_JOB, ROLE_JOB },
	{ "JobName", CELL_FREE, ROLE_NAME },
	{ "SubmitEpoch", CELL_TIME, ROLE_SUBMIT },
	{ "Submit", CELL_TIME, ROLE_SUBMIT },
	{ "EligibleEpoch", CELL_TIME, ROLE_ELIGIBLE },
	{ "Eligible", CELL_TIME, ROLE_ELIGIBLE },
	{ "StartEpoch", CELL_TIME, ROLE_START },
	{ "Start", CELL_TIME, ROLE_START },
	{ "EndEpoch", CELL_TIME, ROLE_END },
	{ "End", CELL_TIME, ROLE_END },
	{ "SeenEpoch", CELL_TIME, ROLE_SEEN },
	{ "ElapsedRaw", CELL_NUMBER, ROLE_ELAPSED },
	{ "Elapsed", CELL_DURATION, ROLE_ELAPSED },
	{ "Suspended", CELL_DURATION, ROLE_SUSPENDED },
	{ "AllocTRES", CELL_TRES, ROLE_TRES },
	{ "AllocGRES", CELL_LINE, ROLE_GRES },

	{ "AdminComment", CELL_FREE, ROLE_NONE },
	{ "Comment", CELL_FREE, ROLE_NONE },
	{ "Constraints", CELL_FREE, ROLE_NONE },
	{ "Container", CELL_FREE, ROLE_NONE },
	{ "Extra", CELL_FREE, ROLE_NONE },
	{ "Licenses", CELL_FREE, ROLE_NONE },
	{ "StdErr", CELL_FREE, ROLE_NONE },
	{ "StdIn", CELL_FREE, ROLE_NONE },
	{ "StdOut", CELL_FREE, ROLE_NONE },
	{ "SubmitLine", CELL_FREE, ROLE_NONE },
	{ "SystemComment", CELL_FREE, ROLE_NONE },
	{ "WCKey", CELL_FREE, ROLE_NONE },
	{ "WorkDir", CELL_FREE, ROLE_NONE },

	{ "Flags", CELL_LIST, ROLE_NONE },
	{ "NodeList", CELL_LIST, ROLE_NONE },
	{ "ReqGRES", CELL_LINE, ROLE_NONE },
	{ "ReqTRES", CELL_TRES, ROLE_NONE },
	{ "CPUTime", CELL_DURATION, ROLE_NONE },
	{ "Planned", CELL_DURATION, ROLE_NONE },
	{ "Reserved", CELL_DURATION, ROLE_NONE },
	{ "AllocCPUS", CELL_NUMBER, ROLE_NONE },
	{ "AllocNodes", CELL_NUMBER, ROLE_NONE },
	{ "AssocID", CELL_NUMBER, ROLE_NONE },
	{ "ConsumedEnergyRaw", CELL_NUMBER, ROLE_NONE },
	{ "CPUTimeRaw", CELL_NUMBER, ROLE_NONE },
	{ "DBIndex", CELL_NUMBER, ROLE_NONE },
	{ "DerivedExitCode", CELL_NUMBER, ROLE_NONE },
	{ "ExitCode", CELL_NUMBER, ROLE_NONE },
	{ "GID", CELL_NUMBER, ROLE_NONE },
	{ "NCPUS", CELL_NUMBER, ROLE_NONE },
	{ "NNodes", CELL_NUMBER, ROLE_NONE },
	{ "NTasks", CELL_NUMBER, ROLE_NONE },
	{ "Priority", CELL_NUMBER, ROLE_NONE },
	{ "ReqCPUS", CELL_NUMBER, ROLE_NONE },
	{ "ReqMem", CELL_NUMBER, ROLE_NONE },
	{ "ReqNodes", CELL_NUMBER, ROLE_NONE },
	{ "SystemCPU", CELL_NUMBER, ROLE_NONE },
	{ "TotalCPU", CELL_NUMBER, ROLE_NONE },
	{ "UID", CELL_NUMBER, ROLE_NONE },
	{ "UserCPU", CELL_NUMBER, ROLE_NONE },
};

const struct column_kind *column_kind_named(struct span heading)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (sheet_heading_is(heading, kinds[i].name))
			return &kinds[i];
	return NULL;
}

const struct column_kind *column_kind_abbreviated(struct span start)
{
	const struct column_kind *first = NULL;

	for (size_t i = 0; i < ARRAY_LEN(kinds) && start.len; i++)
		if (strncasecmp(kinds[i].name, start.ptr, start.len) == 0 &&
		    (!first || strcasecmp(kinds[i].name, first->name) < 0))
			first = &kinds[i];
	return first;
}

enum state_class cell_state(struct span cell, struct span *word)
{
	static const struct {
		const char *name;
		enum state_class class;
	} states[] = {
		{ "COMPLETED", STATE_FINAL },	{ "CANCELLED", STATE_FINAL },
		{ "FAILED", STATE_FINAL },	{ "TIMEOUT", STATE_FINAL },
		{ "NODE_FAIL", STATE_FINAL },	{ "OUT_OF_MEMORY", STATE_FINAL },
		{ "PREEMPTED", STATE_FINAL },	{ "BOOT_FAIL", STATE_FINAL },
		{ "DEADLINE", STATE_FINAL },	{ "REQUEUED", STATE_FINAL },
		{ "RUNNING", STATE_RUNNING },	{ "SUSPENDED", STATE_RUNNING },
		{ "RESIZING", STATE_RESIZING }, { "PENDING", STATE_OTHER },
		{ "REVOKED", STATE_OTHER },	{ "?", STATE_OTHER },
	};
	bool is_cut;

	cell = span_trim(cell);
	span_split(&cell, ' ', word);
	is_cut = word->len > 3 && word->ptr[word->len - 1] == '+';
	word->len -= is_cut;
	for (size_t i = 0; i < ARRAY_LEN(states); i++) {
		size_t same = 0;

		while (same < word->len &&
		       to_lower(word->ptr[same]) == to_lower(states[i].name[same]) &&
		       states[i].name[same])
			same++;
		if (same == word->len && (is_cut || !states[i].name[same])) {
			*word = span_of(states[i].name);
			return states[i].class;
		}
	}
	return STATE_UNKNOWN;
}

bool cell_is_no_time(struct span cell)
{
	return cell.len == 0 || span_is(cell, "0") || span_is_any_case(cell, "Unknown") ||
	       span_is_any_case(cell, "None") || span_is(cell, "4294967294") ||
	       span_is(cell, "4294967295");
}

bool cell_is_tres_entry(struct span text, struct span *key)
{
	static const char *const plain[] = { "billing", "cpu",	 "energy", "mem",
					     "node",	"pages", "vmem" };
	static const char *const families[] = { "gres/", "license/", "bb/", "fs/", "ic/" };

	if (!span_split(&text, '=', key) || text.len == 0)
		return false;
	for (size_t i = 0; i < ARRAY_LEN(plain); i++)
		if (span_is(*key, plain[i]))
			return true;
	for (size_t i = 0; i < ARRAY_LEN(families); i++)
		if (span_starts(*key, families[i]))
			return true;
	return false;
}

static bool is_made_of(struct span text, const char *bytes)
{
	for (size_t i = 0; i < text.len; i++)
		if (!text.ptr[i] || !strchr(bytes, text.ptr[i]))
			return false;
	return true;
}

static bool is_no_amount(struct span cell)
{
	return cell.len == 0 || span_is(cell, "INVALID") || span_is(cell, "UNLIMITED") ||
	       span_is(cell, "Partition_Limit");
}

/* Slurm may add states, but spells them all alike. */
static bool is_state(struct span cell)
{
	struct span word;

	return cell_state(cell, &word) != STATE_UNKNOWN ||
	       (cell.len > 3 && is_made_of(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
}

static bool is_time(struct span cell)
{
	enum day_order order = DAY_ORDER_UNKNOWN;
	int64_t epoch;

	return cell_is_no_time(cell) || (cell.len == 10 && span_to_number(cell, &epoch)) ||
	       date_observe(cell, &order) != DATE_NONE;
}

bool cell_fits(struct span cell, enum cell_type type)
{
	struct span key;
	int64_t seconds;

	if (type == CELL_FREE)
		return true;
	if (memchr(cell.ptr, '\n', cell.len))
		return false;
	cell = span_trim(cell);
	switch (type) {
	case CELL_JOB:
		return cell.len && is_digit(cell.ptr[0]) && !span_contains(cell, " ") &&
		       !span_contains(cell, "=");
	case CELL_STATE:
		return is_state(cell);
	case CELL_TIME:
		return is_time(cell);
	case CELL_DURATION:
		return is_no_amount(cell) || date_read_duration(cell, &seconds);
	case CELL_NUMBER:
		return is_no_amount(cell) ||
		       (is_digit(cell.ptr[0]) && is_made_of(cell, "0123456789:.-KMGTPcn?"));
	case CELL_TRES:
		return cell.len == 0 || cell_is_tres_entry(cell, &key);
	default:
		return true;
	}
}
