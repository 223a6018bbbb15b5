/* Rows that say something by being empty: a quiet day, or idle GPUs. */
#pragma once

#include "ledger/available.h"

void empty_rows_add(struct tally *tally, const struct available *available);
