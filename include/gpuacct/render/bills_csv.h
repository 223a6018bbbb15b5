#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/model/bill.h"

/* The journal's file for the finance office. */
void render_bills_csv(const struct bill_lines *lines, struct buffer *out);
