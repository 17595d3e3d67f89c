/*
 * indexer/mail/parse/diffs.c - where a text's diffs are, and what they change
 */
#include "indexer/mail/parse/diffs.h"

#include "common/mail/redact.h"
#include "common/patch/patch.h"

static void
add_path(Diffs *diffs, GHashTable *seen, const char *path)
{
	if (!*path || strlen(path) > PATCH_MAX_PATH_BYTES ||
	    g_hash_table_contains(seen, path))
		return;

	char *copy = g_strdup(path);

	g_hash_table_add(seen, copy);
	g_ptr_array_add(diffs->paths, copy);
}

/* Not what diff programs print between files, nor a damaged hunk's rest. */
static gboolean
is_prose(Span line)
{
	static const char *const chatter[] = { "Only in ",
					       "Binary files ",
					       "Common subdirectories: ",
					       "cvs ",
					       "? ",
					       "diff ",
					       "Index: ",
					       "index ",
					       "====",
					       "RCS file: ",
					       "retrieving revision ",
					       NULL };

	return line.size && !byte_in(line.data[0], " \t+-!@\\") &&
	       !span_starts_any(line, chatter);
}

Diffs
diffs_take(const MailRules *rules, Span *text, gboolean until_prose)
{
	g_auto(PatchReader) reader = patch_reader(*text, rules->tree_folders);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	Diffs diffs = { .paths = g_ptr_array_new_with_free_func(g_free) };
	gboolean after_blank = FALSE, after_prose = FALSE;
	const char *end = span_end(*text);
	PatchLine line;

	while (patch_read(&reader, &line)) {
		if (line.kind == PATCH_FILE && after_prose && until_prose) {
			end = line.whole.data;
			break;
		}
		if (line.kind == PATCH_FILE) {
			add_path(&diffs, seen, line.path);
			add_path(&diffs, seen, line.old_path);
			if (!diffs.span.data)
				diffs.span.data = line.whole.data;
		}
		diffs.added += line.kind == PATCH_ADDED;
		diffs.removed += line.kind == PATCH_REMOVED;
		/* A blank line may just as well follow a context diff. */
		if (!line.whole.size && !(line.old_line && line.new_line)) {
			after_blank = diffs.span.data != NULL;
		} else if (line.kind == PATCH_TEXT) {
			after_prose |= after_blank && is_prose(line.whole);
		} else {
			after_blank = !line.whole.size;
			after_prose = FALSE;
			diffs.span = span_between(diffs.span.data, line.next);
		}
	}
	*text = span_between(end, span_end(*text));
	return diffs;
}

void
diffs_clear(Diffs *diffs)
{
	g_clear_pointer(&diffs->paths, g_ptr_array_unref);
}

GStrv
diffs_steal_paths(Diffs *diffs)
{
	g_ptr_array_add(diffs->paths, NULL);
	return (GStrv)g_ptr_array_free(g_steal_pointer(&diffs->paths), FALSE);
}

static RedactScope
scope_of(const PatchLine *line)
{
	if (line->kind == PATCH_TEXT)
		return REDACT_PROSE;
	return line->kind == PATCH_FILE || line->kind == PATCH_HEADER ?
		       REDACT_PATHS :
		       REDACT_CODE;
}

static void
append_redacted(GString *out, const MailRules *rules, Span lines,
		RedactScope scope)
{
	g_autoptr(GString) text =
		g_string_new_len(lines.data, (gssize)lines.size);

	redact(rules->id_urls, text, scope);
	g_string_append_len(out, text->str, (gssize)text->len);
}

void
diffs_redact(const MailRules *rules, GString *text, GStrv *originals)
{
	g_auto(PatchReader) reader = patch_reader(span_of_string(text), NULL);
	g_autoptr(GString) out = g_string_sized_new(text->len);
	RedactScope scope = REDACT_PROSE;
	const char *start = text->str;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		if (scope_of(&line) == scope)
			continue;
		append_redacted(out, rules,
				span_between(start, line.whole.data), scope);
		start = line.whole.data;
		scope = scope_of(&line);
	}
	append_redacted(out, rules, span_between(start, text->str + text->len),
			scope);
	if (originals)
		*originals = redacted_originals(span_of_string(out),
						span_of_string(text));
	g_string_assign(text, out->str);
}

gboolean
diffs_are_plain(Span text)
{
	while (text.size) {
		Span line = span_take_line(&text);

		if (span_starts(line, "@@ -") ||
		    (g_ascii_isdigit(span_at(line, 0)) &&
		     (span_starts(text, "< ") || span_starts(text, "> "))))
			return TRUE;
	}
	return FALSE;
}
