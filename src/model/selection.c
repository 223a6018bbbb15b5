#include "gpuacct/model/selection.h"

static bool labels_pass(const struct dataset *data, const struct filter *filter,
			const struct labels *labels, bool partition_is_optional, int64_t instant)
{
	const struct intern *values = data->runs.values;
	const char *cluster = intern_string(&values[FIELD_CLUSTER], labels->of[FIELD_CLUSTER]);

	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		enum field label = facet_kinds[facet].label;
		const char *name;

		if (facet == FACET_GPU_TYPE || filter->names[facet].count == 0)
			continue;
		name = intern_string(&values[label], labels->of[label]);
		if (facet == FACET_PARTITION && partition_is_optional && !*name)
			continue;
		if (!filter_takes_in(filter, facet, name,
				     (struct account_place){ &data->accounts, cluster, instant }))
			return false;
	}
	return true;
}

void selection_make(struct selection *selection, const struct dataset *data,
		    const struct filter *filter, struct window window)
{
	const struct run_set *set = &data->runs;
	const size_t count = (size_t)set->labels.count + 1;
	bool partition_is_optional = false;

	*selection = (struct selection){
		.set = set,
		.eras = account_tree_eras(&data->accounts, window),
		.labels = memory_zeroed(count, sizeof(bool)),
		.gpu_types = memory_zeroed((size_t)set->gpu_types.count + 1, sizeof(bool)),
		.no_type = filter_passes(filter, FACET_GPU_TYPE, NO_NAME),
	};
	VECTOR_EACH(source, &data->sources)
		partition_is_optional |= (source->lacks & BIT(FIELD_PARTITION)) != 0;
	selection->era_labels = memory_zeroed(selection->eras.count * count, sizeof(bool));
	for (size_t i = 0; i < selection->eras.count * count; i++) {
		selection->era_labels[i] =
			labels_pass(data, filter, run_set_labels(set, (uint32_t)(i % count)),
				    partition_is_optional, selection->eras.items[i / count]);
		selection->labels[i % count] |= selection->era_labels[i];
	}
	for (uint32_t id = 0; id <= set->gpu_types.count; id++)
		selection->gpu_types[id] =
			filter_passes(filter, FACET_GPU_TYPE, intern_string(&set->gpu_types, id));
}

int64_t selection_count(const struct selection *selection, const struct run *run,
			enum resource resource)
{
	const struct allocation *allocation = run_allocation(selection->set, run);
	int64_t count = 0;

	for (uint32_t i = 0; i < allocation->share_count; i++) {
		const struct share *share =
			&selection->set->shares.items[allocation->first_share + i];

		if (selection->gpu_types[share->type])
			count += share->count[resource];
	}
	return count;
}

bool selection_has_run(const struct selection *selection, const struct run *run)
{
	const struct allocation *allocation = run_allocation(selection->set, run);
	bool has_type = !allocation->share_count && selection->no_type;

	for (uint32_t i = 0; i < allocation->share_count; i++)
		has_type |=
			selection->gpu_types
				[selection->set->shares.items[allocation->first_share + i].type];
	return has_type && selection->labels[run->labels];
}

void selection_release(struct selection *selection)
{
	free(selection->eras.items);
	free(selection->era_labels);
	free(selection->labels);
	free(selection->gpu_types);
	*selection = (struct selection){ 0 };
}
