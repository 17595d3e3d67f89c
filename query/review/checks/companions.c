/*
 * query/review/checks/companions.c - a file that always changes with these
 */
#include "query/review/checks/checks.h"
#include "query/symbols/language.h"

/* Fewer commits may have gone together by chance. */
#define MIN_COMMITS_FOR_WARNING 10
#define ALWAYS_PERCENT 95

/* Whether the series adds a file, and only adds lines to that other one. */
static gboolean
registers_new_file(const Checker *checker, const char *path)
{
	gboolean creates = FALSE;

	for (guint i = 0; i < checker->edits.list->len; i++) {
		const Edit *edit = edits_at(&checker->edits, i);

		if (edit->removed > 0 && g_str_equal(edit->place.path, path))
			return FALSE;
		creates |= edit->file->action == PATCH_CREATES;
	}
	return creates;
}

/*
 * A new test that is entered in one list and not in the other never runs, and
 * nothing says so. Where C must change with C, the compiler mostly does.
 */
static Severity
severity_of(const Checker *checker, const Companion *file)
{
	gboolean is_c = language_of(file->path, span_of("")) == LANGUAGE_C &&
			language_of(file->with, span_of("")) == LANGUAGE_C;

	return file->of >= MIN_COMMITS_FOR_WARNING &&
			       file->together == file->of && !is_c &&
			       registers_new_file(checker, file->with) ?
		       SEVERITY_WARNING :
		       SEVERITY_NOTE;
}

gboolean
check_companions(const Checker *checker, GError **error)
{
	const GArray *companions = review_companions(checker->review, error);
	g_autoptr(GHashTable) reported =
		g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; companions && i < companions->len; i++) {
		const Companion *file =
			&g_array_index(companions, Companion, i);

		/* The tool's missing_files has the others that go with one
		 * file. */
		if (100 * file->together < ALWAYS_PERCENT * file->of ||
		    !g_hash_table_add(reported, (gpointer)file->with))
			continue;

		Finding *finding = findings_add(
			checker->findings, "missing_file",
			severity_of(checker, file), (FileLine){ file->with, 0 },
			"%s is not changed, though it was in %u of the last %u commits to %s.",
			file->path, file->together, file->of, file->with);

		for (gsize n = 0; n < G_N_ELEMENTS(file->examples); n++)
			finding_cite_commit(finding, file->examples[n]);
	}
	return companions != NULL;
}
