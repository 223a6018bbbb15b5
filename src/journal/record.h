/* The text of month.txt, which has a month's lines and the checksums of its other files. */
#pragma once

#include "gpuacct/journal/journal.h"

#define RECORD_FILE "month.txt"
#define BILLS_FILE "bills.csv"
#define RATES_FILE "rates.csv"
#define RUNS_PREFIX "runs-"
#define RUNS_SUFFIX ".gz"

#define RESTORE "what was billed is not known without it, so restore the month from a backup"

struct file_sum {
	char name[32];
	int64_t size;
	uint32_t sum;
};

/* All zero is empty. */
struct month_files {
	VECTOR(struct file_sum) list;
	bool has_previous;
	uint32_t previous_sum; /* of the record of the month before */
};

uint32_t record_sum(uint32_t sum, struct span bytes);

/* read.c. Set the size and the sum of a file, and add its bytes to `text` unless that is NULL. */
int journal_file_read(const char *path, struct file_sum *file, struct buffer *text,
		      struct error *err);

void record_write(const struct closed_month *closed, const struct month_files *files,
		  struct buffer *out);

/* Fill all of `closed` but its rates. Release both after a failure too. */
int record_read(struct span text, struct intern *texts, struct closed_month *closed,
		struct month_files *files, struct error *err);

void month_files_release(struct month_files *files);
