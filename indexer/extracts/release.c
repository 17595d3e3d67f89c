#include "indexer/extracts/release.h"

#include "indexer/mail/parse/rules.h"

#define MAX_AHEAD 2

/* Each entry is a release's name during development, and its final one. */
static const char *
final_name(const char *const *renamed, const char *name)
{
	for (; *renamed; renamed++) {
		Span entry = span_of(*renamed);

		if (span_is(span_take_word(&entry), name))
			return span_trim_start(entry).data;
	}
	return name;
}

static const char *
fault_of(const Profile *profile, const char *name, gint64 ended)
{
	g_autoptr(MailRules) rules = mail_rules_new(profile);
	gssize ahead = 0;

	if (rules->releases->len > 0 &&
	    !rules_releases_ahead(rules, name, ended, &ahead))
		return "it is no major release";
	if (ahead > MAX_AHEAD)
		return "it is more than two past the release in development when the thread ended";
	return NULL;
}

char *
release_name(const Profile *profile, const char *given, gint64 ended,
	     const char **why)
{
	g_autofree char *text = g_strstrip(g_strdup(given));
	const char *name =
		final_name(profile_list(profile, "mail", "renamed_releases"),
			   text + strcspn(text, "0123456789"));

	if (!g_regex_match_simple("^[a-z]* ?[0-9]+(\\.[0-9]+)*\\z", text,
				  G_REGEX_CASELESS, 0))
		*why = "it is not one version number";
	else
		*why = fault_of(profile, name, ended);
	return *why ? NULL : g_strdup(name);
}
