/* One cell as printable UTF-8, for programs or for people. */
#pragma once

#include "gpuacct/ledger/report.h"

/* For programs: no unit, and nothing at all if the cell is unknown. */
void cell_add_plain(struct buffer *out, struct cell cell);

/* For people: seconds become hours, a percentage has its sign, an unknown measure is n/a. */
void cell_add_readable(struct buffer *out, struct cell cell, enum column_unit unit);

/* The same, with a comma between the thousands of a measure. */
void cell_add_grouped(struct buffer *out, struct cell cell, enum column_unit unit);

/* "1,204.50 GPU-hours" */
void cell_add_gpu_hours(struct buffer *out, int64_t gpu_seconds);

/* A sum or a rate, grouped: €1,250.00, -$3.50 or 12.00 CHF. `currency` may be NULL. */
void cell_add_money(struct buffer *out, struct cell cell, const char *currency);
