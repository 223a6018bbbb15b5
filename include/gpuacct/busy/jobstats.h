/*
 * The summary that Princeton's jobstats leaves in AdminComment: "JS1:", and base64 of gzip of JSON.
 */
#pragma once

#include "gpuacct/model/run.h"

#define LARGEST_SUMMARY ((size_t)4 << 20)

/* Add the readings of a row's run to its set. Any other comment, or a damaged one, adds none. */
void jobstats_read(struct span comment, struct run_set *set, const struct run *run);
