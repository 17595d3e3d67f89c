/*
 * indexer/mail/parse/rules.c - the [mail] group of a profile, made ready
 */
#include "indexer/mail/parse/rules.h"

#include "common/mail/msgid.h"
#include "common/profile.h"
#include "common/text/dates.h"

#define SECONDS_PER_YEAR ((gint64)365 * SECONDS_PER_DAY)
#define SUPPORTED_YEARS 5
#define YEARS_FORESEEN 50

typedef struct {
	char name[12];
	gint64 released_at;
} Release;

/* Beyond the profile's last, there is taken to be a release a year. */
static GArray *
read_releases(const char *const *entries)
{
	GArray *releases = g_array_new(FALSE, FALSE, sizeof(Release));
	Release release = { 0 };
	guint number;

	for (; *entries; entries++) {
		gsize size = strcspn(*entries, " ");

		g_strlcpy(release.name, *entries,
			  MIN(size + 1, sizeof release.name));
		if (!date_parse(*entries + size + 1, &release.released_at, NULL,
				NULL))
			g_error("invalid release \"%s\" in a profile",
				*entries);
		g_array_append_val(releases, release);
	}

	Span last = span_of(release.name);

	if (!span_take_number(&last, &number))
		return releases;
	for (int i = 0; i < YEARS_FORESEEN; i++) {
		g_snprintf(release.name, sizeof release.name, "%u", ++number);
		release.released_at += SECONDS_PER_YEAR;
		g_array_append_val(releases, release);
	}
	return releases;
}

/* The major version that "version" begins with, or NULL. */
static const Release *
find_release(const MailRules *rules, Span version)
{
	for (guint i = 0; i < rules->releases->len; i++) {
		const Release *release =
			&g_array_index(rules->releases, Release, i);
		Span rest = version;

		if (span_take(&rest, release->name) &&
		    (!rest.size || rest.data[0] == '.'))
			return release;
	}
	return NULL;
}

static const Release *
first_release(const MailRules *rules)
{
	return &g_array_index(rules->releases, Release, 0);
}

MailRules *
mail_rules_new(const Profile *profile)
{
	MailRules *rules = g_new0(MailRules, 1);
	const char *first =
		profile_text(profile, "mail", "first_named_release");

	rules->tree_folders = profile_list(profile, "mail", "tree_folders");
	rules->id_urls = profile_list(profile, "mail", "message_id_urls");
	rules->id_follows = profile_list(profile, "links", "id_follows");
	rules->archives = profile_list(profile, "mail", "archives");
	rules->release_prefixes =
		profile_list(profile, "code", "version_prefixes");
	rules->ref_prefix = profile_text(profile, "mail", "release_ref_prefix");
	rules->commitfest_host = profile_text(profile, "mail", "commitfest");
	rules->releases =
		read_releases(profile_list(profile, "mail", "releases"));
	if (first)
		rules->first_named_release =
			find_release(rules, span_of(first)) -
			first_release(rules);
	return rules;
}

void
mail_rules_free(MailRules *rules)
{
	if (!rules)
		return;
	g_array_unref(rules->releases);
	g_free(rules);
}

/* 0 for the release in development at that time, -1 for the newest out. */
static gssize
releases_ahead(const MailRules *rules, const Release *release, gint64 time)
{
	const Release *next = first_release(rules);
	const Release *last = next + rules->releases->len - 1;

	while (next < last && next->released_at <= time)
		next++;
	return release - next;
}

gboolean
rules_releases_ahead(const MailRules *rules, const char *major, gint64 time,
		     gssize *ahead)
{
	const Release *release = find_release(rules, span_of(major));

	if (!release || !g_str_equal(release->name, major))
		return FALSE;
	*ahead = releases_ahead(rules, release, time);
	return TRUE;
}

gboolean
rules_release_is_known(const MailRules *rules, Span version, gint64 time,
		       Span *major)
{
	const Release *release = find_release(rules, version);

	if (!release ||
	    release < first_release(rules) + rules->first_named_release)
		return FALSE;
	*major = span_of(release->name);

	/* Work on the next release begins months before this one is out. */
	return releases_ahead(rules, release, time + SECONDS_PER_YEAR / 4) <= 2;
}

gboolean
rules_release_is_current(const MailRules *rules, Span version, gint64 time)
{
	const Release *release = find_release(rules, version);

	if (!release ||
	    releases_ahead(rules, release, time + SECONDS_PER_YEAR / 4) > 0)
		return FALSE;

	/* Patches often reach v12, and hardly ever v9.6 or v12.3. */
	if (!span_find(version, "."))
		return releases_ahead(rules, release, time) >= -1;
	return time - release->released_at <=
	       SUPPORTED_YEARS * SECONDS_PER_YEAR;
}

char *
mail_archive_url(const MailRules *rules, const char *list,
		 const MailMessage *message)
{
	for (const char *const *entry = rules->archives; *entry; entry++) {
		Span rest = span_of(*entry);
		g_autofree char *glob = span_dup(span_take_word(&rest));

		if (g_pattern_match_simple(glob, list) ||
		    (message->list_id &&
		     g_pattern_match_simple(glob, message->list_id))) {
			g_autofree char *id = msgid_escape(message->message_id);
			GString *url = g_string_new(span_trim_start(rest).data);

			g_string_replace(url, "{id}", id, 1);
			return g_string_free(url, FALSE);
		}
	}
	return g_strdup(message->archive_url);
}
