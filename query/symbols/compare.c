#include "query/symbols/compare.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "query/symbols/tokens.h"

/*
 * How alike two definitions must be to be taken for one. Unrelated functions of
 * one program often share a third of their token pairs, and seldom a half.
 */
#define MIN_LIKENESS_RENAMED 0.7
#define MIN_LIKENESS_IN_PLACE 0.5
#define MIN_LIKENESS_MOVED 0.4

/* Below this size all definitions look alike, so only their place can tell. */
#define MIN_DISTINCT_TOKENS 24

/* Renames are looked for among at most so many pairs at a time. */
#define MAX_PAIRS 100000

const char *const definition_status_names[] = {
	[DEFINITION_ADDED] = "added",	  [DEFINITION_REMOVED] = "removed",
	[DEFINITION_RENAMED] = "renamed", [DEFINITION_MOVED] = "moved",
	[DEFINITION_CHANGED] = "changed",
};

struct DefinitionDiff {
	guint kinds;
	GStringChunk *strings;
	GPtrArray *sides;	    /* owns them all */
	GPtrArray *removed, *added; /* those without a partner so far */
	GArray *changes;
};

DefinitionStatus
definition_status(const DefinitionChange *change)
{
	if (!change->old || !change->new)
		return change->new ? DEFINITION_ADDED : DEFINITION_REMOVED;
	if (!g_str_equal(change->old->name, change->new->name))
		return DEFINITION_RENAMED;
	return g_str_equal(change->old->path, change->new->path) ?
		       DEFINITION_CHANGED :
		       DEFINITION_MOVED;
}

gboolean
signature_changed(const DefinitionChange *change)
{
	if (!change->old || !change->new)
		return FALSE;
	for (const char *a = change->old->signature,
			*b = change->new->signature;
	     ; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a != *b;
	}
}

static void
side_free(gpointer side)
{
	g_clear_pointer(&((DefinitionSide *)side)->token_pairs, g_array_unref);
	g_free(side);
}

DefinitionDiff *
definition_diff_new(guint kinds)
{
	DefinitionDiff *diff = g_new(DefinitionDiff, 1);

	*diff = (DefinitionDiff){
		.kinds = kinds,
		.strings = g_string_chunk_new(4096),
		.sides = g_ptr_array_new_with_free_func(side_free),
		.removed = g_ptr_array_new(),
		.added = g_ptr_array_new(),
		.changes = g_array_new(FALSE, FALSE, sizeof(DefinitionChange)),
	};
	return diff;
}

void
definition_diff_free(DefinitionDiff *diff)
{
	g_string_chunk_free(diff->strings);
	g_ptr_array_unref(diff->sides);
	g_ptr_array_unref(diff->removed);
	g_ptr_array_unref(diff->added);
	g_array_unref(diff->changes);
	g_free(diff);
}

static void
add_change(DefinitionDiff *diff, const DefinitionSide *old,
	   const DefinitionSide *new)
{
	g_array_append_val(diff->changes, ((DefinitionChange){ old, new }));
}

static int
compare_hashes(gconstpointer a, gconstpointer b)
{
	guint32 left = *(const guint32 *)a, right = *(const guint32 *)b;

	return (left > right) - (left < right);
}

/* A sorted hash for each token with the one before it. Its own name is none. */
static GArray *
token_pairs(const Definition *definition, Language language)
{
	g_autoptr(GArray) tokens = tokenize(definition->text, language);
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(guint32));
	guint32 before = 0;

	for (guint i = 0; i < tokens->len; i++) {
		const Token *token = &g_array_index(tokens, Token, i);
		Span word = token_text(definition->text, token);

		if (token->kind == TOKEN_COMMENT)
			continue;
		if (span_compare(word, definition->written) == 0)
			word.size = 0;

		guint32 hash = (guint32)XXH3_64bits(word.data, word.size);
		guint32 pair = before * 31 + hash;

		g_array_append_val(pairs, pair);
		before = hash;
	}
	g_array_sort(pairs, compare_hashes);
	return pairs;
}

/* The share of their token pairs that they have in common, from 0 to 1. */
static double
likeness(const DefinitionSide *a, const DefinitionSide *b)
{
	const GArray *left = a->token_pairs, *right = b->token_pairs;
	guint shared = 0;

	for (guint i = 0, j = 0; i < left->len && j < right->len;) {
		int order = compare_hashes(&g_array_index(left, guint32, i),
					   &g_array_index(right, guint32, j));

		shared += order == 0;
		i += order <= 0;
		j += order >= 0;
	}
	return 2.0 * shared / MAX(1, left->len + right->len);
}

/* How sure it is that two are one definition; 0 if they are not. */
static double
score_of(const DefinitionSide *old, const DefinitionSide *new)
{
	guint fewer = MIN(old->token_pairs->len, new->token_pairs->len);
	guint more = MAX(old->token_pairs->len, new->token_pairs->len);
	gboolean keeps_name = old->name == new->name;
	gboolean in_place =
		old->path == new->path && old->scope == new->scope &&
		old->before == new->before && old->after == new->after;
	double least = keeps_name ? MIN_LIKENESS_MOVED :
		       in_place	  ? MIN_LIKENESS_IN_PLACE :
				    MIN_LIKENESS_RENAMED;

	if (old->kind != new->kind || 2.0 * fewer < least *(fewer + more) ||
	    (!keeps_name && !in_place && fewer < MIN_DISTINCT_TOKENS))
		return 0;

	double share = likeness(old, new);
	return share < least ? 0 : 1 + share - least;
}

typedef struct {
	double score;
	guint old, new;
} Pair;

static int
compare_best_first(gconstpointer a, gconstpointer b)
{
	double left = ((const Pair *)a)->score,
	       right = ((const Pair *)b)->score;

	return (left < right) - (left > right);
}

/* Pairs up those that are alike, the likest first, and sets them to NULL. */
static void
pair_alike(DefinitionDiff *diff, gpointer *old, guint old_count, gpointer *new,
	   guint new_count)
{
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));

	if ((guint64)old_count * new_count > MAX_PAIRS)
		return;
	for (guint i = 0; i < old_count; i++)
		for (guint j = 0; j < new_count; j++) {
			Pair pair = { score_of(old[i], new[j]), i, j };

			if (pair.score > 0)
				g_array_append_val(pairs, pair);
		}
	g_array_sort(pairs, compare_best_first);
	for (guint i = 0; i < pairs->len; i++) {
		Pair pair = g_array_index(pairs, Pair, i);

		if (old[pair.old] && new[pair.new])
			add_change(diff, g_steal_pointer(&old[pair.old]),
				   g_steal_pointer(&new[pair.new]));
	}
}

static void
drop_nulls(GPtrArray *array)
{
	guint kept = 0;

	for (guint i = 0; i < array->len; i++)
		if (array->pdata[i])
			array->pdata[kept++] = array->pdata[i];
	g_ptr_array_set_size(array, (int)kept);
}

/* Gets the members of two lists that are equal in some order. */
typedef void (*GroupFunc)(gpointer data, gpointer *old, guint old_count,
			  gpointer *new, guint new_count);

static guint
group_size(const GPtrArray *array, guint from, gconstpointer first,
	   GCompareFunc order)
{
	guint end = from;

	while (end < array->len && order(&array->pdata[end], &first) == 0)
		end++;
	return end - from;
}

/*
 * Calls "func" for each group of equals, and drops those that it sets to NULL.
 * The sort is stable, so a group keeps the order that it had.
 */
static void
pair_groups(GPtrArray *old, GPtrArray *new, GCompareFunc order, GroupFunc func,
	    gpointer data)
{
	g_ptr_array_sort(old, order);
	g_ptr_array_sort(new, order);
	for (guint i = 0, j = 0; i < old->len && j < new->len;) {
		gconstpointer least =
			order(&old->pdata[i], &new->pdata[j]) < 0 ?
				old->pdata[i] :
				new->pdata[j];
		guint old_count = group_size(old, i, least, order);
		guint new_count = group_size(new, j, least, order);

		if (old_count > 0 && new_count > 0)
			func(data, old->pdata + i, old_count, new->pdata + j,
			     new_count);
		i += old_count;
		j += new_count;
	}
	drop_nulls(old);
	drop_nulls(new);
}

/* Within one file, the lists are of Definition. */

typedef struct {
	DefinitionDiff *diff;
	const char *old_path, *path;
	const Outline *old, *new;
} FilePair;

static int
compare_spans(Span a, Span b)
{
	return a.size && b.size ? span_compare(a, b) :
				  (a.size > 0) - (b.size > 0);
}

static int
by_full_name(gconstpointer a, gconstpointer b)
{
	const Definition *left = *(const Definition *const *)a;
	const Definition *right = *(const Definition *const *)b;
	int order = (int)left->kind - (int)right->kind;

	if (order == 0)
		order = span_compare(left->name, right->name);
	return order ? order : compare_spans(left->scope, right->scope);
}

static int
by_text(gconstpointer a, gconstpointer b)
{
	int order = by_full_name(a, b);

	return order ? order :
		       span_compare((*(const Definition *const *)a)->text,
				    (*(const Definition *const *)b)->text);
}

static int
by_address(gconstpointer a, gconstpointer b)
{
	const Definition *left = *(const Definition *const *)a;
	const Definition *right = *(const Definition *const *)b;

	return (left > right) - (left < right);
}

/* Equal strings are one, so they can be compared by address. */
static const char *
keep(DefinitionDiff *diff, Span text)
{
	g_autofree char *copy = text.size ? span_dup(text) : g_strdup("");

	return g_string_chunk_insert_const(diff->strings, copy);
}

/* The name of the next definition in one direction, past those within it. */
static Span
neighbour_of(const Outline *outline, const Definition *definition, int step)
{
	gint64 at = definition - outline_definition(outline, 0) + step;

	for (; at >= 0 && at < outline->definitions->len; at += step) {
		const Definition *next = outline_definition(outline, (guint)at);

		if (next->parent == definition->parent)
			return next->name;
		if (next == definition->parent ||
		    (step > 0 && definition->parent &&
		     next->text.data >= span_end(definition->parent->text)))
			break;
	}
	return span_of("");
}

static DefinitionSide *
side_new(DefinitionDiff *diff, const char *path, const Outline *outline,
	 const Definition *definition)
{
	g_autofree char *signature = definition_signature(outline, definition);
	DefinitionSide *side = g_new(DefinitionSide, 1);

	*side = (DefinitionSide){ .path = keep(diff, span_of(path)),
				  .name = keep(diff, definition->name),
				  .scope = keep(diff, definition->scope),
				  .signature = keep(diff, span_of(signature)),
				  .kind = definition->kind,
				  .line = definition->start };
	g_ptr_array_add(diff->sides, side);
	return side;
}

static void
drop_unchanged(gpointer data G_GNUC_UNUSED, gpointer *old, guint old_count,
	       gpointer *new, guint new_count)
{
	for (guint i = 0; i < MIN(old_count, new_count); i++)
		old[i] = new[i] = NULL;
}

/* Namesakes, as in the arms of an #if, pair up in the order of the file. */
static void
pair_namesakes(gpointer data, gpointer *old, guint old_count, gpointer *new,
	       guint new_count)
{
	const FilePair *files = data;
	DefinitionDiff *diff = files->diff;

	for (guint i = 0; i < MIN(old_count, new_count); i++)
		add_change(diff,
			   side_new(diff, files->old_path, files->old,
				    g_steal_pointer(&old[i])),
			   side_new(diff, files->path, files->new,
				    g_steal_pointer(&new[i])));
}

static GPtrArray *
definitions_of(const Outline *outline, guint kinds)
{
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; outline && i < outline->definitions->len; i++) {
		const Definition *next = outline_definition(outline, i);

		if (kinds & 1u << next->kind)
			g_ptr_array_add(found, (gpointer)next);
	}
	return found;
}

static void
add_unpaired(DefinitionDiff *diff, GPtrArray *sides, const char *path,
	     const Outline *outline, const GPtrArray *definitions)
{
	for (guint i = 0; i < definitions->len; i++) {
		const Definition *next = definitions->pdata[i];
		DefinitionSide *side = side_new(diff, path, outline, next);

		side->before = keep(diff, neighbour_of(outline, next, -1));
		side->after = keep(diff, neighbour_of(outline, next, 1));
		side->token_pairs = token_pairs(next, outline->language);
		g_ptr_array_add(sides, side);
	}
}

void
definition_diff_add(DefinitionDiff *diff, const char *old_path,
		    const Outline *old, const char *path, const Outline *new)
{
	g_autoptr(GPtrArray) removed = definitions_of(old, diff->kinds);
	g_autoptr(GPtrArray) added = definitions_of(new, diff->kinds);

	pair_groups(removed, added, by_text, drop_unchanged, NULL);
	g_ptr_array_sort(removed, by_address);
	g_ptr_array_sort(added, by_address);
	pair_groups(removed, added, by_full_name, pair_namesakes,
		    &(FilePair){ diff, old_path, path, old, new });
	add_unpaired(diff, diff->removed, old_path, old, removed);
	add_unpaired(diff, diff->added, path, new, added);
}

/* Across files, the lists are of DefinitionSide. */

static int
by_name(gconstpointer a, gconstpointer b)
{
	return strcmp((*(const DefinitionSide *const *)a)->name,
		      (*(const DefinitionSide *const *)b)->name);
}

static int
by_path(gconstpointer a, gconstpointer b)
{
	return strcmp((*(const DefinitionSide *const *)a)->path,
		      (*(const DefinitionSide *const *)b)->path);
}

static void
pair_alike_in_group(gpointer diff, gpointer *old, guint old_count,
		    gpointer *new, guint new_count)
{
	pair_alike(diff, old, old_count, new, new_count);
}

static int
compare_changes(gconstpointer a, gconstpointer b)
{
	const DefinitionChange *one = a, *other = b;
	const DefinitionSide *left = one->new ? one->new : one->old;
	const DefinitionSide *right = other->new ? other->new : other->old;
	int order = strcmp(left->path, right->path);

	return order ? order :
		       (left->line > right->line) - (left->line < right->line);
}

const GArray *
definition_diff_finish(DefinitionDiff *diff)
{
	GPtrArray *removed = diff->removed, *added = diff->added;

	pair_groups(removed, added, by_name, pair_alike_in_group, diff);
	pair_groups(removed, added, by_path, pair_alike_in_group, diff);
	pair_alike(diff, removed->pdata, removed->len, added->pdata,
		   added->len);
	for (guint i = 0; i < removed->len; i++)
		if (removed->pdata[i])
			add_change(diff, removed->pdata[i], NULL);
	for (guint i = 0; i < added->len; i++)
		if (added->pdata[i])
			add_change(diff, NULL, added->pdata[i]);
	g_array_sort(diff->changes, compare_changes);
	return diff->changes;
}
