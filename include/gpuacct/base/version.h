#pragma once

#define GPUACCT_VERSION "1.2.0"

/* The Makefile gives this to the one file that shows it. */
#ifndef GPUACCT_COMMIT
#define GPUACCT_COMMIT ""
#endif
