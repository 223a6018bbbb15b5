/* The message: text and HTML as alternatives, and every row in an attached CSV file. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/text.h"
#include "gpuacct/mail/mail.h"
#include "gpuacct/render/format.h"
#include "gpuacct/render/html.h"
#include "gpuacct/render/summary.h"
#include "mail/mime.h"

#define OUTER "=_gpuacct_parts"
#define INNER "=_gpuacct_bodies"

enum {
	LONGEST_ATTACHED_NAME = 32,
	/* Gmail clips at about 100 KB. This is for the encoded HTML, before CRs are added. */
	HTML_LIMIT = 95000,
};

static const struct render_options plain_options = { 0 };

static char own_address[512];

/* Once, since statements are composed side by side, and the user database may be remote. */
static void find_own_address(void)
{
	const struct passwd *user = getpwuid(geteuid());
	char host[256] = "";
	struct error ignored;

	gethostname(host, sizeof(host) - 1);
	snprintf(own_address, sizeof(own_address), "%s@%s", user ? user->pw_name : "gpuacct", host);
	if (mail_check_address(span_of(own_address), &ignored) < 0)
		snprintf(own_address, sizeof(own_address), "gpuacct@localhost");
}

static int add_sender_and_id(const char *from, struct buffer *out, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct span domain, local;
	uint64_t unique[2];

	if (getrandom(unique, sizeof(unique), 0) < 0)
		return error_set(err, "no random bytes for a Message-ID: %s", strerror(errno));
	if (!from) {
		pthread_once(&once, find_own_address);
		from = own_address;
	}
	mime_add_mailbox_header(out, "From", mailbox_of(from));
	domain = mailbox_of(from).address;
	span_split(&domain, '@', &local);
	if (!domain.ptr)
		domain = span_of("localhost");
	buffer_printf(out, "Message-ID: <%016" PRIx64 "%016" PRIx64 "@%.*s>\n", unique[0],
		      unique[1], (int)domain.len, domain.ptr);

	return 0;
}

static void add_addresses(const char *header, const struct intern *recipients, struct buffer *out)
{
	SCOPED(buffer) list = { 0 };

	for (uint32_t id = 1; id <= recipients->count; id++)
		buffer_join(&list, ", ", intern_string(recipients, id));
	mime_add_header(out, header, buffer_string(&list));
}

static void add_reply_to(const char *list, struct buffer *out)
{
	struct mail_options replies = { 0 };
	struct error unused;

	if (strchr(list, '<'))
		mime_add_mailbox_header(out, "Reply-To", mailbox_of(list));
	else if (mail_add_recipients(&replies, list, &unused) == 0)
		add_addresses("Reply-To", &replies.recipients, out);
	intern_release(&replies.recipients);
}

/* The real time, even with --now. The names are English, since LC_TIME is never set. */
static void add_date(const struct zone *zone, struct buffer *out)
{
	int64_t now = time(NULL);
	time_t wall = (time_t)zone_wall(zone, now);
	int minutes_east = (int)((wall - now) / MINUTE_S);
	struct tm fields;
	char date[64];

	strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S", gmtime_r(&wall, &fields));
	buffer_printf(out, "Date: %s %c%02d%02d\n", date, minutes_east < 0 ? '-' : '+',
		      abs(minutes_east) / 60, abs(minutes_east) % 60);
}

static void add_subject(const struct report *report, const char *subject, struct buffer *out)
{
	int warning_count = __builtin_popcount(warnings_met(&report->warnings));
	SCOPED(buffer) usual = { 0 };

	summary_add_subject(&usual, report);
	if (warning_count)
		buffer_printf(&usual, ", with %d warning%s", warning_count,
			      text_plural(warning_count));
	mime_add_text_header(out, "Subject", subject ? subject : buffer_string(&usual));
}

static void add_body(const char *type, struct span text, struct buffer *out)
{
	buffer_printf(out,
		      "\n--" INNER "\n"
		      "Content-Type: %s; charset=utf-8\n"
		      "Content-Transfer-Encoding: quoted-printable\n\n",
		      type);
	mime_add_quoted_printable(out, text);
}

static void add_text(const struct report *report, struct buffer *out)
{
	SCOPED(buffer) text = { 0 };

	render_text(report, &(struct render_options){ .is_mail = true, .is_utf8 = true }, &text);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		if (!report->warnings.of[code].count)
			continue;
		buffer_printf(&text, "\nWarning: %s: ", warning_code_at(code));
		warnings_describe(&report->warnings, code, &text);
		buffer_add_byte(&text, '\n');
	}
	add_body("text/plain", buffer_span(&text), out);
}

static bool escapes_clipping(struct span html)
{
	SCOPED(buffer) encoded = { 0 };

	/* No byte becomes more than three, and a share of a soft break. */
	if (4 * html.len <= HTML_LIMIT)
		return true;
	add_body("text/html", html, &encoded);
	return encoded.len <= HTML_LIMIT;
}

static void add_html(const struct report *report, struct buffer *out)
{
	SCOPED(buffer) html = { 0 };

	html_add_mail(report, escapes_clipping, &html);
	add_body("text/html", buffer_span(&html), out);
}

static void add_attachment(const struct report *report, struct buffer *out)
{
	const char *name = report->statement.name;
	SCOPED(buffer) csv = { 0 };

	buffer_add_string(out, "Content-Type: text/csv; charset=utf-8\n"
			       "Content-Transfer-Encoding: base64\n"
			       "Content-Disposition: attachment;\n filename=\"gpu-usage-");
	/* Whoever gets several statements can save them side by side. */
	for (size_t i = 0; name && name[i] && i < LONGEST_ATTACHED_NAME; i++) {
		bool is_plain = is_letter(name[i]) || is_digit(name[i]) || strchr(".-", name[i]);

		buffer_add(out, (struct span){ is_plain ? &name[i] : "_", 1 });
	}
	if (name)
		buffer_add_byte(out, '-');
	/* Windows allows no colon in a file's name. */
	for (const char *at = report->period.label; *at; at++)
		if (*at != ':')
			buffer_add_byte(out, *at);
	buffer_add_string(out, ".csv\"\n\n");
	render_csv(report, &plain_options, &csv);
	mime_add_base64(out, buffer_span(&csv));
}

int mail_compose(const struct report *report, const struct mail_options *options,
		 struct buffer *out, struct error *err)
{
	if (add_sender_and_id(options->from, out, err) < 0)
		return -1;
	add_addresses("To", &options->recipients, out);
	if (options->reply_to)
		add_reply_to(options->reply_to, out);
	add_subject(report, options->subject, out);
	add_date(report->zone, out);
	/* Auto-Submitted holds off vacation replies. */
	buffer_add_string(out, "Auto-Submitted: auto-generated\n"
			       "MIME-Version: 1.0\n"
			       "Content-Type: multipart/mixed; boundary=\"" OUTER "\"\n"
			       "\n--" OUTER "\n"
			       "Content-Type: multipart/alternative; boundary=\"" INNER "\"\n");
	add_text(report, out);
	add_html(report, out);
	buffer_add_string(out, "\n--" INNER "--\n\n--" OUTER "\n");
	add_attachment(report, out);
	buffer_add_string(out, "\n--" OUTER "--\n");
	return 0;
}

/* No line of a message begins with "From ", so none needs the mailbox's ">". */
void mail_add_to_mbox(struct buffer *mbox, struct span message)
{
	time_t now = time(NULL);
	struct tm fields;
	char date[64];

	strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Y", gmtime_r(&now, &fields));
	buffer_printf(mbox, "From gpuacct %s\n", date);
	buffer_add(mbox, message);
	buffer_add_byte(mbox, '\n');
}
