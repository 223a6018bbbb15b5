/* Notes for -l DEBUG. They go nowhere until cli/ names a listener. */
#pragma once

#include "gpuacct/base/macros.h"

void log_set_listener(void (*listener)(const char *note));
void log_debug(const char *format, ...) PRINTF_LIKE(1, 2);
