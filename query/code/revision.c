#include "query/code/revision.h"

#include "common/error.h"
#include "common/history/commit.h"
#include "common/span.h"
#include "common/text/dates.h"
#include "common/text/nearest.h"
#include "query/answer/times.h"

#define MAX_AGE_BYTES 40
#define MIN_SHA_DIGITS 7
#define SERIES_MARK "patch:"
#define UNRESOLVED "could not resolve revision \"%.200s\": "

const Ref *
refs_find(const Refs *refs, const char *name, gboolean is_tag)
{
	const Ref *other_case = NULL;

	for (const Ref *ref = refs->refs; ref < refs->refs + refs->count;
	     ref++) {
		if (ref->is_tag != is_tag ||
		    g_ascii_strcasecmp(ref->name, name))
			continue;
		if (g_str_equal(ref->name, name))
			return ref;
		other_case = other_case ? other_case : ref;
	}
	return other_case;
}

static const Ref *
ref_by_number(const Refs *refs, const char *number)
{
	for (const Ref *ref = refs->refs; ref < refs->refs + refs->count; ref++)
		if (g_strcmp0(ref->version, number) == 0 ||
		    g_strcmp0(ref->alias, number) == 0)
			return ref;
	return NULL;
}

static const Ref *
ref_by_spelling(const Store *store, const Refs *refs, const char *name)
{
	if (!*name)
		name = store->default_branch;
	if (g_ascii_strcasecmp(name, "HEAD") == 0)
		name = store->main_branch;

	const Ref *branch = refs_find(refs, name, FALSE);
	const Ref *tag = refs_find(refs, name, TRUE);
	if (branch && (!tag || g_str_equal(branch->name, name) ||
		       !g_str_equal(tag->name, name)))
		return branch;

	const Ref *ref = tag ? tag : ref_by_number(refs, name);
	for (char **prefix = store->version_prefixes; !ref && *prefix; prefix++)
		if (span_starts_nocase(span_of(name), *prefix))
			ref = ref_by_number(refs, name + strlen(*prefix));
	return ref;
}

static gboolean
unknown_name(const Refs *refs, const char *name, GError **error)
{
	Nearest nearest = { .wanted = name };

	for (guint i = 0; i < refs->count; i++)
		nearest_offer(&nearest, refs->refs[i].name);
	if (strchr(name, '@') && !nearest_is_close(&nearest))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    UNRESOLVED
			    "what follows the @ is not a date\n"
			    "hint: Write it as in master@2024-06-01.",
			    name);
	if (nearest_is_close(&nearest))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    UNRESOLVED
			    "there is no such branch, tag or commit\n"
			    "hint: Did you mean \"%s\"?",
			    name, nearest.best);
	return fail(
		error, ANNALS_ERROR_NOT_FOUND,
		UNRESOLVED
		"there is no such branch, tag or commit\n"
		"hint: List the paths /branch and /tag for the names, or give %d or more digits of a SHA.",
		name, MIN_SHA_DIGITS);
}

static gboolean
resolve_name(Store *store, const char *name, Revision *revision, GError **error)
{
	static const char sql[] =
		"SELECT id, left(sha, 16) FROM history_commit"
		" WHERE generation = $1 AND sha >= $2 AND sha < $2 || 'g'"
		"   AND branch IS NOT NULL";
	const Refs *refs = store_refs(store, error);

	if (!refs)
		return FALSE;
	revision->base = ref_by_spelling(store, refs, name);
	if (revision->base) {
		revision->commit = revision->base->commit;
		return TRUE;
	}

	g_autofree char *digits = g_ascii_strdown(name, -1);
	if (strlen(digits) < MIN_SHA_DIGITS ||
	    digits[strspn(digits, "0123456789abcdef")])
		return unknown_name(refs, name, error);

	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_text(digits)), error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return unknown_name(refs, name, error);
	if (PQntuples(rows) > 1)
		return fail(error, ANNALS_ERROR_INVALID,
			    UNRESOLVED
			    "it matches %d commits\n"
			    "hint: Give more digits, such as %s.",
			    name, PQntuples(rows), db_get_text(rows, 0, 1));
	revision->commit = db_get_int(rows, 0, 0);
	return TRUE;
}

/*
 * As "git rev-list -1 --before", which always goes on from the newest commit
 * that it has met. Of those with one time, it takes the one that it met first.
 */
static CommitId
latest_by(const Graph *graph, CommitId tip, gint64 time)
{
	g_autofree Bitset *met = bitset_new(graph_last(graph));
	g_autoptr(Ids) queue = ids_new(); /* the next is at its end */
	CommitId id = tip, parent;

	while (graph_node(graph, id)->time > time) {
		for (guint32 n = 0; (parent = graph_parent(graph, id, n));
		     n++) {
			guint place = 0;

			if (bitset_has(met, parent))
				continue;
			bitset_add(met, parent);
			while (place < queue->len &&
			       graph_node(graph, ids_data(queue)[place])->time <
				       graph_node(graph, parent)->time)
				place++;
			g_array_insert_val(queue, place, parent);
		}
		if (queue->len == 0)
			return 0;
		id = ids_data(queue)[queue->len - 1];
		g_array_set_size(queue, queue->len - 1);
	}
	return id;
}

static gboolean
apply_date(const Graph *graph, Span date, CommitId *commit, GError **error)
{
	g_autofree char *text = span_dup(date);
	gint64 time = 0;

	if (!time_parse(text, TRUE, &time, error))
		return FALSE;
	*commit = latest_by(graph, *commit, time);
	return *commit || fail(error, ANNALS_ERROR_NOT_FOUND,
			       "its history begins after that date\n"
			       "hint: Give a later one.");
}

static gboolean
apply_steps(const Graph *graph, Span steps, CommitId *commit, GError **error)
{
	while (steps.size > 0 && *commit) {
		gboolean is_caret = span_take(&steps, "^");
		guint count = 1;

		if (!is_caret && !span_take(&steps, "~"))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"only a number may follow ~ or ^\n"
				"hint: Write it as in master@2024-06-01~3.");
		if (g_ascii_isdigit(span_at(steps, 0)))
			span_take_number(&steps, &count);
		if (is_caret && count > 0)
			*commit = graph_parent(graph, *commit, count - 1);
		for (; !is_caret && count > 0 && *commit; count--)
			*commit = graph_parent(graph, *commit, 0);
	}
	return *commit || fail(error, ANNALS_ERROR_NOT_FOUND,
			       "there is no such ancestor\n"
			       "hint: Go back fewer steps.");
}

/* A ref's name may hold an at sign too, but hardly before a year or an age. */
static const char *
find_date(Span name)
{
	for (gsize i = 0; i < name.size; i++) {
		if (name.data[i] != '@')
			continue;

		Span rest = span_from(name, i + 1);
		g_autofree char *text =
			span_dup(span_head(rest, MAX_AGE_BYTES));
		guint year = 0;

		if (time_is_relative(text) ||
		    (span_take_number(&rest, &year) == 4 &&
		     byte_in(span_at(rest, 0), "-/")))
			return name.data + i;
	}
	return NULL;
}

static gboolean
resolve_commit(Store *store, const char *text, Revision *revision,
	       GError **error)
{
	Span before_steps = { text, strcspn(text, "~^") };
	Span steps = span_of(span_end(before_steps));
	const char *at = find_date(before_steps);
	g_autofree char *name =
		span_dup(at ? span_between(text, at) : before_steps);

	if (strstr(text, ".."))
		return fail(error, ANNALS_ERROR_INVALID,
			    UNRESOLVED "it is a range\nhint: Name one commit.",
			    text);
	if (!resolve_name(store, name, revision, error))
		return FALSE;
	if (!at && steps.size == 0)
		return TRUE;

	const Graph *graph = store_graph(store, error);
	if (graph &&
	    (!at || apply_date(graph, span_between(at + 1, steps.data),
			       &revision->commit, error)) &&
	    apply_steps(graph, steps, &revision->commit, error))
		return TRUE;
	g_prefix_error(error, UNRESOLVED, text);
	return FALSE;
}

/* No ref's name has a colon, so all that follows is the ID, whatever it has. */
static const char *
find_series(const char *text)
{
	const char *mark = strstr(text, SERIES_MARK);

	return mark && (mark == text || mark[-1] == '+') ? mark : NULL;
}

gboolean
revision_resolve(Store *store, const char *spelling, Revision *revision,
		 GError **error)
{
	g_autofree char *text = g_strstrip(g_strdup(spelling ? spelling : ""));
	const char *series = find_series(text);

	*revision = (Revision){ 0 };
	if (!series)
		return resolve_commit(store, text, revision, error);

	g_autofree char *onto =
		series > text ? span_dup(span_between(text, series - 1)) : NULL;

	if (onto && !resolve_commit(store, onto, revision, error))
		return FALSE;
	revision->overlay = overlay_open(store, series + strlen(SERIES_MARK),
					 revision->commit, error);
	if (!revision->overlay) {
		g_prefix_error(error, UNRESOLVED, text);
		return FALSE;
	}
	revision->commit = revision->overlay->base;
	return TRUE;
}

gboolean
revision_resolve_encoded(Store *store, const char *spelling, Revision *revision,
			 GError **error)
{
	g_autofree char *decoded = g_uri_unescape_string(spelling, NULL);

	/* A ref's name may hold a percent sign, but no colon. */
	return revision_resolve(
		store, decoded && strchr(decoded, ':') ? decoded : spelling,
		revision, error);
}

Tree *
revision_tree(Store *store, const Revision *revision, GError **error)
{
	return revision->overlay ? cached_ref(revision->overlay->tree) :
				   store_tree(store, revision->commit, error);
}

const Ref *
revision_branch(Store *store, const Revision *revision, GError **error)
{
	if (revision->base && !revision->base->is_tag)
		return revision->base;

	const Refs *refs = store_refs(store, error);
	g_autoptr(Commit) commit =
		refs ? store_commit(store, revision->commit, error) : NULL;
	if (!commit)
		return NULL;

	const Ref *owner = refs_named(refs, commit->branch);
	if (!owner)
		store_damaged(error, "commit", commit->id);
	return owner;
}

static Bitset *
ancestors_of(Store *store, const Graph *graph, const char *spelling,
	     GError **error)
{
	Revision revision = { 0 };

	if (!revision_resolve_encoded(store, spelling, &revision, error))
		return NULL;
	if (revision.overlay)
		overlays_note(
			store,
			"A posted series has no commits, so in a range it stands for its base. For its own lines, give it as the version.");
	return graph_ancestors(graph, revision.commit);
}

gboolean
range_resolve(Store *store, const char *spelling, Range *range, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	const char *text = spelling ? spelling : "";
	const char *dots = strstr(text, "..");

	if (!graph)
		return FALSE;
	if (dots && dots[2] == '.')
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid range \"%.200s\": it has three dots\n"
			"hint: Write A..B for the ancestors of B that are not A's.",
			text);

	if (!*text || g_ascii_strcasecmp(text, "all") == 0)
		range->reached = refs_reachable(refs, graph, *text != '\0');
	else
		range->reached = ancestors_of(store, graph,
					      dots ? dots + 2 : text, error);
	if (!range->reached)
		return FALSE;

	gsize words = bitset_words(graph_last(graph));
	range->commits = g_memdup2(range->reached, words * sizeof(Bitset));
	if (!dots)
		return TRUE;

	g_autofree char *from = g_strndup(text, dots - text);
	g_autofree Bitset *excluded = ancestors_of(store, graph, from, error);
	for (gsize i = 0; excluded && i < words; i++)
		range->commits[i] &= ~excluded[i];
	return excluded != NULL;
}

void
range_clear(Range *range)
{
	g_clear_pointer(&range->commits, g_free);
	g_clear_pointer(&range->reached, g_free);
}

gboolean
revision_of_branch_at(Store *store, const char *branch, gint64 time,
		      Revision *revision, GError **error)
{
	char when[DATE_SIZE];
	g_autofree char *spelling = g_strconcat(
		branch, "@", date_format_time(time - 1, when), NULL);

	return revision_resolve(store, spelling, revision, error);
}
