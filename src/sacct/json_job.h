/* One job of sacct --json, in any of its schemas, as sacct's text would give it. */
#pragma once

#include "gpuacct/input/json_scan.h"
#include "gpuacct/model/fields.h"

#define NO_NUMBER (-1)

/* All zero is ready for use, and one serves for many jobs. */
struct json_job {
	unsigned fields; /* BIT(field) of the members that it has */
	struct buffer texts[FIELD_COUNT];
	int64_t seconds[FIELD_COUNT]; /* of times and lengths; NO_NUMBER for None and Unknown */
};

/* A json_key_filter for what json_job_read() looks at. */
bool json_job_wants(struct span key);

/* The id is read first, so that it can be named if another member fails. */
int json_job_read(struct json_job *job, const json_t *object, struct error *err);

void json_job_release(struct json_job *job);
