#include "query/review/checks/suspect.h"

#include "common/text/path.h"
#include "query/review/checks/includes.h"
#include "query/symbols/words.h"

#define MAX_USES_CITED 10

/* Of an argument that a macro may paste into a name. */
#define MIN_PASTED_BYTES 4

static FileLine
site_line(Site site)
{
	const Outline *outline = site.unit->outline;
	guint index =
		outline_mention_from(outline, site.definition->written.data);

	return (FileLine){ site.unit->path,
			   1 + (index < outline->mentions->len ?
					outline_mention(outline, index)->line :
					site.definition->start) };
}

static FileLine
use_line(Use use)
{
	return (FileLine){ use.unit->path, use.mention->line + 1 };
}

/* As "DEFINE_GETTER(size);" may define get_size(). */
static gboolean
line_may_paste(Span line, const char *name)
{
	Span rest = line, macro = span_take_name(&rest);

	if (macro.size == 0 || macro.data != line.data ||
	    !span_take(&rest, "(") ||
	    !(is_macro_like(macro) || span_ends(span_trim_end(line), ");")))
		return FALSE;

	Span argument = span_take_name(&rest);

	return argument.size >= MIN_PASTED_BYTES &&
	       byte_in(span_at(rest, 0), ",)") &&
	       memmem(name, strlen(name), argument.data, argument.size);
}

/* Then the author takes it to exist, and the build may well define it. */
static gboolean
line_has_name(Span line, const char *name)
{
	for (Span word; (word = span_next_name(&line)).size > 0;)
		if (span_is(word, name) ||
		    (span_take(&word, "D") && span_is(word, name)))
			return TRUE;
	return FALSE;
}

static gboolean
path_is_prose(const char *path)
{
	const char *dot = strrchr(path_base_name(path), '.');

	return dot && (g_ascii_isdigit(dot[1]) ||
		       span_is_one_of(span_of(dot + 1),
				      WORDS("md", "rst", "adoc", "sgml", "xml",
					    "html", "po")));
}

/*
 * Whether an added line may bring the name back, or hide its use. If it is in
 * the patch that removes the name, it need only mention that, or the file that
 * is deleted and may now be generated.
 */
static gboolean
file_may_define(const PatchFile *file, const Suspect *suspect, gboolean removes)
{
	const char *home = path_base_name(suspect->old.unit->path);
	Use use = g_array_index(suspect->undefined, Use, 0);
	gboolean is_user = g_str_equal(file->path, use.unit->path);
	gboolean may_hide =
		is_user &&
		mention_is_conditional(unit_code(use.unit), use.mention);
	gboolean may_replace =
		is_user || (file->action == PATCH_MODIFIES &&
			    path_is_header(home) && path_is_header(file->path));

	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++) {
			const HunkLine *line = &file->hunks[h].lines[i];
			Span text = span_trim_start(line->text);

			if (line->sign != '+' || line_is_comment(text))
				continue;
			if (line_may_paste(line->text, suspect->name) ||
			    (may_hide && span_starts(text, "#if")) ||
			    (may_replace &&
			     line_includes_library(text,
						   suspect->review->tree)))
				return TRUE;
			if (removes &&
			    (line_has_name(text, suspect->name) ||
			     (suspect->is_deleted && span_find(text, home))))
				return TRUE;
		}
	return FALSE;
}

static gboolean
series_may_define(const Suspect *suspect)
{
	const GPtrArray *patches = suspect->review->applied;

	for (guint p = 0; p < patches->len; p++) {
		const ParsedPatch *parsed =
			((Patch *)patches->pdata[p])->parsed;
		gboolean removes = FALSE;

		for (guint i = 0; i < parsed->file_count; i++)
			removes |= g_str_equal(parsed->files[i].old_path,
					       suspect->old.unit->path);
		for (guint i = 0; i < parsed->file_count; i++)
			if (!path_is_prose(parsed->files[i].path) &&
			    file_may_define(&parsed->files[i], suspect,
					    removes))
				return TRUE;
	}
	return FALSE;
}

/* As compat/strlcpy.c or darwin.h does, for a system that lacks the name. */
static gboolean
stands_in_for_library(Site site, const char *name)
{
	Span file = span_of(path_base_name(site.unit->path));

	return definition_is_fallback(unit_code(site.unit), site.definition) ||
	       span_starts_any(file,
			       WORDS("aix.", "cygwin.", "darwin.", "freebsd.",
				     "hpux.", "irix.", "mingw.", "netbsd.",
				     "openbsd.", "solaris.", "win32.")) ||
	       (span_take(&file, name) && span_is(file, ".c") &&
		span_has_any(span_of(site.unit->path),
			     WORDS("compat/", "port/")));
}

/* "#define open real_open" makes a definition of open() one of real_open(). */
static gboolean
is_aliased(const Suspect *suspect)
{
	for (guint i = 0; i < suspect->undefined->len; i++) {
		Use use = g_array_index(suspect->undefined, Use, i);
		const Outline *outline = use.unit->outline;
		const Definition *around = outline_definition_at(
			outline, mention_name(outline, use.mention).data);

		if (around && definition_is_alias(around))
			return TRUE;
	}
	return FALSE;
}

/* The methods, overloads and namespaces of C's relatives are not told apart. */
static gboolean
is_plain_c(const char *path)
{
	const char *dot = strrchr(path_base_name(path), '.');

	return dot && span_is_one_of(span_of(dot + 1),
				     WORDS("c", "h", "inc", "y", "l"));
}

static gboolean
was_declared(const Suspect *suspect, const GPtrArray *files)
{
	for (guint f = 0; f < files->len; f++) {
		const Outline *outline =
			((const Unit *)files->pdata[f])->before->outline;

		for (guint i = 0; i < outline->mentions->len; i++) {
			const Mention *mention = outline_mention(outline, i);

			if (mention->role == ROLE_DECLARATION &&
			    mention_is(outline, mention,
				       span_of(suspect->name)))
				return TRUE;
		}
	}
	return FALSE;
}

/*
 * Sets *is_sure unless the system, the build or a macro may define what the
 * tree no longer does. A file that saw neither the definition nor a declaration
 * may have had the name from a library all along.
 */
static gboolean
judge_removal(const Suspect *suspect, const GPtrArray *files, gboolean *is_sure,
	      GError **error)
{
	const GArray *uses = suspect->undefined;

	*is_sure = FALSE;
	if (stands_in_for_library(suspect->old, suspect->name) ||
	    !is_plain_c(suspect->old.unit->path) || is_aliased(suspect) ||
	    (suspect->after->len == 0 && series_may_define(suspect)))
		return TRUE;

	gboolean is_apart = !was_declared(suspect, files);

	for (guint i = 0; is_apart && i < MIN(uses->len, MAX_USES_CITED); i++)
		if (!unit_is_apart(suspect->units,
				   g_array_index(uses, Use, i).unit,
				   suspect->old.unit, &is_apart, error))
			return FALSE;
	*is_sure = !is_apart;
	return TRUE;
}

/* As "main() in a.c and 2 more places". The caller frees it. */
static char *
describe_uses(const GArray *uses)
{
	Use first = g_array_index(uses, Use, 0);
	const Outline *outline = first.unit->outline;
	const Definition *around = outline_function_at(
		outline, mention_name(outline, first.mention).data);
	GString *text = g_string_new(NULL);

	if (around)
		g_string_printf(text, "%.*s() in ", (int)around->name.size,
				around->name.data);
	g_string_append(text, first.unit->path);
	if (uses->len > 1)
		g_string_append_printf(text, " and %u more %s", uses->len - 1,
				       uses->len > 2 ? "places" : "place");
	return g_string_free(text, FALSE);
}

static void
cite_uses(Finding *finding, const GArray *uses)
{
	for (guint i = 0; i < MIN(uses->len, MAX_USES_CITED); i++)
		finding_cite_line(finding,
				  use_line(g_array_index(uses, Use, i)));
}

static void
report_undefined(const Suspect *suspect, gboolean is_sure, Findings *findings)
{
	g_autofree char *users = describe_uses(suspect->undefined);
	Finding *finding = findings_add(
		findings, "name_removed",
		is_sure ? SEVERITY_ERROR : SEVERITY_NOTE,
		use_line(g_array_index(suspect->undefined, Use, 0)),
		"The %s %s of %s %s, but is still used by %s.%s",
		definition_kind_names[suspect->old.definition->kind],
		suspect->name, suspect->old.unit->path,
		suspect->after->len > 0 ? "goes out of sight" : "is removed",
		users,
		is_sure ?
			"" :
			" That works only if it is defined outside the tree's code.");

	cite_uses(finding, suspect->undefined);
}

/* The caller frees it. */
static char *
describe_misfit(const Arguments *takes, const Arguments *has, const char *verb)
{
	int at = find_other_struct(takes, has);

	if (counts_fit(takes, has))
		return g_strdup_printf(
			"a struct %.*s as argument %d, but is still %s with a struct %.*s",
			(int)takes->structs[at].size, takes->structs[at].data,
			at + 1, verb, (int)has->structs[at].size,
			has->structs[at].data);
	return g_strdup_printf("%s%u argument%s, but is still %s with %u",
			       takes->most > takes->least ? "at least " : "",
			       takes->least, takes->least == 1 ? "" : "s", verb,
			       has->least);
}

static void
report_misfits(const Suspect *suspect, Findings *findings)
{
	Use first = g_array_index(suspect->misfits, Use, 0);
	Arguments takes = site_arguments(suspect->changed);
	Arguments has = mention_arguments(unit_code(first.unit), first.mention);
	g_autofree char *misfit = describe_misfit(
		&takes, &has,
		first.mention->role == ROLE_DECLARATION ? "declared" :
							  "called");
	g_autofree char *users = describe_uses(suspect->misfits);
	Finding *finding = findings_add(
		findings, "signature_changed", SEVERITY_ERROR, use_line(first),
		"%s() now takes %s by %s.", suspect->name, misfit, users);

	cite_uses(finding, suspect->misfits);
	finding_cite_line(finding, site_line(suspect->changed));
}

gboolean
suspect_report(const Suspect *suspect, const GPtrArray *files,
	       Findings *findings, GError **error)
{
	gboolean is_sure;

	if (suspect->undefined->len > 0) {
		if (!judge_removal(suspect, files, &is_sure, error))
			return FALSE;
		report_undefined(suspect, is_sure, findings);
	}
	if (suspect->misfits->len > 0)
		report_misfits(suspect, findings);
	return TRUE;
}
