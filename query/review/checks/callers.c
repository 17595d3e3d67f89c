/*
 * query/review/checks/callers.c - uses that a series leaves behind
 *
 * A name is suspect if a changed file loses its definition, hides it, or gives
 * it other parameters. Each use of it is then resolved twice, in the base and
 * in the tree that the whole series makes. Only a use that was right before and
 * is wrong after counts, so what the tokenizer misreads it misreads both times.
 */
#include "query/code/scan.h"
#include "query/code/symbol.h"
#include "query/review/checks/includes.h"
#include "query/review/checks/suspect.h"

/* A member whose name is in more files is surely some other type's too. */
#define MAX_MEMBER_FILES 60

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

/*
 * A macro replaces a name of any kind. A variable beside a function of its name
 * is only the argument of a macro, such as DEFINE_COMMAND(name).
 */
static void
add_sites(GArray *sites, const Suspect *suspect, const Unit *unit)
{
	const Definition *first = outline_find(unit->outline, suspect->name);
	gboolean has_function = first && first->kind == DEFINES_FUNCTION;

	if (unit->outline->language != LANGUAGE_C)
		return;
	for (guint i = 0; i < unit->outline->definitions->len; i++) {
		Site site = { unit, outline_definition(unit->outline, i) };

		if (span_is(site.definition->name, suspect->name) &&
		    !(has_function &&
		      site.definition->kind == DEFINES_VARIABLE) &&
		    (site.definition->kind == DEFINES_MACRO ||
		     site_namespace(site) == suspect->space))
			g_array_append_val(sites, site);
	}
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
				       unit_includes(unit, site.unit) ||
				       unit_includes(site.unit, unit)))
			g_array_append_val(meant, site);
	}
	return meant;
}

static gboolean
any_takes(const GArray *sites, const Arguments *given)
{
	for (guint i = 0; i < sites->len; i++) {
		Arguments taken = site_arguments(g_array_index(sites, Site, i));

		if (arguments_fit(&taken, given))
			return TRUE;
	}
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

/* Behind "#define open real_open", the arguments were never counted. */
static gboolean
has_alias(const GArray *sites)
{
	for (guint i = 0; i < sites->len; i++)
		if (definition_is_alias(
			    g_array_index(sites, Site, i).definition))
			return TRUE;
	return FALSE;
}

static gboolean
judge_uses(Suspect *suspect, const Unit *unit, GError **error)
{
	const Outline *outline = unit->outline;
	g_autoptr(GArray) before = resolve(suspect->before, unit->before);
	g_autoptr(GArray) after = resolve(suspect->after, unit);
	Span name = span_of(suspect->name);

	if (before->len == 0 || (after->len > 0 && has_alias(before)))
		return TRUE;
	for (guint i = 0; i < outline->mentions->len; i++) {
		Use use = { unit, outline_mention(outline, i) };

		if (!mention_is(outline, use.mention, name) ||
		    use.mention->role == ROLE_DEFINITION ||
		    (use.mention->role == ROLE_DECLARATION &&
		     after->len == 0) ||
		    !could_mean(before, use.mention))
			continue;
		if (!tool_check_time(suspect->review->call, error))
			return FALSE;

		const Code *code = unit_code(unit);
		Arguments given = mention_arguments(code, use.mention);

		if (any_takes(after, &given) || !any_takes(before, &given) ||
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
	return TRUE;
}

/*
 * Thousands of tests may each have a setup() of their own. Only the files that
 * change, or that see a definition in one that does, can have been broken.
 */
static gboolean
is_affected(const Unit *unit, const GArray *changed)
{
	if (unit->before != unit)
		return TRUE;

	g_autoptr(GArray) seen = resolve(changed, unit);

	return seen->len > 0;
}

/* Finds its definitions in some Units, and judges its uses there. */
static gboolean
examine(Suspect *suspect, const Unit *const *units, guint count, GError **error)
{
	g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(Site));

	g_array_set_size(suspect->before, 0);
	g_array_set_size(suspect->after, 0);
	g_array_set_size(suspect->undefined, 0);
	g_array_set_size(suspect->misfits, 0);
	for (guint i = 0; i < count; i++) {
		add_sites(suspect->before, suspect, units[i]->before);
		add_sites(suspect->after, suspect, units[i]);
		if (units[i]->before != units[i]) {
			add_sites(changed, suspect, units[i]->before);
			add_sites(changed, suspect, units[i]);
		}
	}
	for (guint i = 0; i < count; i++)
		if (units[i]->outline->language == LANGUAGE_C &&
		    is_affected(units[i], changed) &&
		    !judge_uses(suspect, units[i], error))
			return FALSE;
	return TRUE;
}

/* Sets *is_cleared if that shows without reading every file that has the name.
 */
static gboolean
try_to_clear(Suspect *suspect, Units *units, const Unit *home,
	     gboolean *is_cleared, GError **error)
{
	if (site_is_private(suspect->old)) {
		if (!examine(suspect, &home, 1, error))
			return FALSE;
		*is_cleared =
			suspect->undefined->len + suspect->misfits->len == 0;
	}
	if (*is_cleared || suspect->space != NAMESPACE_MEMBER)
		return TRUE;

	g_autoptr(GPtrArray) files =
		scan_candidates(units->search.call, units->search.store,
				units->search.tree, suspect->name, error);

	*is_cleared = files && files->len > MAX_MEMBER_FILES;
	return files != NULL;
}

/* "searched" has the names that were looked up in the whole tree already. */
static gboolean
check_name(const Checker *checker, Units *units, Site old, const char *name,
	   GHashTable *searched, GError **error)
{
	g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(Site));
	g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(Site));
	g_autoptr(GArray) undefined = g_array_new(FALSE, FALSE, sizeof(Use));
	g_autoptr(GArray) misfits = g_array_new(FALSE, FALSE, sizeof(Use));
	const Unit *home = g_hash_table_lookup(units->by_path, old.unit->path);
	Suspect suspect = { .review = checker->review,
			    .units = units,
			    .old = old,
			    .is_deleted = home->outline->text.size == 0,
			    .name = name,
			    .space = site_namespace(old),
			    .before = before,
			    .after = after,
			    .undefined = undefined,
			    .misfits = misfits };
	gboolean is_cleared = FALSE;

	if (!try_to_clear(&suspect, units, home, &is_cleared, error))
		return FALSE;
	if (is_cleared ||
	    !g_hash_table_add(searched,
			      g_strdup_printf("%s %d", name, suspect.space)))
		return TRUE;

	g_autoptr(GPtrArray) files = units_with_name(units, name, error);

	if (!files || !examine(&suspect, (const Unit *const *)files->pdata,
			       files->len, error))
		return FALSE;

	/* Which type a member is of is not known, so any of its name will do.
	 */
	return (suspect.space == NAMESPACE_MEMBER && after->len > 0) ||
	       suspect_report(&suspect, files, checker->findings, error);
}

/* What its users depend on. The caller frees it. */
static char *
describe_interface(Site site)
{
	Arguments takes = site_arguments(site);
	GString *text = g_string_new_len(site.definition->name.data,
					 (gssize)site.definition->name.size);

	g_string_append_printf(text, " %d %d %u %u", site_namespace(site),
			       site_is_private(site), takes.least, takes.most);
	for (gsize i = 0; i < MAX_TYPED_ARGUMENTS; i++)
		g_string_append_len(g_string_append_c(text, ' '),
				    takes.structs[i].data,
				    (gssize)takes.structs[i].size);
	return g_string_free(text, FALSE);
}

static gboolean
check_unit(const Checker *checker, Units *units, const Unit *unit,
	   GHashTable *searched, GError **error)
{
	const Outline *old = unit->before->outline;
	g_autoptr(GHashTable) kept =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	/* The rules of a grammar look like variables. */
	gboolean is_grammar = g_str_has_suffix(unit->path, ".y") ||
			      g_str_has_suffix(unit->path, ".l");

	/* A prerequisite answers for the files that only it changes. */
	if (old->language != LANGUAGE_C ||
	    !g_ptr_array_find_with_equal_func(checker->review->paths,
					      unit->path, g_str_equal, NULL))
		return TRUE;
	for (guint i = 0; i < unit->outline->definitions->len; i++) {
		Site site = { unit, outline_definition(unit->outline, i) };

		g_hash_table_add(kept, describe_interface(site));
	}
	for (guint i = 0; i < old->definitions->len; i++) {
		Site site = { unit->before, outline_definition(old, i) };
		g_autofree char *interface = describe_interface(site);
		g_autofree char *name = span_dup(site.definition->name);

		if (g_hash_table_contains(kept, interface) ||
		    (is_grammar && site.definition->kind == DEFINES_VARIABLE) ||
		    identifier_size(site.definition->name) != strlen(name))
			continue;
		if (!tool_check_time(checker->call, error) ||
		    !check_name(checker, units, site, name, searched, error))
			return FALSE;
	}
	return TRUE;
}

gboolean
check_callers(const Checker *checker, GError **error)
{
	g_auto(Units) units = { 0 };
	g_autoptr(GHashTable) searched =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (!units_open(&units, checker->call, checker->store,
			checker->review->base.commit, checker->review->applied,
			error))
		return FALSE;
	for (guint i = 0; i < units.changed->len; i++)
		if (!check_unit(checker, &units, units.changed->pdata[i],
				searched, error))
			return FALSE;
	return TRUE;
}
