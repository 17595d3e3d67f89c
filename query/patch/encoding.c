/*
 * query/patch/encoding.c - a posted patch in the encoding of its files
 */
#include "query/patch/encoding.h"

#include "common/history/file.h"
#include "common/mail/redact.h"
#include "query/patch/apply.h"

/* A line that the old file must have, and that each encoding spells anew. */
static gboolean
shows_encoding(const HunkLine *line)
{
	for (gsize i = 0; line->sign != '+' && i < line->text.size; i++)
		if ((guchar)line->text.data[i] >= 0x80)
			return !span_find(line->text, REDACTED);
	return FALSE;
}

static const HunkLine *
first_showing_encoding(const PatchFile *file)
{
	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++)
			if (shows_encoding(&file->hunks[h].lines[i]))
				return &file->hunks[h].lines[i];
	return NULL;
}

/* Sets *fits unless some file of the tree lacks the first such line. */
static gboolean
check_fit(const ParsedPatch *parsed, Store *store, const Tree *tree,
	  gboolean *fits, GError **error)
{
	*fits = TRUE;
	for (guint i = 0; tree && *fits && i < parsed->file_count; i++) {
		const PatchFile *file = &parsed->files[i];
		const HunkLine *line = first_showing_encoding(file);
		const TreeEntry *entry =
			line ? patch_file_find(file, tree) : NULL;

		if (!entry)
			continue;

		g_autoptr(File) old = store_file(store, entry->version, error);

		if (!old)
			return FALSE;
		*fits = memmem(old->text, old->size, line->text.data,
			       line->text.size) != NULL;
	}
	return TRUE;
}

/* Exchanges the patch's text for *other, if that fits the tree. */
static gboolean
take_if_fitting(Patch *patch, GString **other, Store *store, const Tree *tree,
		gboolean *fits, GError **error)
{
	g_autoptr(ParsedPatch) parsed = patch_parse_like(*other, patch->parsed);

	if (!check_fit(parsed, store, tree, fits, error))
		return FALSE;
	if (*fits)
		*other = patch_exchange_text(patch, *other);
	return TRUE;
}

gboolean
patch_restore_encoding(Patch *patch, Store *store, const Tree *tree,
		       GError **error)
{
	g_autoptr(GString) utf8 =
		patch->bytes ? patch_exchange_text(
				       patch, g_steal_pointer(&patch->bytes)) :
			       NULL;
	gboolean fits;

	if (!check_fit(patch->parsed, store, tree, &fits, error) ||
	    (!fits && utf8 &&
	     !take_if_fitting(patch, &utf8, store, tree, &fits, error)))
		return FALSE;
	if (fits)
		return TRUE;

	g_autofree char *converted =
		g_convert((utf8 ? utf8 : patch->text)->str, -1, "WINDOWS-1252",
			  "UTF-8", NULL, NULL, NULL);
	g_autoptr(GString) latin1 = converted ? g_string_new(converted) : NULL;

	return !latin1 ||
	       take_if_fitting(patch, &latin1, store, tree, &fits, error);
}
