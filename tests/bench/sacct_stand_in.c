/*
 * A sacct that costs next to nothing, for night.py, whose gpu_seconds() adds up the same jobs. One
 * starts every JOBS_STEP seconds from JOBS_SINCE, and it shows those that have ended by JOBS_UNTIL.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_S 600
#define SPREAD_S 14400
#define WAIT_S 30

static long setting(const char *name)
{
	const char *text = getenv(name);

	if (!text)
		exit(EXIT_FAILURE);
	return strtol(text, NULL, 10);
}

static void print_job(const char *mark, long number, long start, long end)
{
	long user = number * 31 % 400, gpus = number % 5, cpus = 8 * gpus + 4;
	char tres[128], gres[64] = "";

	if (gpus)
		snprintf(gres, sizeof(gres), "gres/gpu:a100=%ld,gres/gpu=%ld,", gpus, gpus);
	snprintf(tres, sizeof(tres), "billing=%ld,cpu=%ld,%smem=%ldG,node=1", cpus, cpus, gres,
		 4 * cpus);
	printf("user%03ld%s%ld%strain-%ld%s", user, mark, number + 1, mark, number % 997, mark);
	printf("big%sproject%02ld%sgpu%snormal%s", mark, user % 40, mark, mark, mark);
	printf("COMPLETED%s1-00:00:00%s", mark, mark);
	printf("%ld%s%ld%s", start - WAIT_S, mark, start - WAIT_S, mark);
	printf("%ld%s%ld%s", start, mark, end, mark);
	printf("%ld%sgpu%03ld%s%s%s%s", number + 1, mark, number % 128, mark, mark, mark, mark);
	printf("%s%s%s\n", tres, mark, tres);
}

int main(int count, char **words)
{
	static const char header[] = "User JobID JobName Cluster Account Partition QOS State "
				     "Timelimit Submit Eligible Start End JobIDRaw NodeList "
				     "Reservation ReservationId WCKey ReqTRES AllocTRES\n";
	const long first = setting("JOBS_SINCE") + WAIT_S, last = setting("JOBS_UNTIL");
	const long step = setting("JOBS_STEP");
	const char *mark = "|";
	long since = 0, until = 0, number;

	for (int i = 1; i < count; i++) {
		if (strncmp(words[i], "--delimiter=", strlen("--delimiter=")) == 0)
			mark = words[i] + strlen("--delimiter=");
		else if (strcmp(words[i - 1], "-S") == 0)
			since = strtol(words[i] + strlen("uts"), NULL, 10);
		else if (strcmp(words[i - 1], "-E") == 0)
			until = strtol(words[i] + strlen("uts"), NULL, 10);
	}
	for (const char *letter = header; *letter; letter++)
		*letter == ' ' ? fputs(mark, stdout) : putchar(*letter);

	number = (since - SHORTEST_S - SPREAD_S - first) / step;
	for (number = number < 0 ? 0 : number;; number++) {
		long start = first + number * step;
		long end = start + SHORTEST_S + number * 7919 % SPREAD_S;

		if (start - WAIT_S >= until || start >= last)
			return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
		if (end >= since && end <= last)
			print_job(mark, number, start, end);
	}
}
