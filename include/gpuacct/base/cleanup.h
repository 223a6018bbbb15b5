/*
 * What must not outlive us: children and temporary files. Whatever is
 * registered is killed or removed when a signal ends the program. Any thread
 * may register. Hold signals from making a thing until it is registered.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* Catch HUP, INT, QUIT and TERM, unless they are ignored; clean up, then die of the signal. */
void cleanup_on_signals(void);

/*
 * Call `say` after cleaning up, if a signal ends the program. It must be safe in a handler. NULL
 * for none.
 */
void cleanup_set_last_words(void (*say)(void));

/* Clean up at once. Safe in a signal handler. */
void cleanup_now(void);

void cleanup_hold_signals(sigset_t *before);
void cleanup_resume_signals(const sigset_t *before);

/* `leader` is a child of ours that leads its own process group. */
void cleanup_add_group(pid_t leader);
void cleanup_forget_group(pid_t leader);

/* `path` must stay valid until it is forgotten. */
void cleanup_add_file(const char *path);
void cleanup_forget_file(const char *path);

/* KILL the group and reap its leader. Does nothing for a pid of 1 or below. */
void cleanup_kill_group(pid_t leader);
