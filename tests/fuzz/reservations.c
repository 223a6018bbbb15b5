/* What the causes of unused time are told by: reservations, associations and scontrol's nodes. */
#include "fuzz/fuzz.h"

#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/reservations.h"

static void check_sizes(struct span input)
{
	SCOPED(inventory) inventory = { 0 };
	struct node node = { .cluster = intern_add_string(&inventory.texts, "lab") };
	size_t told;

	node.name = intern_add_string(&inventory.texts, "n1");
	inventory_add(&inventory, node);
	told = controller_parse_sizes(input, "lab", &inventory);
	require(told == (inventory.nodes.items->cpus > 0));
}

static void fuzz(struct span input)
{
	static struct zone zone;
	const struct reservations_request request = { "lab", { 100, 900 }, 800, 1000, &zone };
	SCOPED(reservation_set) set = { 0 };
	struct error err;

	check_sizes(input);
	require(zone.eras.count || zone_load(&zone, "Europe/Madrid", INT64_MAX, &err) == 0);
	if (reservations_parse(input, request, &set, &err) < 0)
		return;
	reservations_name_owners(&set, "lab", input);
	reservation_set_merge(&set);
	VECTOR_EACH(row, &set.rows)
		require(windows_meet(row->window, request.window) &&
			row->window.until <= request.now &&
			reservation_set_find(&set, &set, row) == row);
	VECTOR_EACH(known, &set.known)
		require(window_holds((struct window){ 100, 800 }, known->window));
}
