#include "indexer/extracts/release.h"

#include "common/span.h"
#include "common/text/dates.h"

#define MAX_AHEAD 2
#define SECONDS_PER_YEAR (365 * SECONDS_PER_DAY)

/*
 * Entries are two words. Returns the place of the one that begins with "name".
 */
static int
find_entry(const char *const *entries, const char *name)
{
	for (int i = 0; entries[i]; i++) {
		Span entry = span_of(entries[i]);

		if (span_is(span_take_word(&entry), name))
			return i;
	}
	return -1;
}

static const char *
second_word(const char *entry)
{
	const char *space = strchr(entry, ' ');

	return space ? space + 1 : "";
}

static gint64
release_time(const char *entry)
{
	gint64 time = 0;

	date_parse(second_word(entry), &time, NULL, NULL);
	return time;
}

/* Past the end of the list, there is a release a year, numbered on by one. */
static const char *
fault_of(const char *const *releases, const char *name, gint64 ended)
{
	int count = (int)g_strv_length((GStrv)releases), developed = 0;
	gint64 place = find_entry(releases, name);
	gint64 beyond = g_ascii_strtoll(name, NULL, 10) -
			g_ascii_strtoll(releases[count - 1], NULL, 10);

	if (place < 0 && (strchr(name, '.') || beyond <= 0))
		return "it is no major release";
	while (developed < count && release_time(releases[developed]) <= ended)
		developed++;
	if (developed == count)
		developed += (int)((ended - release_time(releases[count - 1])) /
				   SECONDS_PER_YEAR);
	if ((place < 0 ? beyond - 1 : place - count) >
	    developed + MAX_AHEAD - count)
		return "it is more than two past the release in development when the thread ended";
	return NULL;
}

char *
release_name(const Profile *profile, const char *given, gint64 ended,
	     const char **why)
{
	const char *const *releases = profile_list(profile, "mail", "releases");
	const char *const *renamed =
		profile_list(profile, "mail", "renamed_releases");
	g_autofree char *text = g_strstrip(g_strdup(given));
	const char *name = text + strcspn(text, "0123456789");
	int alias = find_entry(renamed, name);

	if (alias >= 0)
		name = second_word(renamed[alias]);
	if (!g_regex_match_simple("^[a-z]* ?[0-9]+(\\.[0-9]+)*\\z", text,
				  G_REGEX_CASELESS, 0))
		*why = "it is not one version number";
	else
		*why = *releases ? fault_of(releases, name, ended) : NULL;
	return *why ? NULL : g_strdup(name);
}
