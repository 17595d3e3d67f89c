#include "query/code/overlay.h"

#include <openssl/evp.h>

#include "common/diff/diff.h"
#include "common/error.h"
#include "common/history/graph.h"
#include "query/code/draft.h"
#include "query/code/place.h"

#define SUBMODULE_TEXT "Subproject commit "

/* Consecutive lines that one patch wrote. */
typedef struct {
	Block block;
	guint32 patch;
	Tag tag;
	char text[];
} NewBlock;

/* Where a line comes from: a stored block, or else a step of the draft. */
typedef struct {
	Instance instance;
	guint step;
} LineSource;

/* What a Store has. */
typedef struct {
	OverlayFunc *make;
	ToolCall *call;
	GHashTable *open; /* by "ONTO ID" */
} Overlays;

static void
overlay_clear(gpointer data)
{
	Overlay *overlay = data;

	cached_unref(overlay->tree);
	g_ptr_array_unref(overlay->versions);
	g_ptr_array_unref(overlay->blocks);
	g_array_unref(overlay->patches);
	g_ptr_array_unref(overlay->merged);
	g_ptr_array_unref(overlay->notes);
	g_free(overlay->message_id);
}

static void
lines_of(const DraftFile *file, Lines *lines)
{
	Span text = draft_file_text(file);

	lines_init(lines, text.data, text.size);
}

static LineSource *
stored_sources(const Version *version)
{
	g_autofree Instance *instances = version_instances(version);
	LineSource *sources = g_new0(LineSource, version->info.lines + 1);

	for (guint32 i = 0; i < version->info.lines; i++)
		sources[i].instance = instances[i];
	return sources;
}

/* By the diff that git blame would make, and not by the patch's own hunks. */
static LineSource *
carry_sources(const DraftFile *file, const LineSource *before, GError **error)
{
	g_auto(Lines) old = { 0 };
	g_auto(Lines) new = { 0 };

	if (file->source)
		lines_of(file->source, &old);
	lines_of(file, &new);

	g_autoptr(GArray) hunks = diff_lines(&old, &new, DIFF_AS_BLAME, error);
	if (!hunks)
		return NULL;

	LineSource *sources = g_new0(LineSource, new.count + 1);

	for (guint32 i = 0; i < new.count; i++)
		sources[i].step = file->step;
	for (guint i = 0; before && i <= hunks->len; i++) {
		Hunk same = diff_stretch_before(hunks, i, old.count);

		memcpy(sources + same.new_start, before + same.old_start,
		       same.old_count * sizeof *sources);
	}
	return sources;
}

/* One for each line. "stored" is the version that it was first made from. */
static LineSource *
trace_lines(const Draft *draft, const DraftFile *file, const Version *stored,
	    GError **error)
{
	g_autoptr(GPtrArray) states = g_ptr_array_new();
	g_autofree LineSource *sources = stored ? stored_sources(stored) : NULL;

	for (; file && file->step > 0; file = file->source)
		g_ptr_array_add(states, (gpointer)file);
	for (guint i = states->len; i-- > 0;) {
		g_autofree LineSource *before = g_steal_pointer(&sources);

		if (!tool_check_overtime(draft->call, error) ||
		    !(sources = carry_sources(states->pdata[i], before, error)))
			return NULL;
	}
	return g_steal_pointer(&sources);
}

static void
new_block_clear(gpointer block)
{
	lines_clear(&((Block *)block)->lines);
}

static BlockId
add_block(Overlay *overlay, guint32 patch, Span text)
{
	gsize size = text.size + (span_last(text) != '\n');
	NewBlock *new = cached_new(sizeof *new + size, new_block_clear);

	memcpy(new->text, text.data, text.size);
	new->text[size - 1] = '\n';
	lines_init(&new->block.lines, new->text, size);
	new->patch = patch;
	new->tag = (Tag){ .count = (guint16) new->block.lines.count };
	new->block.id = unstored_id_new();
	new->block.tag_count = 1;
	new->block.tags = &new->tag;
	overlay->cached.size += new->block.cached.size + size / 4;
	g_ptr_array_add(overlay->blocks, new);
	return new->block.id;
}

static gboolean
continues_run(LineSource first, guint32 count, LineSource next)
{
	if (count == BLOCK_BYTES || next.step != first.step)
		return FALSE;
	return first.step > 0 || next.instance == first.instance + count;
}

static GArray *
make_runs(Overlay *overlay, const Lines *lines, const LineSource *sources)
{
	GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));

	for (guint32 start = 0, end = 1; start < lines->count; start = end++) {
		LineSource first = sources[start];

		while (end < lines->count &&
		       continues_run(first, end - start, sources[end]))
			end++;

		Run run = { instance_block(first.instance),
			    (guint16)instance_index(first.instance),
			    (guint16)(end - start) };

		if (first.step > 0)
			run.block = add_block(
				overlay,
				ids_data(overlay->patches)[first.step - 1],
				span_between(lines_at(lines, start),
					     lines_at(lines, end)));
		g_array_append_val(runs, run);
	}
	return runs;
}

/* Any digits that are missing are 0. */
static void
read_blob_id(Span digits, guint8 *blob)
{
	for (gsize i = 0; i < SHA_SIZE; i++)
		blob[i] = (guint8)(MAX(g_ascii_xdigit_value(
					       span_at(digits, 2 * i)),
				       0) << 4 |
				   MAX(g_ascii_xdigit_value(
					       span_at(digits, 2 * i + 1)),
				       0));
}

/* OpenSSL's SHA-1 is several times as fast as libgit2's or GLib's. */
static void
hash_blob(Span text, guint8 *blob)
{
	g_autofree char *header = g_strdup_printf("blob %zu", text.size);
	EVP_MD_CTX *hash = EVP_MD_CTX_new();

	EVP_DigestInit_ex(hash, EVP_sha1(), NULL);
	EVP_DigestUpdate(hash, header, strlen(header) + 1);
	EVP_DigestUpdate(hash, text.data, text.size);
	EVP_DigestFinal_ex(hash, blob, NULL);
	EVP_MD_CTX_free(hash);
}

/* Of a file that is no text, all that is known is what its last change says. */
static FileInfo
describe_binary(const DraftFile *file, const Version *stored)
{
	FileInfo info = { .content = CONTENT_BINARY };

	for (; file && file->change; file = file->source) {
		if (!file->change->is_binary)
			continue;

		Span text = file->change->text;
		const char *data = span_find(text, "GIT binary patch\n");
		guint size = 0;

		text = span_between(data ? data : span_end(text),
				    span_end(text));
		span_take_line(&text);
		if (span_take(&text, "literal "))
			span_take_number(&text, &size);
		info.size = size;
		read_blob_id(patch_file_blobs(file->change).new, info.blob);
		return info;
	}
	return stored ? stored->info : info;
}

static FileInfo
describe_text(const DraftFile *file, const Lines *lines)
{
	Span text = draft_file_text(file);
	FileInfo info = { .size = text.size,
			  .lines = lines->count,
			  .content = CONTENT_TEXT,
			  .final_newline = span_last(text) == '\n' };

	if (file->mode == MODE_SUBMODULE && span_take(&text, SUBMODULE_TEXT))
		read_blob_id(text, info.blob);
	else
		hash_blob(text, info.blob);
	return info;
}

static VersionId
add_version(Overlay *overlay, FileInfo info, const GArray *runs)
{
	gsize size = runs->len * sizeof(Run);
	Version *version = cached_new(sizeof *version + size, NULL);

	*version = (Version){ .cached = version->cached,
			      .id = unstored_id_new(),
			      .info = info,
			      .run_count = runs->len };
	if (size > 0)
		memcpy(version->runs, runs->data, size);
	overlay->cached.size += version->cached.size;
	g_ptr_array_add(overlay->versions, version);
	return version->id;
}

static gboolean
make_entry(Overlay *overlay, const Draft *draft, const DraftFile *file,
	   TreeEntry *entry, GError **error)
{
	const TreeEntry *origin = draft_file_origin(file);
	g_autoptr(Version) stored =
		origin ? store_version(draft->store, origin->version, error) :
			 NULL;
	g_auto(Lines) lines = { 0 };

	if (origin && !stored)
		return FALSE;

	g_autofree LineSource *sources =
		trace_lines(draft, file, stored, error);
	if (!sources)
		return FALSE;
	lines_of(file, &lines);

	g_autoptr(GArray) runs = make_runs(overlay, &lines, sources);
	FileInfo info = file->content == CONTENT_TEXT ?
				describe_text(file, &lines) :
				describe_binary(file, stored);

	info.mode = file->mode;
	*entry =
		(TreeEntry){ .name = file->path,
			     .path = paths_find(draft->tree->paths, file->path),
			     .version = add_version(overlay, info, runs) };
	return TRUE;
}

static int
compare_files(gconstpointer a, gconstpointer b)
{
	return strcmp((*(const DraftFile *const *)a)->path,
		      (*(const DraftFile *const *)b)->path);
}

/* The last state of each path that a patch changed, in a tree's order. */
static GPtrArray *
changed_files(const Draft *draft, gsize *name_bytes)
{
	GPtrArray *files = g_ptr_array_new();
	GHashTableIter all;
	DraftFile *file;

	g_hash_table_iter_init(&all, draft->files);
	while (g_hash_table_iter_next(&all, NULL, (gpointer *)&file))
		if (file->step > 0) {
			g_ptr_array_add(files, file);
			*name_bytes += strlen(file->path) + 1;
		}
	g_ptr_array_sort(files, compare_files);
	return files;
}

static gboolean
check_no_folder(const Tree *tree, const char *path, GError **error)
{
	guint32 below;

	tree_below(tree, path, &below);
	return below == 0 || !tree_find(tree, path) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the series makes \"%.300s\" both a file and a folder\n"
		    "hint: Apply it to another revision, as REV+patch:ID.",
		    path);
}

static gboolean
check_folders(const Tree *tree, const GPtrArray *files, GError **error)
{
	for (guint i = 0; i < files->len; i++) {
		g_autofree char *path =
			g_strdup(((const DraftFile *)files->pdata[i])->path);

		for (char *end = path + strlen(path); end;
		     end = strrchr(path, '/')) {
			*end = '\0';
			if (!check_no_folder(tree, path, error))
				return FALSE;
		}
	}
	return TRUE;
}

/* The changed files' names are kept after the tree's entries. */
static gboolean
make_tree(Overlay *overlay, const Draft *draft, GError **error)
{
	const Tree *base = draft->tree;
	const TreeEntry *old = base->entries, *end = old + base->count;
	gsize name_bytes = 0;
	g_autoptr(GPtrArray) files = changed_files(draft, &name_bytes);
	guint32 most = base->count + files->len;
	Tree *tree = cached_new(sizeof *tree + most * sizeof *old + name_bytes,
				base->cached.clear);
	char *names = (char *)&tree->entries[most];

	tree->paths = cached_ref(base->paths);
	tree->count = 0;
	overlay->tree = tree;
	overlay->cached.size += tree->cached.size;
	for (guint i = 0; i < files->len; i++) {
		const DraftFile *file = files->pdata[i];

		while (old < end && strcmp(old->name, file->path) < 0)
			tree->entries[tree->count++] = *old++;
		old += old < end && g_str_equal(old->name, file->path);
		if (!file->mode)
			continue;

		TreeEntry *entry = &tree->entries[tree->count++];

		if (!make_entry(overlay, draft, file, entry, error))
			return FALSE;
		entry->name = names;
		names = g_stpcpy(names, file->path) + 1;
	}
	while (old < end)
		tree->entries[tree->count++] = *old++;
	return check_folders(tree, files, error);
}

Overlay *
overlay_new(const Draft *draft, GError **error)
{
	g_autoptr(Overlay) overlay = cached_new(sizeof *overlay, overlay_clear);

	*overlay = (Overlay){ .cached = overlay->cached,
			      .base = draft->base,
			      .versions = cached_array_new(0),
			      .blocks = cached_array_new(0),
			      .patches = ids_new(),
			      .merged = g_ptr_array_new_with_free_func(g_free),
			      .notes = g_ptr_array_new_with_free_func(g_free) };
	for (guint i = 0; i < draft->patches->len; i++)
		ids_add(overlay->patches,
			((const Patch *)draft->patches->pdata[i])->id);
	for (guint i = 0; i < draft->merged->len; i++)
		g_ptr_array_add(overlay->merged,
				g_strdup(draft->merged->pdata[i]));
	return make_tree(overlay, draft, error) ? g_steal_pointer(&overlay) :
						  NULL;
}

static void
overlays_free(gpointer overlays)
{
	g_hash_table_unref(((Overlays *)overlays)->open);
	g_free(overlays);
}

void
overlays_allow(Store *store, OverlayFunc *make, ToolCall *call)
{
	Overlays overlays = { make, call,
			      g_hash_table_new_full(g_str_hash, g_str_equal,
						    g_free, cached_unref) };

	store->overlays = g_memdup2(&overlays, sizeof overlays);
	store->free_overlays = overlays_free;
}

const Overlay *
overlay_open(Store *store, const char *id, CommitId onto, GError **error)
{
	const Overlays *overlays = store->overlays;

	if (!overlays)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"a posted series is no commit, and this takes only commits\n"
			"hint: Read the series with get_patch, or compare it with diff_revisions.");

	g_autofree char *key = g_strdup_printf("%u %s", onto, id);
	Overlay *overlay = g_hash_table_lookup(overlays->open, key);

	if (overlay)
		return overlay;
	overlay = overlays->make(overlays->call, store, id, onto, error);
	if (!overlay)
		return NULL;
	g_hash_table_insert(overlays->open, g_steal_pointer(&key), overlay);
	for (guint i = 0; i < overlay->versions->len; i++) {
		Version *version = overlay->versions->pdata[i];

		store_lend(store, version->id, version);
	}
	for (guint i = 0; i < overlay->blocks->len; i++) {
		Block *block = overlay->blocks->pdata[i];

		store_lend(store, block->id, block);
	}
	for (guint i = 0; i < overlay->notes->len; i++)
		overlays_note(store, overlay->notes->pdata[i]);
	return overlay;
}

void
overlays_note(const Store *store, const char *note)
{
	const Overlays *overlays = store->overlays;

	tool_note(overlays->call, "%s", note);
}

static gboolean
has_path(gpointer key G_GNUC_UNUSED, gpointer overlay, gpointer path)
{
	return tree_has(((const Overlay *)overlay)->tree, path);
}

gboolean
overlays_have(const Store *store, const char *path)
{
	const Overlays *overlays = store->overlays;

	return overlays &&
	       g_hash_table_find(overlays->open, has_path, (gpointer)path);
}

guint32
overlay_patch_of(const Store *store, Instance instance)
{
	BlockId id = instance_block(instance);

	if (!id_is_unstored(id))
		return 0;

	const NewBlock *block =
		g_hash_table_lookup(store->unstored, GUINT_TO_POINTER(id));

	return block->patch;
}
