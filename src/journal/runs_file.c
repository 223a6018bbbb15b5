#include "journal/runs_file.h"

#include "gpuacct/input/cells.h"
#include "journal/words.h"

#define PARTY_WORD "party"
#define RUN_WORD "run"

typedef VECTOR(uint32_t) party_numbers;

static void write_party(const struct party *party, struct buffer *out)
{
	buffer_add_string(out, PARTY_WORD);
	for (size_t i = 0; i < PARTY_NAME_COUNT; i++)
		words_add_text(out, party->names[i]);
	VECTOR_EACH(turn, &party->turns) {
		words_add_number(out, turn->since);
		words_add_text(out, turn->payer);
	}
	buffer_add_byte(out, '\n');
}

void runs_file_write(struct billed_runs *billed, struct buffer *out)
{
	OWNED uint32_t *numbers = memory_zeroed(billed->parties.count + 1, sizeof(*numbers));
	SCOPED(buffer) job = { 0 };
	uint32_t parties = 0;

	billed_runs_sort_new(billed);
	for (size_t i = billed->known_count; i < billed->runs.count; i++) {
		const uint32_t party = billed->runs.items[i].party;

		if (!numbers[party]) {
			numbers[party] = ++parties;
			write_party(billed_party(billed, party), out);
		}
	}
	for (size_t i = billed->known_count; i < billed->runs.count; i++) {
		const struct billed_run *run = &billed->runs.items[i];

		buffer_reset(&job);
		job_id_format(&billed->ids, run->job, &job);
		buffer_add_string(out, RUN_WORD);
		words_add_text(out, buffer_string(&job));
		words_add_number(out, run->submit);
		words_add_number(out, run->start);
		words_add_number(out, numbers[run->party]);
		buffer_add_byte(out, '\n');
	}
}

static bool read_party(struct span line, struct billed_runs *billed, party_numbers *numbers)
{
	struct party party = { 0 };
	bool is_read = true;

	for (size_t i = 0; i < PARTY_NAME_COUNT && is_read; i++)
		is_read = words_take_text(&line, &billed->texts, &party.names[i]);
	while (is_read && (line.ptr || party.turns.count == 0)) {
		struct payer_turn *turn = VECTOR_PUSH(&party.turns);

		is_read = words_take_number(&line, &turn->since) &&
			  words_take_text(&line, &billed->texts, &turn->payer);
	}
	if (is_read)
		*VECTOR_PUSH(numbers) = billed_runs_add_party(billed, &party);
	free(party.turns.items);
	return is_read;
}

static bool take_job(struct span *line, struct billed_runs *billed, uint64_t *job)
{
	struct span rest = *line, word;
	const char *text;

	if (span_split(&rest, '|', &word) && job_id_pack(word, job)) {
		*line = rest;
		return true;
	}
	if (!words_take_text(line, &billed->texts, &text))
		return false;
	*job = job_id_add(&billed->ids, span_of(text));
	return true;
}

static bool read_run(struct span line, struct billed_runs *billed, const party_numbers *numbers)
{
	struct billed_run run = { 0 };

	if (!take_job(&line, billed, &run.job) || !words_take_uint32(&line, &run.submit) ||
	    !words_take_uint32(&line, &run.start) || !words_take_uint32(&line, &run.party) ||
	    run.party < 1 || run.party > numbers->count)
		return false;
	run.party = numbers->items[run.party - 1];
	*VECTOR_PUSH(&billed->runs) = run;
	return true;
}

bool runs_file_read(struct span text, struct billed_runs *billed)
{
	party_numbers numbers = { 0 };
	struct span line;
	bool is_read = true;

	while (is_read && take_line(&text, &line))
		is_read = span_skip(&line, RUN_WORD "|")
				  ? read_run(line, billed, &numbers)
				  : span_skip(&line, PARTY_WORD "|") &&
					    read_party(line, billed, &numbers);
	free(numbers.items);
	return is_read;
}
