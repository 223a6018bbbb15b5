/* One writer at a time in a private folder. The lock goes with the process, so no crash leaves it.
 */
#pragma once

#include "gpuacct/base/error.h"

/*
 * Create the folder if it is missing, and wait for its lock. `if_held` says who else may have it;
 * `notice`, unless NULL, is told that once. Returns the descriptor that holds the lock, or -1.
 */
int folder_lock(const char *folder, const char *if_held, int timeout_s,
		void (*notice)(const char *note), struct error *err);
