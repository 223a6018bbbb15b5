#include "gpuacct/mail/addressing.h"

#include <inttypes.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/mail/mail.h"

/* It leaves room for a digest and the rest of a pattern. */
#define LONGEST_FILE_NAME 180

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
	struct buffer encoded = { 0 };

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
	buffer_release(&encoded);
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

int contacts_index(struct contacts *contacts, const struct rules *table, struct error *err)
{
	contacts->table = table;
	contacts->addresses = memory_zeroed((size_t)table->names.count + 1, sizeof(struct intern));
	VECTOR_EACH(rule, &table->rules) {
		uint32_t name = 0;

		for (size_t i = 0; i < SELECTOR_COUNT; i++)
			name |= rule->selectors[i];
		/*
		 * Merged cells are saved as blanks, and these rows would get the statements of
		 * strangers.
		 */
		if (!name && contacts->addresses->count)
			return error_set(
				err,
				"%s:%zu: this is the second row with no name; fill the names in, "
				"or put the addresses for everyone else in one row",
				table->path, rule->line);
		if (add_listed(&contacts->addresses[name], intern_string(&table->names, rule->name),
			       err) < 0) {
			err->is_usage = false;
			return error_prefix(err, "%s:%zu: email", table->path, rule->line);
		}
	}
	return 0;
}

void contacts_release(struct contacts *contacts)
{
	for (uint32_t id = 0; contacts->table && id <= contacts->table->names.count; id++)
		intern_release(&contacts->addresses[id]);
	free(contacts->addresses);
	*contacts = (struct contacts){ 0 };
}

/* A relay may take a%b@c and b!a@c for mail to a@b. */
static bool add_by_pattern(struct intern *recipients, const char *pattern, const char *name)
{
	struct buffer address = { 0 };
	struct error unused;
	bool is_valid;

	addressing_add_text(&address, pattern, name);
	is_valid = !strstr(pattern, NAME_MARK) ||
		   (strcmp(name, UNKNOWN_NAME) != 0 && !strpbrk(name, "%!") &&
		    mail_check_address(buffer_span(&address), &unused) == 0);
	if (is_valid)
		intern_add(recipients, buffer_span(&address));
	buffer_release(&address);
	return is_valid;
}

bool addressing_add_recipients(struct intern *recipients, const struct contacts *contacts,
			       const struct intern *patterns, const char *name)
{
	bool is_whole = true;

	if (contacts->table) {
		const struct intern *listed =
			&contacts->addresses[rules_find_name(contacts->table, name)];

		intern_add_all(recipients, listed->count ? listed : contacts->addresses);
		is_whole = recipients->count > 0;
	}
	for (uint32_t id = 1; id <= patterns->count; id++)
		is_whole &= add_by_pattern(recipients, intern_string(patterns, id), name);
	return is_whole;
}
