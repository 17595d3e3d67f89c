#include "indexer/history/weave.h"

#include "common/diff/diff.h"
#include "indexer/history/measure.h"
#include "indexer/progress.h"

/* A reader fetches at most this many bases to rebuild a version. */
#define MAX_DEPTH 31

/* A version that changes still to come will build on. */
typedef struct {
	guint uses;
	guint32 depth, count;
	Instance *lines;
} Held;

typedef struct {
	Weave *weave;
	GHashTable *held; /* by VersionId */
	BlobCache blobs;
} Weaver;

/* A file that becomes a link, say, passes on no lines either. */
static gboolean
ends_old_file(const Change *change)
{
	return change->is_shown && change->old.file.mode &&
	       change->origin_count == 0;
}

void
weave_list_inputs(const Change *change, Ids *ids)
{
	if (ends_old_file(change))
		ids_add(ids, change->old.version);
	for (guint32 i = 0; change->is_fresh && i < change->origin_count; i++)
		ids_add(ids, change->origins[i].side.version);
}

static void
held_free(gpointer held)
{
	g_free(((Held *)held)->lines);
	g_free(held);
}

static Held *
held_find(const Weaver *weaver, VersionId id)
{
	return g_hash_table_lookup(weaver->held, GUINT_TO_POINTER(id));
}

static void
held_release(Weaver *weaver, VersionId id)
{
	if (--held_find(weaver, id)->uses == 0)
		g_hash_table_remove(weaver->held, GUINT_TO_POINTER(id));
}

static void
count_uses(Weaver *weaver, const GPtrArray *changes, GHashTable *stored)
{
	g_autoptr(Ids) inputs = ids_new();

	for (guint i = 0; i < changes->len; i++)
		weave_list_inputs(changes->pdata[i], inputs);
	for (guint i = 0; i < inputs->len; i++) {
		gpointer id = GUINT_TO_POINTER(ids_data(inputs)[i]);
		const Version *version = g_hash_table_lookup(stored, id);
		Held *held = g_hash_table_lookup(weaver->held, id);

		if (!held) {
			held = g_new0(Held, 1);
			if (version)
				*held = (Held){ 0, version->depth,
						version->info.lines,
						version_instances(version) };
			g_hash_table_insert(weaver->held, id, held);
		}
		held->uses++;
	}
}

/* How many of these are consecutive lines of one block. */
static guint32
run_length(const Instance *lines, guint32 count)
{
	guint32 length = 1;

	while (length < count && lines[length] == lines[0] + length)
		length++;
	return length;
}

static void
add_runs(Weave *weave, const Instance *lines, guint32 count)
{
	for (guint32 at = 0, length; at < count; at += length) {
		length = run_length(lines + at, count - at);
		g_array_append_val(
			weave->pieces,
			((Piece){ instance_block(lines[at]),
				  instance_index(lines[at]), length }));
	}
}

static void
add_removals(Weave *weave, const Change *change, const Instance *lines,
	     guint32 count)
{
	for (guint32 at = 0, length; at < count; at += length) {
		length = run_length(lines + at, count - at);

		NewRemoval removal = { instance_block(lines[at]),
				       { instance_index(lines[at]), length,
					 change->commit,
					 change->new.path->id } };
		g_array_append_val(weave->removals, removal);
	}
}

static NewBlock *
open_block(Weave *weave)
{
	GArray *blocks = weave->blocks;

	if (blocks->len == 0 ||
	    g_array_index(blocks, NewBlock, blocks->len - 1).text->len >=
		    BLOCK_BYTES) {
		NewBlock empty = { g_string_new(NULL),
				   g_array_new(FALSE, FALSE, sizeof(Tag)), 0 };

		g_array_append_val(blocks, empty);
	}
	return &g_array_index(blocks, NewBlock, blocks->len - 1);
}

static Instance
add_line(Weave *weave, const Change *change, const Lines *lines, guint32 index)
{
	NewBlock *block = open_block(weave);
	Tag tag = { block->lines, 1, change->commit, change->new.path->id,
		    index };
	Tag *last = block->lines == 0 ? NULL :
					&g_array_index(block->tags, Tag,
						       block->tags->len - 1);

	if (last && last->commit == tag.commit && last->path == tag.path &&
	    last->line + last->count == index)
		last->count++;
	else
		g_array_append_val(block->tags, tag);

	g_string_append_len(block->text, lines_at(lines, index),
			    lines_length(lines, index));
	g_string_append_c(block->text, '\n');
	return instance_at(weave->first_block + weave->blocks->len - 1,
			   block->lines++);
}

/*
 * Gives the lines that an origin shares, and no earlier one did, its instances.
 */
static GArray *
inherit(Weaver *weaver, const Origin *origin, const Blob *new, Instance *lines,
	GError **error)
{
	const Held *held = held_find(weaver, origin->side.version);
	g_autoptr(Blob) old = blob_read(&weaver->blobs, &origin->side.file);

	/* The clone has gained or lost this blob since it was stored. */
	if (old->lines.count != held->count) {
		Hunk all = { 0, held->count, 0, new->lines.count };

		return g_array_append_val(g_array_new(FALSE, FALSE, sizeof all),
					  all);
	}

	GArray *hunks =
		diff_lines(&old->lines, &new->lines, DIFF_AS_BLAME, error);
	for (guint i = 0; hunks && i <= hunks->len; i++) {
		Hunk same = diff_stretch_before(hunks, i, held->count);

		for (guint32 n = 0; n < same.new_count; n++)
			if (!lines[same.new_start + n])
				lines[same.new_start + n] =
					held->lines[same.old_start + n];
	}
	return hunks;
}

static void
add_edits(Weave *weave, const GArray *hunks, guint32 base_lines,
	  const Instance *lines)
{
	for (guint i = 0; i <= hunks->len; i++) {
		Hunk same = diff_stretch_before(hunks, i, base_lines);

		if (same.old_count > 0)
			g_array_append_val(
				weave->pieces,
				((Piece){ 0, same.old_start, same.old_count }));
		if (i < hunks->len) {
			const Hunk *hunk = &g_array_index(hunks, Hunk, i);

			add_runs(weave, lines + hunk->new_start,
				 hunk->new_count);
		}
	}
}

/* Takes over "lines". "hunks" lead from the first origin, if there is one. */
static void
add_version(Weaver *weaver, const Change *change, const Blob *blob,
	    Instance *lines, const GArray *hunks)
{
	Weave *weave = weaver->weave;
	NewVersion version = { .id = change->new.version,
			       .commit = change->commit,
			       .path = change->new.path->id,
			       .info = blob_info(blob, change->new.file.mode),
			       .first_piece = weave->pieces->len };
	const Held *base =
		hunks ? held_find(weaver, change->origins->side.version) : NULL;

	if (base && base->depth < MAX_DEPTH) {
		version.base = change->origins->side.version;
		add_edits(weave, hunks, base->count, lines);
	} else {
		add_runs(weave, lines, blob->lines.count);
	}
	version.piece_count = weave->pieces->len - version.first_piece;
	g_array_append_val(weave->versions, version);

	Held *held = held_find(weaver, version.id);
	if (held)
		*held = (Held){ held->uses, version.base ? base->depth + 1 : 0,
				blob->lines.count, lines };
	else
		g_free(lines);
}

/* Whether git show and git blame agree on what the file was before. */
static gboolean
is_paired_as_blamed(const Change *change)
{
	if (change->origin_count == 0)
		return !change->old.file.mode;
	return change->old.file.mode &&
	       change->old.path == change->origins->side.path;
}

/* Sets *blamed to the hunks from the first origin, if there is one. */
static gboolean
weave_version(Weaver *weaver, const Change *change, GArray **blamed,
	      GError **error)
{
	g_autoptr(Blob) new = blob_read(&weaver->blobs, &change->new.file);
	g_autofree Instance *lines = g_new0(Instance, new->lines.count + 1);

	if (new->content == CONTENT_UNREADABLE)
		progress_warn(
			"the clone lacks blob %s of \"%s\", so its lines are left out",
			git_oid_tostr_s(&new->id), change->new.path->text);

	for (guint32 i = 0; i < change->origin_count; i++) {
		g_autoptr(GArray) hunks =
			inherit(weaver, &change->origins[i], new, lines, error);

		if (!hunks)
			return FALSE;
		if (i == 0)
			*blamed = g_steal_pointer(&hunks);
	}
	for (guint32 i = 0; i < new->lines.count; i++)
		if (!lines[i])
			lines[i] =
				add_line(weaver->weave, change, &new->lines, i);

	add_version(weaver, change, new, g_steal_pointer(&lines), *blamed);
	return TRUE;
}

static gboolean
weave_shown(Weaver *weaver, Change *change, const GArray *blamed,
	    GError **error)
{
	if (ends_old_file(change)) {
		const Held *old = held_find(weaver, change->old.version);

		add_removals(weaver->weave, change, old->lines, old->count);
	}
	if (change->new.file.mode && !is_paired_as_blamed(change)) {
		change->measure.irregular = IRREGULAR_PAIR;
		blamed = NULL;
	}

	for (guint i = 0; blamed && i < blamed->len; i++) {
		const Hunk *hunk = &g_array_index(blamed, Hunk, i);
		const Held *old = held_find(weaver, change->old.version);

		add_removals(weaver->weave, change,
			     old->lines + hunk->old_start, hunk->old_count);
	}
	return measure_change(change, &weaver->blobs, blamed, error);
}

static gboolean
weave_change(Weaver *weaver, Change *change, GError **error)
{
	g_autoptr(GArray) blamed = NULL;
	g_autoptr(Ids) inputs = ids_new();

	if (change->is_fresh && !weave_version(weaver, change, &blamed, error))
		return FALSE;
	if (change->is_shown && !weave_shown(weaver, change, blamed, error))
		return FALSE;

	weave_list_inputs(change, inputs);
	for (guint i = 0; i < inputs->len; i++)
		held_release(weaver, ids_data(inputs)[i]);
	progress_advance(1);
	return TRUE;
}

static void
new_block_clear(gpointer data)
{
	NewBlock *block = data;

	g_string_free(block->text, TRUE);
	g_array_unref(block->tags);
}

Weave *
weave_changes(const GPtrArray *changes, GHashTable *stored, BlockId first_block,
	      const Reader *reader, GError **error)
{
	g_autoptr(Weave) weave = g_new(Weave, 1);
	g_autoptr(GHashTable) held =
		g_hash_table_new_full(NULL, NULL, NULL, held_free);
	Weaver weaver = { weave, held, { .reader = reader } };
	gboolean ok = TRUE;

	*weave = (Weave){ first_block,
			  g_array_new(FALSE, FALSE, sizeof(NewBlock)),
			  g_array_new(FALSE, FALSE, sizeof(NewVersion)),
			  g_array_new(FALSE, FALSE, sizeof(Piece)),
			  g_array_new(FALSE, FALSE, sizeof(NewRemoval)) };
	g_array_set_clear_func(weave->blocks, new_block_clear);

	count_uses(&weaver, changes, stored);
	for (guint i = 0; ok && i < changes->len; i++)
		ok = weave_change(&weaver, changes->pdata[i], error);
	blob_cache_clear(&weaver.blobs);
	return ok ? g_steal_pointer(&weave) : NULL;
}

void
weave_free(Weave *weave)
{
	g_array_unref(weave->blocks);
	g_array_unref(weave->versions);
	g_array_unref(weave->pieces);
	g_array_unref(weave->removals);
	g_free(weave);
}
