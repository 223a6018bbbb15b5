#include "gpuacct/model/fields.h"

static const struct sacct_column columns[] = {
	{ "User", CELL_LINE, FIELD_USER, ASKED | DUMPED },
	{ "JobID", CELL_JOB, FIELD_JOB, ASKED | DUMPED },
	{ "JobName", CELL_FREE, FIELD_NAME, ASKED_IF_NEEDED | DUMPED },
	{ "Start", CELL_TIME, FIELD_START, ASKED | DUMPED | FOR_PEOPLE },
	{ "End", CELL_TIME, FIELD_END, ASKED | DUMPED | FOR_PEOPLE },
	{ "ElapsedRaw", CELL_NUMBER, FIELD_ELAPSED, FOR_PEOPLE },
	{ "Elapsed", CELL_DURATION, FIELD_ELAPSED, DUMPED | FOR_PEOPLE },
	{ "AllocTRES", CELL_TRES, FIELD_TRES, ASKED | DUMPED },
	{ "Cluster", CELL_LINE, FIELD_CLUSTER, ASKED | DUMPED },
	{ "Account", CELL_LINE, FIELD_ACCOUNT, ASKED | DUMPED },
	{ "Partition", CELL_LINE, FIELD_PARTITION, ASKED | DUMPED },
	{ "QOS", CELL_LINE, FIELD_QOS, ASKED | DUMPED },
	{ "State", CELL_STATE, FIELD_STATE, ASKED | DUMPED },
	{ "Timelimit", CELL_DURATION, FIELD_TIMELIMIT, ASKED | DUMPED },
	{ "AdminComment", CELL_FREE, FIELD_ADMIN_COMMENT, ASKED_IF_NEEDED },
	{ "Submit", CELL_TIME, FIELD_SUBMIT, ASKED | FOR_PEOPLE },
	{ "Eligible", CELL_TIME, FIELD_ELIGIBLE, ASKED | FOR_PEOPLE },
	{ "SubmitEpoch", CELL_TIME, FIELD_SUBMIT, DUMPED | ONLY_IN_DUMPS },
	{ "EligibleEpoch", CELL_TIME, FIELD_ELIGIBLE, DUMPED | ONLY_IN_DUMPS },
	{ "StartEpoch", CELL_TIME, FIELD_START, DUMPED | ONLY_IN_DUMPS },
	{ "EndEpoch", CELL_TIME, FIELD_END, DUMPED | ONLY_IN_DUMPS },
	{ "SeenEpoch", CELL_TIME, FIELD_SEEN, DUMPED | ONLY_IN_DUMPS },

	/* Since version 2 of the dump. */
	{ "JobIDRaw", CELL_JOB, FIELD_RAW_JOB, ASKED_IF_NEEDED | DUMPED },
	{ "NodeList", CELL_LIST, FIELD_NODES, ASKED_IF_NEEDED | DUMPED },
	{ "Reservation", CELL_LINE, FIELD_RESERVATION, ASKED_IF_NEEDED | DUMPED },
	{ "WCKey", CELL_FREE, FIELD_WCKEY, ASKED_IF_NEEDED | DUMPED },
	{ "ReqTRES", CELL_TRES, FIELD_REQUEST, ASKED_IF_NEEDED | DUMPED },
	{ "CapturedEpoch", CELL_NUMBER, FIELD_CAPTURED, DUMPED | ONLY_IN_DUMPS },
	{ "ReservationId", CELL_NUMBER, FIELD_RESERVATION_ID, ASKED_IF_NEEDED | DUMPED },

	/* Read from other people's files. */
	{ "TimelimitRaw", CELL_NUMBER, FIELD_TIMELIMIT, 0 },
	{ "Suspended", CELL_DURATION, FIELD_SUSPENDED, 0 },
	{ "AllocGRES", CELL_LINE, FIELD_GRES, 0 },
	{ "UID", CELL_NUMBER, FIELD_UID, 0 },

	/* Not read, but their types tell how to repair a row. */
	{ "Comment", CELL_FREE, FIELD_NONE, 0 },
	{ "Constraints", CELL_FREE, FIELD_NONE, 0 },
	{ "Container", CELL_FREE, FIELD_NONE, 0 },
	{ "Extra", CELL_FREE, FIELD_NONE, 0 },
	{ "Licenses", CELL_FREE, FIELD_NONE, 0 },
	{ "StdErr", CELL_FREE, FIELD_NONE, 0 },
	{ "StdIn", CELL_FREE, FIELD_NONE, 0 },
	{ "StdOut", CELL_FREE, FIELD_NONE, 0 },
	{ "SubmitLine", CELL_FREE, FIELD_NONE, 0 },
	{ "SystemComment", CELL_FREE, FIELD_NONE, 0 },
	{ "WorkDir", CELL_FREE, FIELD_NONE, 0 },

	{ "Flags", CELL_LIST, FIELD_NONE, 0 },
	{ "ReqGRES", CELL_LINE, FIELD_NONE, 0 },
	{ "CPUTime", CELL_DURATION, FIELD_NONE, 0 },
	{ "Planned", CELL_DURATION, FIELD_NONE, 0 },
	{ "Reserved", CELL_DURATION, FIELD_NONE, 0 },
	{ "AllocCPUS", CELL_NUMBER, FIELD_NONE, 0 },
	{ "AllocNodes", CELL_NUMBER, FIELD_NONE, 0 },
	{ "AssocID", CELL_NUMBER, FIELD_NONE, 0 },
	{ "ConsumedEnergyRaw", CELL_NUMBER, FIELD_NONE, 0 },
	{ "CPUTimeRaw", CELL_NUMBER, FIELD_NONE, 0 },
	{ "DBIndex", CELL_NUMBER, FIELD_NONE, 0 },
	{ "DerivedExitCode", CELL_NUMBER, FIELD_NONE, 0 },
	{ "ExitCode", CELL_NUMBER, FIELD_NONE, 0 },
	{ "GID", CELL_NUMBER, FIELD_NONE, 0 },
	{ "NCPUS", CELL_NUMBER, FIELD_NONE, 0 },
	{ "NNodes", CELL_NUMBER, FIELD_NONE, 0 },
	{ "NTasks", CELL_NUMBER, FIELD_NONE, 0 },
	{ "Priority", CELL_NUMBER, FIELD_NONE, 0 },
	{ "ReqCPUS", CELL_NUMBER, FIELD_NONE, 0 },
	{ "ReqMem", CELL_NUMBER, FIELD_NONE, 0 },
	{ "ReqNodes", CELL_NUMBER, FIELD_NONE, 0 },
	{ "SystemCPU", CELL_NUMBER, FIELD_NONE, 0 },
	{ "TotalCPU", CELL_NUMBER, FIELD_NONE, 0 },
	{ "UserCPU", CELL_NUMBER, FIELD_NONE, 0 },
};

const struct sacct_column *sacct_column_at(size_t index)
{
	return index < ARRAY_LEN(columns) ? &columns[index] : NULL;
}

const char *field_column(size_t field)
{
	for (size_t i = 0; i < ARRAY_LEN(columns) && field < FIELD_ELIGIBLE; i++)
		if (columns[i].field == field)
			return columns[i].name;
	return NULL;
}
