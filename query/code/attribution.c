#include "query/code/attribution.h"

#include "common/error.h"
#include "common/history/commit.h"
#include "common/history/delta.h"
#include "common/text/utf8.h"
#include "query/code/likeness.h"
#include "query/code/origins.h"

#define IGNORE_FILE ".git-blame-ignore-revs"

/* One commit's change to one file, to be looked through. */
typedef struct {
	Store *store;
	Slice *slice;
	Tag change;
	gboolean is_ignored, is_reformat;
} Pane;

GHashTable *
attribution_ignored(Store *store, const Tree *tree, GError **error)
{
	g_autoptr(GHashTable) shas =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const TreeEntry *entry = tree_find(tree, IGNORE_FILE);
	g_autoptr(File) file =
		entry ? store_file(store, entry->version, error) : NULL;

	if (!file)
		return entry ? NULL : g_steal_pointer(&shas);

	Span rest = file_bytes(file);
	span_take(&rest, UTF8_BOM);
	while (rest.size > 0) {
		Span line = span_take_line(&rest), sha = span_take_name(&line);

		if (sha.size == SHA_HEX_SIZE - 1)
			g_hash_table_add(
				shas,
				g_ascii_strdown(sha.data, (gssize)sha.size));
	}
	return g_steal_pointer(&shas);
}

static gboolean
is_in_pane(const Pane *pane, const TaggedLine *line)
{
	return line->tag.commit == pane->change.commit &&
	       line->tag.path == pane->change.path;
}

/* The old line of each of the pane's lines, for the caller to free. */
static guint32 *
trace(const Pane *pane, const Version *origin, const Version *version,
      GError **error)
{
	g_autoptr(GPtrArray) files =
		store_files(pane->store,
			    (VersionId[]){ origin->id, version->id }, 2, error);
	g_autofree Bitset *wanted = bitset_new(version->info.lines);
	g_auto(Lines) old = { 0 };
	g_auto(Lines) new = { 0 };

	if (!files)
		return NULL;
	file_lines(files->pdata[0], &old);
	file_lines(files->pdata[1], &new);
	for (guint32 i = 0; i < pane->slice->count; i++)
		if (is_in_pane(pane, &pane->slice->lines[i]))
			bitset_add(wanted, MIN(pane->slice->lines[i].tag.line,
					       new.count));

	gsize size = (new.count + 1) * sizeof(guint32);
	g_autofree guint32 *sources = memset(g_malloc(size), 0xff, size);
	if ((pane->is_reformat &&
	     !trace_relayout(&old, &new, sources, error)) ||
	    (pane->is_ignored &&
	     !trace_likeness(&old, &new, wanted, sources, error)))
		return NULL;
	return g_steal_pointer(&sources);
}

/* Returns how many lines it passed to the origin, or -1. */
static gint64
pass_to_origin(const Pane *pane, const Version *origin, const Version *version,
	       GError **error)
{
	g_autofree guint32 *sources = trace(pane, origin, version, error);
	g_autoptr(Slice) before =
		sources ? store_slice(pane->store, origin, 0,
				      origin->info.lines, error) :
			  NULL;
	gint64 passed = 0;

	for (guint32 i = 0; before && i < pane->slice->count; i++) {
		TaggedLine *line = &pane->slice->lines[i];
		guint32 source =
			sources[MIN(line->tag.line, version->info.lines)];

		if (is_in_pane(pane, line) && source < before->count) {
			line->tag = before->lines[source].tag;
			passed++;
		}
	}
	return before ? passed : -1;
}

static gint64
look_through_pane(const Pane *pane, GError **error)
{
	DeltaEntry entry;

	if (!store_entry(pane->store, pane->change.commit, pane->change.path,
			 &entry, error))
		return -1;

	g_autoptr(Version) version =
		store_version(pane->store, entry.version, error);
	g_autoptr(GPtrArray) origins =
		version ? version_origins(pane->store, version, error) : NULL;
	gint64 passed = 0;
	for (guint i = 0; origins && i < origins->len; i++) {
		gint64 more =
			pass_to_origin(pane, origins->pdata[i], version, error);

		if (more < 0)
			return -1;
		passed += more;
	}
	return origins ? passed : -1;
}

static guint64
change_order(Tag tag)
{
	return (guint64)tag.commit << 32 | tag.path;
}

/*
 * Finds the newest change before pane->change that is to be looked through, or
 * sets its commit to 0. Lines only ever move to older ones, so each comes once.
 */
static gboolean
next_pane(Pane *pane, Transparent transparent, GError **error)
{
	guint64 last = change_order(pane->change);
	g_autoptr(Ids) ids = slice_commits(pane->slice);
	g_autoptr(GPtrArray) commits =
		store_commits(pane->store, ids_data(ids), ids->len, error);

	pane->change = (Tag){ 0 };
	for (guint32 i = 0; commits && i < pane->slice->count; i++) {
		Tag tag = pane->slice->lines[i].tag;

		if (change_order(tag) >= last ||
		    change_order(tag) <= change_order(pane->change))
			continue;

		const Commit *commit =
			commits->pdata[ids_position(ids, tag.commit)];
		gboolean is_reformat =
			transparent.reformats && commit->is_reformat;
		gboolean is_ignored =
			transparent.ignored &&
			g_hash_table_contains(transparent.ignored, commit->sha);
		if (is_reformat || is_ignored)
			*pane = (Pane){ pane->store, pane->slice, tag,
					is_ignored, is_reformat };
	}
	return commits != NULL;
}

gint64
attribution_look_through(ToolCall *call, Store *store, Slice *slice,
			 Transparent transparent, GError **error)
{
	Pane pane = { .store = store,
		      .slice = slice,
		      .change = { .commit = G_MAXUINT32 } };
	CommitId last_passed = 0;
	gint64 commits = 0;

	if (!transparent.reformats &&
	    (!transparent.ignored ||
	     g_hash_table_size(transparent.ignored) == 0))
		return 0;
	while (next_pane(&pane, transparent, error)) {
		if (!pane.change.commit)
			return commits;
		if (tool_out_of_time(call)) {
			g_set_error(
				error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
				"ran out of time looking through ignored and reformatting commits\n"
				"hint: Ask for fewer lines, or turn off ignore_revs and skip_reformats.");
			break;
		}

		gint64 passed = look_through_pane(&pane, error);
		if (passed < 0)
			break;
		if (passed > 0 && pane.change.commit != last_passed) {
			last_passed = pane.change.commit;
			commits++;
		}
	}
	return -1;
}
