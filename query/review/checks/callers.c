/*
 * query/review/checks/callers.c - uses that a series leaves behind
 *
 * A name is suspect if a changed file loses its definition, hides it, or gives
 * it other parameters. Each use of it is then resolved twice, in the base and
 * in the tree that the whole series makes. Only a use that was right before and
 * is wrong after counts, so what the tokenizer misreads it misreads both times.
 */
#include "common/text/path.h"
#include "query/code/scan.h"
#include "query/code/symbol.h"
#include "query/review/checks/checks.h"
#include "query/review/checks/units.h"
#include "query/symbols/words.h"

#define MAX_USES_CITED 10

/* A member whose name is in more files is surely some other type's too. */
#define MAX_MEMBER_FILES 60

/* Of an argument that a macro may paste into a name. */
#define MIN_PASTED_BYTES 4

/* A definition, and the file that has it. */
typedef struct {
	const Unit *unit;
	const Definition *definition;
} Site;

typedef struct {
	const Unit *unit;
	const Mention *mention;
} Use;

typedef struct {
	const Review *review;
	Site old; /* the definition that made it suspect */
	const char *name;
	Namespace space;
	GArray *before, *after; /* of Site: all the name's definitions */

	/* Of Use: those that now lack a definition, or do not fit theirs. */
	GArray *undefined, *misfits;
	Site changed; /* what the first misfit does not fit */
} Suspect;

static Arity
site_arity(Site site)
{
	return definition_arity(unit_code(site.unit), site.definition);
}

static Namespace
site_namespace(Site site)
{
	return definition_namespace(unit_code(site.unit), site.definition);
}

static gboolean
site_is_private(Site site)
{
	return definition_is_private(site.definition, site.unit->path) ||
	       (!path_is_header(site.unit->path) &&
		site.definition->kind != DEFINES_FUNCTION &&
		site.definition->kind != DEFINES_VARIABLE);
}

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

/* A macro replaces a name of any kind. */
static void
add_sites(GArray *sites, const Suspect *suspect, const Unit *unit)
{
	for (guint i = 0; i < unit->outline->definitions->len; i++) {
		Site site = { unit, outline_definition(unit->outline, i) };

		if (span_is(site.definition->name, suspect->name) &&
		    (site.definition->kind == DEFINES_MACRO ||
		     site_namespace(site) == suspect->space))
			g_array_append_val(sites, site);
	}
}

static gboolean
includes(const Unit *unit, const Unit *other)
{
	const char *name = path_base_name(other->path);

	return span_find(unit->outline->text, name) &&
	       code_includes(unit_code(unit), name);
}

/* The Sites that a name may mean in a file. Its own private ones hide others.
 */
static GArray *
resolve(const GArray *sites, const Unit *unit)
{
	GArray *meant = g_array_new(FALSE, FALSE, sizeof(Site));
	gboolean has_own = FALSE;

	for (guint i = 0; i < sites->len; i++) {
		Site site = g_array_index(sites, Site, i);

		has_own |= site.unit == unit &&
			   site.definition->kind != DEFINES_MACRO;
	}
	for (guint i = 0; i < sites->len; i++) {
		Site site = g_array_index(sites, Site, i);

		if (site.unit == unit ||
		    (has_own ? site.definition->kind == DEFINES_MACRO &&
				       !site_is_private(site) :
			       !site_is_private(site) ||
				       includes(unit, site.unit) ||
				       includes(site.unit, unit)))
			g_array_append_val(meant, site);
	}
	return meant;
}

static gboolean
any_takes(const GArray *sites, Arity arity)
{
	for (guint i = 0; i < sites->len; i++)
		if (arities_meet(site_arity(g_array_index(sites, Site, i)),
				 arity))
			return TRUE;
	return FALSE;
}

/* Without parentheses, a name does not mean a macro that has parameters. */
static gboolean
could_mean(const GArray *sites, const Mention *mention)
{
	for (guint i = 0; i < sites->len; i++) {
		Site site = g_array_index(sites, Site, i);

		if (mention->role != ROLE_USE ||
		    !definition_is_macro_with_parameters(site.definition))
			return TRUE;
	}
	return FALSE;
}

static void
judge_uses(Suspect *suspect, const Unit *unit)
{
	const Outline *outline = unit->outline;
	g_autoptr(GArray) before = resolve(suspect->before, unit->before);
	g_autoptr(GArray) after = resolve(suspect->after, unit);
	Span name = span_of(suspect->name);

	for (guint i = 0; before->len > 0 && i < outline->mentions->len; i++) {
		Use use = { unit, outline_mention(outline, i) };

		if (!mention_is(outline, use.mention, name) ||
		    use.mention->role == ROLE_DEFINITION ||
		    (use.mention->role == ROLE_DECLARATION &&
		     after->len == 0) ||
		    !could_mean(before, use.mention))
			continue;

		const Code *code = unit_code(unit);
		Arity arity = mention_arity(code, use.mention);

		if (any_takes(after, arity) || !any_takes(before, arity) ||
		    namespace_at(code,
				 mention_name(outline, use.mention).data) !=
			    suspect->space ||
		    !mention_needs_definition(code, use.mention))
			continue;
		if (after->len > 0 && suspect->misfits->len == 0)
			suspect->changed = g_array_index(after, Site, 0);
		g_array_append_val(after->len ? suspect->misfits :
						suspect->undefined,
				   use);
	}
}

/*
 * Whether an added line has the name, or gives a part of it to a macro. Then
 * the author takes it to exist, and a macro or the build may well define it.
 */
static gboolean
line_may_define(Span line, const char *name)
{
	Span rest = line;
	Span macro = span_take_name(&rest);
	gboolean pastes = span_find(line, "##") ||
			  (macro.size > 0 && span_starts(rest, "(") &&
			   (macro.data == line.data || is_macro_like(macro)));

	for (rest = line; rest.size > 0;) {
		Span word = span_take_name(&rest);

		if (word.size == 0)
			rest = span_from(rest, 1);
		else if (span_is(word, name) ||
			 (span_take(&word, "D") && span_is(word, name)) ||
			 (pastes && word.size >= MIN_PASTED_BYTES &&
			  memmem(name, strlen(name), word.data, word.size) &&
			  !span_ends(span_trim_end(line), "{")))
			return TRUE;
	}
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

static gboolean
file_may_define(const PatchFile *file, const Suspect *suspect)
{
	const char *user = g_array_index(suspect->undefined, Use, 0).unit->path;
	gboolean is_near = g_str_equal(file->path, user) &&
			   g_str_equal(file->path, suspect->old.unit->path);

	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++) {
			const HunkLine *line = &file->hunks[h].lines[i];
			Span text = span_trim_start(line->text);

			if (line->sign == '+' && !line_is_comment(text) &&
			    (line_may_define(line->text, suspect->name) ||
			     (is_near && span_starts(text, "#include <"))))
				return TRUE;
		}
	return FALSE;
}

/* As compat/strlcpy.c does, for systems that lack the function. */
static gboolean
stands_in_for_library(Site site, const char *name)
{
	Span file = span_of(path_base_name(site.unit->path));

	return definition_is_fallback(unit_code(site.unit), site.definition) ||
	       (span_take(&file, name) && span_is(file, ".c") &&
		span_has_any(span_of(site.unit->path),
			     WORDS("compat/", "port/")));
}

/* Whether the system, the build or a macro may define what the tree does not.
 */
static gboolean
may_be_defined_elsewhere(const Suspect *suspect)
{
	const GPtrArray *patches = suspect->review->patches;

	if (stands_in_for_library(suspect->old, suspect->name))
		return TRUE;
	for (guint p = 0; suspect->after->len == 0 && p < patches->len; p++) {
		const ParsedPatch *parsed =
			((Patch *)patches->pdata[p])->parsed;
		gboolean removes = FALSE, defines = FALSE;

		for (const PatchFile *file = parsed->files;
		     file < parsed->files + parsed->file_count; file++) {
			removes |= g_str_equal(file->old_path,
					       suspect->old.unit->path);
			defines |= !path_is_prose(file->path) &&
				   file_may_define(file, suspect);
		}
		if (removes && defines)
			return TRUE;
	}
	return FALSE;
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
report_undefined(const Suspect *suspect, Findings *findings)
{
	g_autofree char *users = describe_uses(suspect->undefined);
	gboolean is_unsure = may_be_defined_elsewhere(suspect);
	Finding *finding = findings_add(
		findings, "name_removed",
		is_unsure ? SEVERITY_WARNING : SEVERITY_ERROR,
		use_line(g_array_index(suspect->undefined, Use, 0)),
		"The %s %s of %s %s, but is still used by %s.%s",
		definition_kind_names[suspect->old.definition->kind],
		suspect->name, suspect->old.unit->path,
		suspect->after->len > 0 ? "goes out of sight" : "is removed",
		users,
		is_unsure ?
			" That works only if it is defined outside the tree's code." :
			"");

	cite_uses(finding, suspect->undefined);
}

static void
report_misfits(const Suspect *suspect, Findings *findings)
{
	Use first = g_array_index(suspect->misfits, Use, 0);
	Arity takes = site_arity(suspect->changed);
	g_autofree char *users = describe_uses(suspect->misfits);
	Finding *finding = findings_add(
		findings, "signature_changed", SEVERITY_ERROR, use_line(first),
		"%s() now takes %s%u argument%s, but is still %s with %u by %s.",
		suspect->name, takes.most > takes.least ? "at least " : "",
		takes.least, takes.least == 1 ? "" : "s",
		first.mention->role == ROLE_DECLARATION ? "declared" : "called",
		mention_arity(unit_code(first.unit), first.mention).least,
		users);

	cite_uses(finding, suspect->misfits);
	finding_cite_line(finding, site_line(suspect->changed));
}

static gboolean
is_common_member(Units *units, const char *name, gboolean *is_common,
		 GError **error)
{
	g_autoptr(GPtrArray) files =
		scan_candidates(units->search.call, units->search.store,
				units->search.tree, name, error);

	*is_common = files && files->len > MAX_MEMBER_FILES;
	return files != NULL;
}

static gboolean
check_name(const Review *review, Units *units, Site old, const char *name,
	   Findings *findings, GError **error)
{
	g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(Site));
	g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(Site));
	g_autoptr(GArray) undefined = g_array_new(FALSE, FALSE, sizeof(Use));
	g_autoptr(GArray) misfits = g_array_new(FALSE, FALSE, sizeof(Use));
	Suspect suspect = { review, old,   name,      site_namespace(old),
			    before, after, undefined, misfits,
			    { 0 } };
	gboolean is_common = FALSE;

	if (suspect.space == NAMESPACE_MEMBER &&
	    !is_common_member(units, name, &is_common, error))
		return FALSE;
	if (is_common)
		return TRUE;

	g_autoptr(GPtrArray) files = units_with_name(units, name, error);
	if (!files)
		return FALSE;

	for (guint i = 0; i < files->len; i++) {
		const Unit *unit = files->pdata[i];

		if (unit->before->outline->language == LANGUAGE_C)
			add_sites(before, &suspect, unit->before);
		if (unit->outline->language == LANGUAGE_C)
			add_sites(after, &suspect, unit);
	}
	for (guint i = 0; i < files->len; i++)
		if (((const Unit *)files->pdata[i])->outline->language ==
		    LANGUAGE_C)
			judge_uses(&suspect, files->pdata[i]);
	if (undefined->len > 0)
		report_undefined(&suspect, findings);
	if (misfits->len > 0)
		report_misfits(&suspect, findings);
	return TRUE;
}

/* What its users depend on. The caller frees it. */
static char *
describe_interface(Site site)
{
	Arity arity = site_arity(site);

	return g_strdup_printf("%.*s %d %d %u %u",
			       (int)site.definition->name.size,
			       site.definition->name.data, site_namespace(site),
			       site_is_private(site), arity.least, arity.most);
}

static gboolean
check_unit(const Review *review, Units *units, const Unit *unit,
	   GHashTable *checked, Findings *findings, GError **error)
{
	const Outline *old = unit->before->outline;
	g_autoptr(GHashTable) kept =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < unit->outline->definitions->len; i++)
		g_hash_table_add(
			kept,
			describe_interface((Site){
				unit, outline_definition(unit->outline, i) }));
	for (guint i = 0;
	     old->language == LANGUAGE_C && i < old->definitions->len; i++) {
		Site site = { unit->before, outline_definition(old, i) };
		g_autofree char *interface = describe_interface(site);
		g_autofree char *name = span_dup(site.definition->name);

		if (g_hash_table_contains(kept, interface) ||
		    identifier_size(site.definition->name) != strlen(name) ||
		    (site_is_private(site) &&
		     !span_find(unit->outline->text, name)) ||
		    !g_hash_table_add(checked,
				      g_strdup_printf("%s %d", name,
						      site_namespace(site))))
			continue;
		if (!tool_check_time(review->call, error) ||
		    !check_name(review, units, site, name, findings, error))
			return FALSE;
	}
	return TRUE;
}

gboolean
check_callers(const Checker *checker, GError **error)
{
	const Review *review = checker->review;
	g_auto(Units) units = { 0 };
	g_autoptr(GHashTable) checked =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (!units_open(&units, review->call, review->store,
			review->base.commit, review->patches, error))
		return FALSE;
	for (guint i = 0; i < units.changed->len; i++)
		if (!check_unit(review, &units, units.changed->pdata[i],
				checked, checker->findings, error))
			return FALSE;
	return TRUE;
}
