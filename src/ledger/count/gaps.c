#include "ledger/count/gaps.h"

static int by_since(const void *a, const void *b)
{
	return COMPARE(((const struct window *)a)->since, ((const struct window *)b)->since);
}

static void join(struct windows *windows, struct window window)
{
	windows_remove(windows, window);
	*VECTOR_PUSH(windows) = window;
	VECTOR_SORT(windows, by_since);
}

void gaps_add(struct gaps *gaps, const char *cluster, struct window window)
{
	if (window_length(window) == 0)
		return;
	join(&gaps->of_any, window);
	if (cluster)
		join(MAP_ADD(&gaps->by_cluster, span_of(cluster), NULL), window);
}

const struct windows *gaps_of(const struct gaps *gaps, const char *cluster)
{
	static const struct windows none;
	const struct windows *own;

	if (!gaps)
		return &none;
	if (!cluster || gaps->by_cluster.count == 0)
		return &gaps->of_any;
	own = MAP_FIND(&gaps->by_cluster, span_of(cluster));
	return own ? own : &none;
}

void gaps_release(struct gaps *gaps)
{
	VECTOR_EACH(windows, &gaps->by_cluster)
		free(windows->items);
	MAP_RELEASE(&gaps->by_cluster);
	free(gaps->of_any.items);
	gaps->of_any = (struct windows){ 0 };
}
