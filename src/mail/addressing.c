#include "gpuacct/mail/addressing.h"

#include <inttypes.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/mail/mail.h"

/* It leaves room for a digest and the rest of a pattern. */
#define LONGEST_FILE_NAME 180

#define EVERYONE_ELSE "*"

void addressing_add_text(struct buffer *out, const char *pattern, const char *name)
{
	for (const char *mark; (mark = strstr(pattern, NAME_MARK));
	     pattern = mark + strlen(NAME_MARK)) {
		buffer_add(out, span_between(pattern, mark));
		buffer_add_string(out, name);
	}
	buffer_add_string(out, pattern);
}

void addressing_add_path(struct buffer *out, const char *pattern, const char *name)
{
	const uint64_t digest = span_digest(0, span_of(name));
	SCOPED(buffer) encoded = { 0 };

	if (*name == '.' || *name == '-')
		buffer_printf(&encoded, "%%%02X", *name++);
	dump_encode(&encoded, span_of(name), "/\\");
	/* Unless Slurm enforces associations, a user can make up any account. */
	if (encoded.len > LONGEST_FILE_NAME) {
		buffer_set_length(&encoded, LONGEST_FILE_NAME);
		while (encoded.len && (encoded.data[encoded.len - 1] & 0x80))
			buffer_set_length(&encoded, encoded.len - 1);
		buffer_printf(&encoded, "%%-%016" PRIx64, digest);
	}
	addressing_add_text(out, pattern, buffer_string(&encoded));
}

/* Mail programs copy a list as "Doe, Jo <jo@example.org>; Al <al@example.org>". */
static int add_listed(struct intern *addresses, const char *cell, struct error *err)
{
	const char *separators = ",; \t\r\n";

	for (const char *at = cell; *(at += strspn(at, separators));) {
		const char *bracket = at + strcspn(at, "<@");
		struct span address = { at, strcspn(at, separators) };

		if (*bracket == '<' && strchr(bracket, '>'))
			address = span_between(bracket + 1, strchr(bracket, '>'));
		at = address.ptr + address.len + (address.ptr != at);
		span_skip(&address, "mailto:");
		if (mail_check_address(address, err) < 0)
			return -1;
		/* A word such as "none" or "TBD" would pass for a user of this machine. */
		if (!span_contains(address, "@"))
			return error_set(err,
					 "\"%.*s\" has no domain; write it as name@example.org",
					 SPAN_SHOWN(address));
		intern_add(addresses, address);
	}
	return addresses->count ? 0 : error_set(err, "\"%.80s\" is no address", cell);
}

static int add_contact(struct contacts *contacts, struct span name, const char *cell,
		       struct error *err)
{
	SCOPED(intern) listed = { 0 };
	OWNED char *lower = span_copy_lower(name);
	const int result = add_listed(&listed, cell, err);

	intern_add_all(MAP_ADD(&contacts->as_typed, name, NULL), &listed);
	intern_add_all(MAP_ADD(&contacts->in_lower_case, span_of(lower), NULL), &listed);
	return result;
}

int contacts_index(struct contacts *contacts, const struct rules *table, struct error *err)
{
	VECTOR_EACH(rule, &table->rules) {
		uint32_t name = 0;

		for (size_t i = 0; i < SELECTOR_COUNT; i++)
			name |= rule->selectors[i];
		if (!name)
			return error_set(
				err,
				"%s:%zu: the row has no name, as when cells are merged; fill it "
				"in, or write " EVERYONE_ELSE " for all who have no row",
				table->path, rule->line);
		if (add_contact(contacts, intern_span(&table->names, name),
				intern_string(&table->names, rule->name), err) < 0) {
			err->is_usage = false;
			return error_prefix(err, "%s:%zu: email", table->path, rule->line);
		}
	}
	return 0;
}

void contacts_release(struct contacts *contacts)
{
	VECTOR_EACH(addresses, &contacts->as_typed)
		intern_release(addresses);
	VECTOR_EACH(addresses, &contacts->in_lower_case)
		intern_release(addresses);
	MAP_RELEASE(&contacts->as_typed);
	MAP_RELEASE(&contacts->in_lower_case);
}

/* Slurm can have both Ann and ann. NULL if no row will do. */
static const struct intern *find_contact(const struct contacts *contacts, const char *name)
{
	const struct span typed = span_of(name_or_unknown(name));
	const struct intern *listed = MAP_FIND(&contacts->as_typed, typed);
	OWNED char *lower = span_copy_lower(typed);

	if (!listed)
		listed = MAP_FIND(&contacts->in_lower_case, span_of(lower));
	return listed ? listed : MAP_FIND(&contacts->as_typed, span_of(EVERYONE_ELSE));
}

/* A relay may take a%b@c and b!a@c for mail to a@b. */
static bool add_by_pattern(struct intern *recipients, const char *pattern, const char *name)
{
	SCOPED(buffer) address = { 0 };
	struct error unused;
	bool is_valid;

	addressing_add_text(&address, pattern, name);
	is_valid = !strstr(pattern, NAME_MARK) ||
		   (strcmp(name, UNKNOWN_NAME) != 0 && !strpbrk(name, "%!") &&
		    mail_check_address(buffer_span(&address), &unused) == 0);
	if (is_valid)
		intern_add(recipients, buffer_span(&address));
	return is_valid;
}

bool addressing_add_recipients(struct intern *recipients, const struct contacts *contacts,
			       const struct intern *patterns, const char *name)
{
	bool is_whole = true;

	if (contacts->as_typed.count) {
		const struct intern *listed = find_contact(contacts, name);

		if (listed)
			intern_add_all(recipients, listed);
		is_whole = listed != NULL;
	}
	for (uint32_t id = 1; id <= patterns->count; id++)
		is_whole &= add_by_pattern(recipients, intern_string(patterns, id), name);
	return is_whole;
}
