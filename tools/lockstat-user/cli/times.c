// SPDX-License-Identifier: GPL-2.0
/* The times of --since and --until, in the forms that journalctl takes. */
#include <ctype.h>
#include <string.h>

#include "cli/times.h"
#include "util/array.h"
#include "util/clock.h"

#define DAY		86400
#define LATEST_SECOND	8e9

static const char *past_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

/* If *@text starts with @word, goes past that and any blanks. */
static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*text, word, length) || isalpha((unsigned char)(*text)[length]))
		return false;
	*text = past_blanks(*text + length);
	return true;
}

/* The seconds of the unit at *@text, or 0. */
static double take_unit(const char **text)
{
	const struct { double seconds; const char *const *names; } units[] = {
		{ 0.001, NAMES("ms", "msec") },
		{ 1, NAMES("s", "sec", "secs", "second", "seconds") },
		{ 60, NAMES("m", "min", "mins", "minute", "minutes") },
		{ 3600, NAMES("h", "hr", "hrs", "hour", "hours") },
		{ DAY, NAMES("d", "day", "days") },
		{ 7 * DAY, NAMES("w", "week", "weeks") },
		{ 30.44 * DAY, NAMES("month", "months") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		for (const char *const *name = units[i].names; *name; name++) {
			if (take_word(text, *name))
				return units[i].seconds;
		}
	}
	return 0;
}

/* As in "10min", "-1h30m" and "2 days ago". Returns the seconds, or -1. */
static double parse_age(const char *text)
{
	double seconds = 0, number, unit;

	text = past_blanks(text + (*text == '-'));
	do {
		if (!isdigit((unsigned char)*text))
			return -1;
		number = strtod(text, (char **)&text);
		text = past_blanks(text);
		unit = take_unit(&text);
		seconds += number * unit;
	} while (unit && *text && !take_word(&text, "ago"));
	return unit && !*text ? seconds : -1;
}

/* Sets the date of @fields, which is today's until then. False if *@text starts with none. */
static bool take_date(const char **text, struct tm *fields)
{
	struct tm date = *fields;
	const char *end = strptime(*text, isalpha((unsigned char)**text) ? "%a %F" : "%F", &date);

	if (end) {
		*fields = date;
		*text = past_blanks(end + (toupper((unsigned char)*end) == 'T'));
		/* mktime() would take the 31st of April for the 1st of May. */
		timegm(&date);
		if (date.tm_mday != fields->tm_mday)
			*text = "no such day";
		return true;
	}
	if (take_word(text, "yesterday"))
		fields->tm_mday--;
	else if (take_word(text, "tomorrow"))
		fields->tm_mday++;
	else
		return take_word(text, "today");
	return true;
}

/* Sets the time of day of @fields, or else midnight. */
static bool take_time_of_day(const char **text, struct tm *fields, double *fraction)
{
	struct tm time = {};
	const char *end = strptime(*text, "%H:%M:%S", &time) ?: strptime(*text, "%H:%M", &time);

	if (end && strchr(".,", *end) && isdigit((unsigned char)end[!!*end])) {
		end++;
		for (double place = 0.1; isdigit((unsigned char)*end); place /= 10)
			*fraction += (*end++ - '0') * place;
	}
	fields->tm_hour = end ? time.tm_hour : 0;
	fields->tm_min = end ? time.tm_min : 0;
	fields->tm_sec = end ? time.tm_sec : 0;
	*text = end ? past_blanks(end) : *text;
	return end;
}

/* @zone is all that follows the time. Returns -1 if it is no zone. */
static double seconds_of(struct tm fields, const char *zone)
{
	struct tm offset = {};
	const char *end;

	fields.tm_isdst = -1;
	if (!*zone)
		return mktime(&fields);
	end = take_word(&zone, "UTC") ? zone : strptime(zone, "%z", &offset);
	return end && !*past_blanks(end) ? timegm(&fields) - offset.tm_gmtoff : -1;
}

/*
 * Seconds since 1970, or -1. A time of day without a date is the first such time after @after, or
 * if that is 0 the last one before @now.
 */
static double parse_time(const char *text, double now, double after)
{
	double age, seconds, fraction = 0;
	time_t today = after ?: now;
	bool has_date, has_time;
	struct tm fields;
	char *end;

	text = past_blanks(text);
	age = take_word(&text, "now") ? (*text ? -1 : 0) : parse_age(text);
	if (age >= 0)
		return age < now ? now - age : 1;
	if (*text == '@') {
		seconds = strtod(text + 1, &end);
		return end > text + 1 && !*past_blanks(end) ? seconds : -1;
	}
	today = isalpha((unsigned char)*text) ? now : today;
	localtime_r(&today, &fields);
	has_date = take_date(&text, &fields);
	has_time = take_time_of_day(&text, &fields, &fraction);
	seconds = has_date || has_time ? seconds_of(fields, text) : -1;
	if (seconds < 0 || has_date)
		return seconds < 0 ? -1 : seconds + fraction;
	/* In another zone, it may be another day. */
	fields.tm_mday += after ? -2 : 2;
	while (after ? seconds_of(fields, text) + fraction <= after :
		       seconds_of(fields, text) > now)
		fields.tm_mday += after ? 1 : -1;
	return seconds_of(fields, text) + fraction;
}

static int parse(const char *option, const char *text, __u64 now, __u64 after, __u64 *time)
{
	double seconds = parse_time(text, (double)now / NS_PER_SECOND,
				    (double)after / NS_PER_SECOND);

	if (seconds > 0 && seconds < LATEST_SECOND) {
		*time = (__u64)(seconds * 1000 + 0.5) * NS_PER_MS;
		return 0;
	}
	warnx("%s takes a time such as 03:10, '2027-01-02 03:10', yesterday or 10min; not '%s'",
	      option, text);
	return -1;
}

/* Says why and returns -1 unless both words are times. */
int period_check(const struct period *period)
{
	__u64 now = read_clock(CLOCK_REALTIME), time;

	return (period->since && parse("--since", period->since, now, 0, &time)) ||
	       (period->until && parse("--until", period->until, now, 0, &time)) ? -1 : 0;
}

/*
 * Ages count back from @now. An end that is not given is 0, or ~0. Says why and returns -1 if a
 * word is no time, or the span is empty.
 */
int period_span(const struct period *period, __u64 now, struct span *span)
{
	*span = (struct span){ 0, ~0ULL };
	if ((period->since && parse("--since", period->since, now, 0, &span->from)) ||
	    (period->until && parse("--until", period->until, now, span->from, &span->until)))
		return -1;
	if (span->from < span->until)
		return 0;
	warnx("--since is %s, and --until is no later: %s; swap them", date_of(span->from).text,
	      date_of(span->until).text);
	return -1;
}
