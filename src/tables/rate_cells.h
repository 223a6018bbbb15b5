/* The cells that only rates have, as people type them. Each error quotes the cell. */
#pragma once

#include "gpuacct/input/amount.h"
#include "gpuacct/model/tables.h"

/* gpu or 8 cpu or 64G. Its texts go into `names`. */
int rate_read_per(struct span cell, const struct number_style *style, struct intern *names,
		  struct rate_terms *terms, struct error *err);
int rate_read_round(struct span cell, struct rate_terms *terms, struct error *err);

/* 15m, 0:15:00, or an amount. */
int rate_read_minimum(struct span cell, const struct number_style *style, struct rate_terms *terms,
		      struct error *err);

/* 8, 2-7 or 512+. */
int rate_read_size(struct span cell, struct rules *rates, struct rule *rule, struct error *err);
