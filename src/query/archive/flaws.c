#include "query/archive/flaws.h"

#include "gpuacct/base/windows.h"
#include "gpuacct/model/merge.h"

/* Slurm fills these in for every run. */
#define TELLING_LABELS                                                                             \
	(BIT(FIELD_USER) | BIT(FIELD_ACCOUNT) | BIT(FIELD_PARTITION) | BIT(FIELD_STATE))

/* `spared` has the columns that it may lack. */
static bool is_flawed(const struct source *source, unsigned spared)
{
	return source->kind != SOURCE_SLURM || (source->lacks & ~spared) ||
	       warnings_met(&source->warnings) || source->taken == 0;
}

/* What a file lacked or was warned of is past, once Slurm has given all of its time and runs. */
static bool is_outdone(const struct dataset *data, const struct source *source)
{
	/* An answer that 1.1.0 stored outdoes a file that has no ReservationId either. */
	const unsigned id = BIT(FIELD_RESERVATION_ID),
		       spared = is_flawed(source, id) ? source->lacks & id : 0;
	struct windows left = { 0 };
	bool is;

	windows_append(&left, source_seen(source));
	VECTOR_EACH(other, &data->sources)
		if (!is_flawed(other, spared))
			windows_remove(&left,
				       source->taken ? source_known(other) : source_seen(other));
	is = left.count == 0;
	free(left.items);
	for (size_t i = 0; is && source->taken && i < data->runs.runs.count; i++)
		is = run_captured(&data->runs, &data->runs.runs.items[i]) != source->taken;
	return is;
}

/* Whether there are such columns, and every run has them: then no run is from a file without. */
static bool all_runs_have(const struct run_set *set, unsigned fields)
{
	bool have = fields & (TELLING_LABELS | BIT(FIELD_SUBMIT));

	VECTOR_EACH(run, &set->runs) {
		have = have && (run->submit || !(fields & BIT(FIELD_SUBMIT)));
		for (enum field label = 0; have && label < LABEL_COUNT; label++)
			have = !(fields & TELLING_LABELS & BIT(label)) ||
			       *run_label(set, run, label);
	}
	return have;
}

static void mend_by_richer_files(const struct dataset *entry, struct source *file)
{
	VECTOR_EACH(other, &entry->sources) {
		if (!other->is_stated || !window_holds(source_known(other), source_seen(file)) ||
		    !all_runs_have(&entry->runs, file->lacks & ~other->lacks))
			continue;
		file->lacks &= other->lacks;
		file->warnings.of[WARNING_LEGACY_DUMP] = other->warnings.of[WARNING_LEGACY_DUMP];
	}
}

void flaws_drop_mended(struct dataset *entry)
{
	for (size_t i = entry->sources.count; i-- > 0;) {
		struct source *source = &entry->sources.items[i];

		if (source->is_stated)
			mend_by_richer_files(entry, source);
		if (is_flawed(source, 0) && is_outdone(entry, source))
			dataset_remove_source(entry, source);
	}
}

void flaws_add_imported(struct dataset *data, const struct store *store, struct window period,
			unsigned fields)
{
	const struct run_set *set = &data->runs;
	struct source lacking = { SOURCE_FILE, store->folder.data, .is_stated = true,
				  .is_in_dump = true };
	struct error unused;

	if (!intern_has(&set->values[FIELD_CAPTURED], IMPORTED_CAPTURE) ||
	    merge_dataset(data, &unused) < 0)
		return;
	VECTOR_EACH(run, &set->runs) {
		const struct window window = window_overlap(run_window(run), period);

		if (!window_length(window) || !run_is_imported(set, run) ||
		    !(run_allocation(set, run)->share_count || (fields & BIT(FIELD_TRES))))
			continue;
		for (enum field label = 0; label < LABEL_COUNT; label++) {
			if (!(fields &
			      (BIT(FIELD_ACCOUNT) | BIT(FIELD_PARTITION) | BIT(FIELD_QOS)) &
			      BIT(label)) ||
			    *run_label(set, run, label))
				continue;
			lacking.lacks |= BIT(label);
			lacking.window = window_around(lacking.window, window);
		}
	}
	if (lacking.lacks)
		dataset_copy_source(data, &lacking, lacking.window, store->cluster);
}
