/* Our own dumps. gpuacct-dump(5) describes the format. */
#ifndef GPUACCT_DUMP_DUMP_H
#define GPUACCT_DUMP_DUMP_H

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/model/dataset.h"

#define DUMP_VERSION 1
#define DUMP_HEADER                                                                                \
	"User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|"      \
	"Timelimit|SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch"

/*
 * Write the merged runs that pass the question's filter, whatever their time,
 * and all else that the dataset knows. The caller commits the file.
 */
int dump_write(struct atomic_file *file, const struct dataset *data,
	       const struct question *question, struct error *err);

/* Add the lines that stand between "#gpuacct 1" and the first row. */
void dump_notes_write(const struct dataset *data, const struct question *question,
		      struct buffer *out);

/*
 * Take those lines, each ending in LF, into `data`. `line` is the number of
 * the first, for errors. Adds the dump's sources and its defaults; a dump that
 * another program wrote may name neither.
 */
int dump_notes_read(struct span lines, const char *path, size_t line, struct dataset *data,
		    struct error *err);

/* Add `text` with %XX for %, |, control bytes, invalid UTF-8 and each byte of `also`. */
void dump_encode(struct buffer *out, struct span text, const char *also);

/* Add `text` with %XX undone. False if a % begins no such code, or codes a NUL. */
bool dump_decode(struct buffer *out, struct span text);

#endif
