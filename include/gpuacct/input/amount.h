/*
 * Numbers as spreadsheets spell them: 2.50, 2,50, 1.234,50 €, 50%, 5E-05. Since 1,250
 * can be read two ways, show every number of a file to amount_observe() first.
 */
#pragma once

#include "gpuacct/base/decimal.h"
#include "gpuacct/base/error.h"

/* What a file's other numbers show. Start with all zero but `expects_comma`. */
struct number_style {
	bool expects_comma; /* it has semicolons or tabs, so a point proves nothing */
	bool has_decimal_point, has_decimal_comma;
	const char *currency;
};

void amount_observe(struct span text, struct number_style *style);

/* The error quotes the text. A percentage is taken only if `may_be_percent`. */
int amount_read(struct span text, const struct number_style *style, bool may_be_percent,
		struct decimal *number, struct error *err);

/* The same for a sum of money, which may be negative: -5, (5.00), 5-, or with a true minus. */
int amount_read_cents(struct span text, const struct number_style *style, int64_t *cents,
		      struct error *err);

/* Without such a sign, and without a currency. */
struct span amount_without_sign(struct span text);

/* A whole number, to which a spreadsheet may have added thousands separators or zero decimals. */
bool amount_read_whole(struct span text, int64_t *number);
