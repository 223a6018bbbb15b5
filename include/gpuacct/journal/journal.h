/* The journal's folder, which has one for each closed month. gpuacct-journal(5) has the format. */
#pragma once

#include "gpuacct/model/billed_runs.h"
#include "gpuacct/model/books.h"

#define JOURNAL_VERSION 1

/*
 * Read and verify every month. A folder that does not exist has none. `path` must outlast the
 * books. Release them after a failure too.
 */
int journal_read(struct books *books, const char *path, struct error *err);

/* Whom the runs of a closed month were billed to, then or by a later correction. */
int journal_read_runs(const struct books *books, const struct closed_month *closed,
		      struct billed_runs *billed, struct error *err);

struct run_listing {
	int month;
	struct buffer text;
};

/* A month that is to be closed. All zero is ready for use. */
struct journal_draft {
	VECTOR(struct run_listing) listings;
};

/* Add the runs of a month that the journal does not have yet, if there are any. */
void journal_draft_add_runs(struct journal_draft *draft, int month, struct billed_runs *billed);
void journal_draft_release(struct journal_draft *draft);

/*
 * Write a month after the last that `books` has, whole or not at all. If another process has closed
 * it since they were read, that is an error unless its bills are the same.
 */
int journal_write(const struct books *books, const struct closed_month *closed,
		  const struct journal_draft *draft, int timeout_s, struct error *err);
