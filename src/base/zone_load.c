/* Building a zone's table by asking the C library, which must first be kept from guessing UTC. */
#include "gpuacct/base/zone.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/io.h"

#define SYSTEM_ZONE "/etc/localtime"
#define LARGEST_FILE (1 << 20)

/* For the rest of a period, and the Ends of its jobs. */
#define SPARE_S (800 * DAY_S)

/* Since 1970, no zone has kept an offset for less than six days. */
#define STEP_S (6 * DAY_S)

/* POSIX's TZ, such as CET-1CEST,M3.5.0,M10.5.0/3. */
#define ABBREVIATION "([A-Za-z]{3,}|<[^>]*>)"
#define OFFSET "[-+]?([01]?[0-9]|2[0-4])(:[0-9]{1,2}){0,2}"
#define CHANGE                                                                                     \
	",(M(0?[1-9]|1[0-2])\\.[1-5]\\.[0-6]|J?[0-9]{1,3})(/[-+]?[0-9]{1,3}(:[0-9]{1,2}){0,2})?"
#define RULE "^" ABBREVIATION OFFSET "(" ABBREVIATION "(" OFFSET ")?(" CHANGE CHANGE ")?)?$"

static bool is_rule(const char *name)
{
	regex_t rule;
	bool is;

	if (regcomp(&rule, RULE, REG_EXTENDED | REG_NOSUB) != 0)
		memory_exhausted();
	is = regexec(&rule, name, 0, NULL, 0) == 0;
	regfree(&rule);
	return is;
}

/* A path means nothing on another machine: use the name that it links to, else its last line. */
static void name_after_file(struct zone *zone, const char *path, struct span file)
{
	char *target = realpath(path, NULL);
	const char *inside = target ? strstr(target, "/zoneinfo/") : NULL;
	const char *rule = memrchr(file.ptr, '\n', file.len - 1);

	if (inside)
		snprintf(zone->name, sizeof(zone->name), "%s", inside + strlen("/zoneinfo/"));
	else if (rule && rule[1] != '\n')
		snprintf(zone->name, sizeof(zone->name), "%.*s", (int)strcspn(rule + 1, "\n"),
			 rule + 1);
	zone->is_nameless = !inside;
	free(target);
}

static bool is_zone_file(struct zone *zone, const char *name)
{
	const char *folder = io_variable("TZDIR");
	struct buffer path = { 0 }, file = { 0 };
	bool is;
	int fd;

	if (name[0] != '/')
		buffer_printf(&path, "%s/", folder ? folder : "/usr/share/zoneinfo");
	buffer_add_string(&path, name);
	fd = open(buffer_string(&path), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	is = fd >= 0 && io_read_all(fd, LARGEST_FILE, &file) == 0 &&
	     span_starts(buffer_span(&file), "TZif") && file.data[file.len - 1] == '\n';
	if (is && name[0] == '/')
		name_after_file(zone, name, buffer_span(&file));
	io_close(&fd);
	buffer_release(&path);
	buffer_release(&file);
	return is;
}

static struct tm clocks_at(time_t instant)
{
	struct tm local = { 0 };

	localtime_r(&instant, &local);
	return local;
}

/* Returns false for a zone that counts leap seconds, which does not keep Slurm's time. */
static bool sample_offsets(struct zone *zone)
{
	const int64_t last = zone->known_until;
	int64_t known = -4 * WEEK_S, offset_s = clocks_at(known).tm_gmtoff;

	zone_add_era(zone, known, offset_s);
	while (known < last) {
		int64_t ahead = known + STEP_S;

		if (clocks_at(ahead).tm_gmtoff != offset_s) {
			while (ahead - known > 1) {
				int64_t middle = known + (ahead - known) / 2;

				*(clocks_at(middle).tm_gmtoff == offset_s ? &known : &ahead) =
					middle;
			}
			offset_s = clocks_at(ahead).tm_gmtoff;
			zone_add_era(zone, ahead, offset_s);
		}
		known = ahead;
	}
	return clocks_at(last).tm_sec == (last + offset_s) % MINUTE_S;
}

/* TZ is left as it was, for the programs that we start. */
static bool sample_zone(struct zone *zone, const char *name)
{
	char *before = getenv("TZ") ? memory_copy_string(getenv("TZ")) : NULL;
	bool is_sampled;

	setenv("TZ", name, 1);
	tzset();
	is_sampled = sample_offsets(zone);
	if (before)
		setenv("TZ", before, 1);
	else
		unsetenv("TZ");
	tzset();
	free(before);
	return is_sampled;
}

int zone_load(struct zone *zone, const char *name, int64_t needed_until, struct error *err)
{
	const char *variable = name ? NULL : getenv("TZ");

	if (variable)
		name = *variable && strcmp(variable, ":") != 0 ? variable : "UTC";
	if (!name)
		name = access(SYSTEM_ZONE, R_OK) == 0 ? SYSTEM_ZONE : "UTC";
	if (name[0] == ':')
		name++;
	needed_until = GREATER(needed_until, time(NULL));
	*zone = (struct zone){ .known_until = LESSER(needed_until, UINT32_MAX) + SPARE_S };
	snprintf(zone->name, sizeof(zone->name), "%s", name);
	if (strcmp(name, "UTC") == 0) {
		zone_add_era(zone, 0, 0);
		return 0;
	}
	if ((is_zone_file(zone, name) || is_rule(name)) && sample_zone(zone, name))
		return 0;
	zone_release(zone);
	return error_set(err,
			 "%sunknown time zone \"%.80s\"; give a name from /usr/share/zoneinfo, "
			 "such as Europe/Madrid",
			 variable ? "TZ: " : "", name);
}
