#include "gpuacct/model/books.h"

struct closed_month *books_find(const struct books *books, int month)
{
	const struct closed_month *last = books_last(books);

	if (!last || month < books->months.items->month || month > last->month)
		return NULL;
	return &books->months.items[month - books->months.items->month];
}

struct closed_month *books_first_corrected(const struct books *books, int month)
{
	const struct closed_month *last = books_last(books);

	if (!last || month != last->month + 1)
		return NULL;
	return books_find(books, GREATER(month - MONTHS_CORRECTED, books->months.items->month));
}

void closed_month_release(struct closed_month *closed)
{
	intern_release(&closed->clusters);
	free(closed->lines.items);
	tables_release(&closed->tables);
	free(closed->listed.items);
}

void books_release(struct books *books)
{
	VECTOR_EACH(closed, &books->months)
		closed_month_release(closed);
	free(books->months.items);
	intern_release(&books->texts);
	*books = (struct books){ 0 };
}
