/*
 * indexer/history/weave.c - turns a lineage's changes into blocks and versions
 *
 * Say that commit A adds a file with the lines "one", "two" and "three", and
 * commit B then changes "two" to "TWO". Weaving both gives this block:
 *
 *	place	text	tag		removal
 *	0	one	A, line 0
 *	1	two	A, line 1	B
 *	2	three	A, line 2
 *	3	TWO	B, line 1
 *
 * A line's block and place are its Instance. A's version of the file is the
 * places 0, 1, 2, and B's is 0, 3, 2. Weaving B takes four steps:
 *
 * 1. inherit_lines() diffs the file with its origin, the file in the parent.
 *    The unchanged lines keep their instances, which gives 0, ?, 2.
 * 2. add_line() appends each line that is left to the block, which gives the 3.
 * 3. add_version() writes 0, 3, 2 as pieces: line 0 of A's version, place 3 of
 *    the block, and line 2 of A's version.
 * 4. record_removals() notes that B removed place 1.
 *
 * A merge repeats step 1 for each parent, and skips step 4.
 */
#include "indexer/history/weave.h"

#include "common/diff/diff.h"
#include "indexer/history/measure.h"
#include "indexer/progress.h"

/* A reader fetches at most this many bases to rebuild a version. */
#define MAX_DEPTH 31

/* A version that some change has yet to be diffed with, or to delete. */
typedef struct {
	guint uses;	 /* that are left; it is freed after the last */
	guint32 depth;	 /* how many bases lie under it */
	guint32 count;	 /* of its lines */
	Instance *lines; /* NULL until it is woven, unless it is stored */
} Input;

typedef struct {
	Weave *weave;
	GHashTable *inputs; /* by VersionId */
	BlobCache blobs;
} Weaver;

/*
 * Whether all of the old file's lines end here: the file is deleted, or it
 * changes its type, say to a symbolic link.
 */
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
input_free(gpointer input)
{
	g_free(((Input *)input)->lines);
	g_free(input);
}

static Input *
input_find(const Weaver *weaver, VersionId id)
{
	return g_hash_table_lookup(weaver->inputs, GUINT_TO_POINTER(id));
}

static void
input_release(Weaver *weaver, VersionId id)
{
	if (--input_find(weaver, id)->uses == 0)
		g_hash_table_remove(weaver->inputs, GUINT_TO_POINTER(id));
}

/*
 * Counts how often each version will be needed. A long history then has only a
 * few versions in memory at once: about one for each branch.
 */
static void
prepare_inputs(Weaver *weaver, const GPtrArray *changes, GHashTable *stored)
{
	g_autoptr(Ids) ids = ids_new();

	for (guint i = 0; i < changes->len; i++)
		weave_list_inputs(changes->pdata[i], ids);
	for (guint i = 0; i < ids->len; i++) {
		gpointer id = GUINT_TO_POINTER(ids_data(ids)[i]);
		const Version *version = g_hash_table_lookup(stored, id);
		Input *input = g_hash_table_lookup(weaver->inputs, id);

		if (!input) {
			input = g_new0(Input, 1);
			if (version)
				*input = (Input){ 0, version->depth,
						  version->info.lines,
						  version_instances(version) };
			g_hash_table_insert(weaver->inputs, id, input);
		}
		input->uses++;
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

/* Adds a piece for each run of the lines. */
static void
add_block_pieces(Weave *weave, const Instance *lines, guint32 count)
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

/* The block that takes the next line: the last, or a new one if it is full. */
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

/* Stores line "index" of the changed file as new, and returns its instance. */
static Instance
add_line(Weave *weave, const Change *change, const Lines *lines, guint32 index)
{
	NewBlock *block = open_block(weave);
	Tag tag = { block->lines, 1, change->commit, change->new.path->id,
		    index };
	Tag *last = block->lines == 0 ? NULL :
					&g_array_index(block->tags, Tag,
						       block->tags->len - 1);

	/* Lines that a commit adds in a row share one tag. */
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
 * "lines" has an instance for each line of the new file, or 0 where none is
 * known yet. This fills in those of the lines that are unchanged from the
 * origin. As in git blame, the first parent that has a line keeps it. Returns
 * the diff.
 */
static GArray *
inherit_lines(Weaver *weaver, const Origin *origin, const Blob *new,
	      Instance *lines, GError **error)
{
	const Input *input = input_find(weaver, origin->side.version);
	g_autoptr(Blob) old = blob_read(&weaver->blobs, &origin->side.file);

	/* The clone has gained or lost this blob since it was stored. */
	if (old->lines.count != input->count) {
		Hunk all = { 0, input->count, 0, new->lines.count };

		return g_array_append_val(g_array_new(FALSE, FALSE, sizeof all),
					  all);
	}

	GArray *hunks =
		diff_lines(&old->lines, &new->lines, DIFF_AS_BLAME, error);
	for (guint i = 0; hunks && i <= hunks->len; i++) {
		Hunk same = diff_stretch_before(hunks, i, input->count);

		for (guint32 n = 0; n < same.new_count; n++)
			if (!lines[same.new_start + n])
				lines[same.new_start + n] =
					input->lines[same.old_start + n];
	}
	return hunks;
}

/* Adds pieces that copy unchanged lines from the base, and name the rest. */
static void
add_delta_pieces(Weave *weave, const GArray *hunks, guint32 base_lines,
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

			add_block_pieces(weave, lines + hunk->new_start,
					 hunk->new_count);
		}
	}
}

/*
 * Writes the version as a delta against its first origin, from which "hunks"
 * lead. Without an origin, or after too many deltas in a row, it is written
 * whole. Takes over "lines".
 */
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
	const Input *base =
		hunks ? input_find(weaver, change->origins->side.version) :
			NULL;

	if (base && base->depth < MAX_DEPTH) {
		version.base = change->origins->side.version;
		add_delta_pieces(weave, hunks, base->count, lines);
	} else {
		add_block_pieces(weave, lines, blob->lines.count);
	}
	version.piece_count = weave->pieces->len - version.first_piece;
	g_array_append_val(weave->versions, version);

	/* Later changes may build on this version. */
	Input *input = input_find(weaver, version.id);

	if (input)
		*input = (Input){ input->uses,
				  version.base ? base->depth + 1 : 0,
				  blob->lines.count, lines };
	else
		g_free(lines);
}

/* Steps 1 to 3. Sets *blamed to the diff from the first origin, if any. */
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
		g_autoptr(GArray) hunks = inherit_lines(
			weaver, &change->origins[i], new, lines, error);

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

/* Whether git show and git blame agree on what the file was before. */
static gboolean
is_paired_as_blamed(const Change *change)
{
	if (change->origin_count == 0)
		return !change->old.file.mode;
	return change->old.file.mode &&
	       change->old.path == change->origins->side.path;
}

/* Step 4, for the old sides of the hunks in "blamed", which may be NULL. */
static void
record_removals(Weaver *weaver, const Change *change, const GArray *blamed)
{
	const Input *old = input_find(weaver, change->old.version);

	if (ends_old_file(change))
		add_removals(weaver->weave, change, old->lines, old->count);
	for (guint i = 0; blamed && i < blamed->len; i++) {
		const Hunk *hunk = &g_array_index(blamed, Hunk, i);

		add_removals(weaver->weave, change,
			     old->lines + hunk->old_start, hunk->old_count);
	}
}

static gboolean
weave_change(Weaver *weaver, Change *change, GError **error)
{
	g_autoptr(GArray) blamed = NULL;
	g_autoptr(Ids) used = ids_new();

	/* A deletion or a plain rename makes no new version. */
	if (change->is_fresh && !weave_version(weaver, change, &blamed, error))
		return FALSE;

	if (change->is_shown) {
		/* A diff from another file says nothing of this one's lines. */
		if (change->new.file.mode && !is_paired_as_blamed(change)) {
			change->measure.irregular = IRREGULAR_PAIR;
			g_clear_pointer(&blamed, g_array_unref);
		}
		record_removals(weaver, change, blamed);
		if (!measure_change(change, &weaver->blobs, blamed, error))
			return FALSE;
	}

	weave_list_inputs(change, used);
	for (guint i = 0; i < used->len; i++)
		input_release(weaver, ids_data(used)[i]);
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
	g_autoptr(GHashTable) inputs =
		g_hash_table_new_full(NULL, NULL, NULL, input_free);
	Weaver weaver = { weave, inputs, { .reader = reader } };
	gboolean ok = TRUE;

	*weave = (Weave){ first_block,
			  g_array_new(FALSE, FALSE, sizeof(NewBlock)),
			  g_array_new(FALSE, FALSE, sizeof(NewVersion)),
			  g_array_new(FALSE, FALSE, sizeof(Piece)),
			  g_array_new(FALSE, FALSE, sizeof(NewRemoval)) };
	g_array_set_clear_func(weave->blocks, new_block_clear);

	prepare_inputs(&weaver, changes, stored);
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
