/*
 * Running Slurm's commands: found where cron's PATH does not look, with a
 * clean environment, and trusted only if both status and stderr are clean.
 */
#pragma once

#include "gpuacct/base/child.h"
#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"
#include "gpuacct/slurm/reply.h"

/* A command line being built. All zero is empty. */
struct words {
	VECTOR(char *) list;
};

/* Add one word, whatever it holds. */
void words_add(struct words *words, const char *format, ...) PRINTF_LIKE(2, 3);

/* Add each word of `text`, which is our own. */
void words_add_all(struct words *words, const char *text);

/* A new command line of such words. */
struct words words_of(const char *text);

/* Add `prefix` and the names, with commas, as one word. */
void words_add_list(struct words *words, const char *prefix, const struct intern *names);
/* Add each end of a window, in no zone, after its prefix; one that ends in a space is a word. */
void words_add_window(struct words *words, const char *since, const char *until,
		      struct window window);

void words_release(struct words *words);

struct call_ahead {
	char *command;
	struct child child;
};

/* Set timeout_s and leave the rest zero. Nothing happens until the first command. */
struct slurm {
	int timeout_s;
	struct buffer folders;
	VECTOR(char *) env;
	VECTOR(struct call_ahead) ahead;

	/* What is asked only once. */
	struct buffer config; /* of `sacctmgr show config` */
	struct buffer associations;
	bool has_asked_associations, knows_rank, is_operator;
	struct intern coordinated; /* the accounts that the caller coordinates */
	struct intern versions_asked, complaints;
};

bool slurm_is_installed(struct slurm *slurm);

/* Release the child afterwards, even on failure. */
int slurm_start(struct slurm *slurm, const struct words *command, struct child *child,
		struct error *err);
int slurm_finish(struct slurm *slurm, struct child *child, struct error *err);

/* Run a command for its whole output. These three release `command`. */
int slurm_ask(struct slurm *slurm, struct words command, struct buffer *reply, struct error *err);

/* Run a command for its table, which has `heading`, and give each row to `take`. */
typedef int reply_taker(void *context, const struct reply *row, struct error *err);
int slurm_ask_table(struct slurm *slurm, struct words command, const char *heading,
		    reply_taker *take, void *context, struct error *err);

/* Start a command now that slurm_ask() will want later: sacctmgr mostly waits. */
void slurm_ask_ahead(struct slurm *slurm, struct words command);

void slurm_release(struct slurm *slurm);
