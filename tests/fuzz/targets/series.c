/*
 * Each line of the input is both a subject and the name of a patch, all in one
 * thread. A version must be a piece of the line, and fit to store.
 */
#include "indexer/mail/parse/series.h"
#include "common/profile.h"
#include "indexer/mail/parse/subject.h"
#include "tests/fuzz/fuzz.h"

#define SENT_AT 1740996000 /* in March 2025 */

static void
check_version(const char *line, const char *version)
{
	if (!version)
		return;
	g_assert_cmpstr(version, !=, "");
	g_assert_nonnull(strstr(line, version));
	g_assert_true(is_storable(span_of(version)));
}

static void
check_subject(char *subject)
{
	MailMessage message = { .subject = subject };

	subject_parse(&message);
	check_version(subject, message.subject_version);
	g_assert_true(is_storable(span_of(message.subject_key)));
	g_assert_cmpint(message.subject_part < 0, ==,
			message.subject_total < 0);
	g_free(message.subject_key);
	g_free(message.subject_version);
}

/* Returns whether the thread has a say in its version. */
static gboolean
check_filename(const MailRules *rules, char *filename)
{
	MailPatch patch = { .filename = filename };

	series_parse(rules, SENT_AT, &patch);
	check_version(filename, patch.version);
	g_assert_cmpint(patch.part, >=, -1);
	g_assert_cmpint(patch.part, <, 1000);
	g_free(patch.version);
	return patch.has_bare_number;
}

static void
check_thread(const GPtrArray *filenames)
{
	g_autofree gint64 *messages = g_new(gint64, filenames->len);
	g_autofree char **versions = g_new(char *, filenames->len);

	for (guint i = 0; i < filenames->len; i++)
		messages[i] = i;
	series_from_thread((const char *const *)filenames->pdata, messages,
			   filenames->len, versions);
	for (guint i = 0; i < filenames->len; i++) {
		check_version(filenames->pdata[i], versions[i]);
		g_free(versions[i]);
	}
}

void
fuzz_target(Span input)
{
	static MailRules *rules;

	if (!rules)
		rules = mail_rules_new(profile_get("postgresql", NULL));

	g_autoptr(GPtrArray) bare = g_ptr_array_new_with_free_func(g_free);

	while (input.size) {
		Span bytes = span_take_line(&input);
		g_autofree char *line =
			g_utf8_make_valid(bytes.data, (gssize)bytes.size);

		check_subject(line);
		if (check_filename(rules, line))
			g_ptr_array_add(bare, g_steal_pointer(&line));
	}
	check_thread(bare);
}
