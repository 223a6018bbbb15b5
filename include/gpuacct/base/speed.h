/* Hints that keep the code that runs for every row in one small piece. */
#pragma once

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define RARELY_CALLED __attribute__((noinline, cold))
