/*
 * query/tools/list_files.c - the list_files tool
 */
#include "common/history/version.h"
#include "query/code/place.h"
#include "query/match/glob.h"
#include "query/tools/shared/commit.h"

/* A file; or a folder, whose path is the start of its first file's. */
typedef struct {
	const TreeEntry *entry;
	guint32 length, files; /* of a folder; 0 for a file */
} Item;

/* Lends the empty list of entries. */
static json_t *
put_page(json_t *result, const ToolCall *call, const Store *store,
	 const char *path, guint total)
{
	json_put(result, "loaded_paths",
		 json_texts((const char *const *)store->paths));
	json_put_text(result, "path", path);
	json_put_int(result, "total", total);
	page_put(call, result, page_of(call, total));
	return json_put_array(result, "entries");
}

/* Adds the entries below a folder, whose path and slash take "skip" bytes. */
static void
add_items(GArray *items, const TreeEntry *entry, guint32 count, gsize skip,
	  gint64 depth)
{
	for (const TreeEntry *end = entry + count; entry < end;) {
		const char *slash = strchr(entry->name + skip, '/');
		Item item = { entry, slash ? slash - entry->name : 0, 0 };

		while (slash && entry + item.files < end &&
		       strncmp(entry[item.files].name, entry->name,
			       item.length + 1) == 0)
			item.files++;
		g_array_append_val(items, item);
		if (slash && depth > 1)
			add_items(items, entry, item.files, item.length + 1,
				  depth - 1);
		entry += MAX(item.files, 1);
	}
}

/* A glob is tried on the whole path, and on the part below the folder. */
static gboolean
keep_matching(const ToolCall *call, GArray *items, const char *glob, gsize skip,
	      GError **error)
{
	g_autoptr(GlobSet) set =
		globset_new((const char *[]){ glob, NULL }, error);
	guint kept = 0;

	for (guint i = 0; set && i < items->len; i++) {
		Item item = g_array_index(items, Item, i);
		gboolean whole = globset_matches(set, item.entry->name);
		gboolean below = globset_matches(set, item.entry->name + skip);

		if (!tool_check_time(call, error))
			return FALSE;
		if (item.files == 0 &&
		    (*glob == '!' ? whole && below : whole || below))
			g_array_index(items, Item, kept++) = item;
	}
	g_array_set_size(items, kept);
	return set != NULL;
}

static GArray *
find_items(const ToolCall *call, const Store *store, const Place *place,
	   GError **error)
{
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
	const char *glob = tool_arg_text(call, "glob");
	gint64 depth = tool_has_arg(call, "depth") ?
			       tool_arg_int(call, "depth") :
		       glob ? G_MAXINT :
			      1;
	const TreeEntry *file = tree_find(place->tree, place->path);
	gsize skip = *place->path && !file ? strlen(place->path) + 1 : 0;
	guint32 count = 0;
	const TreeEntry *first = tree_below(place->tree, place->path, &count);

	if (!tree_has(place->tree, place->path)) {
		place_missing(store, place, error);
		return NULL;
	}
	if (file)
		g_array_append_val(items, ((Item){ file, 0, 0 }));
	add_items(items, first, count, skip, depth);
	return !glob || keep_matching(call, items, glob, skip, error) ?
		       g_steal_pointer(&items) :
		       NULL;
}

static void
put_file(json_t *object, const char *path, const FileInfo *info)
{
	char text[SHA_HEX_SIZE];

	json_put_text(object, "path", path);
	json_put_text(object, "kind", file_kind(info));
	if (file_is_searchable(info))
		json_put_int(object, "lines", info->lines);
	if (info->content == CONTENT_BINARY)
		json_put_bool(object, "binary", TRUE);
	if (info->content == CONTENT_UNREADABLE)
		json_put_bool(object, "unreadable", TRUE);
	g_snprintf(text, sizeof text, "%06o", info->mode);
	json_put_text(object, "mode", text);
	if (info->mode == MODE_SUBMODULE)
		json_put_text(object, "commit", sha_to_hex(info->blob, text));
}

static gboolean
list_tree(ToolCall *call, Store *store, const Place *place, json_t *result,
	  GError **error)
{
	g_autoptr(GArray) items = find_items(call, store, place, error);
	g_autoptr(Ids) ids = ids_new();

	if (!items)
		return FALSE;

	Page page = page_of(call, items->len);
	for (guint i = page.offset; i < page.offset + page.count; i++)
		if (g_array_index(items, Item, i).files == 0)
			ids_add(ids,
				g_array_index(items, Item, i).entry->version);
	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	if (!versions)
		return FALSE;

	json_t *entries =
		put_page(result, call, store, place->path, items->len);
	for (guint i = page.offset, files = 0; i < page.offset + page.count;
	     i++) {
		const Item *item = &g_array_index(items, Item, i);
		json_t *object = json_push_object(entries);

		if (item->files == 0) {
			put_file(object, item->entry->name,
				 &((Version *)versions->pdata[files++])->info);
			continue;
		}
		json_put_bytes(object, "path", item->entry->name, item->length);
		json_put_text(object, "kind", "dir");
		json_put_int(object, "files", item->files);
	}
	return TRUE;
}

/*
 * Fills "ids" with the commits, and for refs "names" with what they are called.
 */
static gboolean
find_trees(Store *store, const char *kind, GArray *ids, GPtrArray *names,
	   GError **error)
{
	const Refs *refs = store_refs(store, error);

	if (!refs)
		return FALSE;
	if (!g_str_equal(kind, "commit")) {
		for (guint i = 0; i < refs->count; i++)
			if (refs->refs[i].is_tag == g_str_equal(kind, "tag")) {
				ids_add(ids, refs->refs[i].commit);
				g_ptr_array_add(names,
						(gpointer)refs->refs[i].name);
			}
		return TRUE;
	}

	const Graph *graph = store_graph(store, error);
	if (!graph)
		return FALSE;

	g_autofree Bitset *reachable = refs_reachable(refs, graph, TRUE);
	bitset_foreach(id, reachable, graph_last(graph) + 1)
		ids_add(ids, id);
	graph_sort_newest_first(graph, ids);
	return TRUE;
}

static gboolean
list_trees(ToolCall *call, Store *store, const char *kind, json_t *result,
	   GError **error)
{
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *folder = g_strconcat("/", kind, NULL);

	if (!find_trees(store, kind, ids, names, error))
		return FALSE;

	Page page = page_of(call, ids->len);
	g_autoptr(GPtrArray) commits = store_commits(
		store, page.count ? ids_data(ids) + page.offset : NULL,
		page.count, error);
	if (!commits)
		return FALSE;

	json_t *entries = put_page(result, call, store, folder, ids->len);
	for (guint i = 0; i < page.count; i++) {
		const Commit *commit = commits->pdata[i];
		json_t *object = json_push_object(entries);
		g_autofree char *path =
			names->len ? g_strconcat(folder, "/",
						 names->pdata[page.offset + i],
						 NULL) :
				     g_strdup_printf("%s/%.12s", folder,
						     commit->sha);

		json_put_text(object, "path", path);
		json_put_text(object, "kind", "dir");
		json_put_date(object, "date", commit->time);
		json_put_text(object, "subject", commit->subject);
	}
	return TRUE;
}

/* "branch" for the path /branch, and so on; NULL for a path in a tree. */
static const char *
kind_of_trees(const char *path)
{
	static const char *const kinds[] = { "branch", "tag", "commit" };

	for (gsize i = 0; path && i < G_N_ELEMENTS(kinds); i++) {
		Span rest = span_of(path);

		if (span_take(&rest, "/") && span_take(&rest, kinds[i]) &&
		    (rest.size == 0 || span_is(rest, "/")))
			return kinds[i];
	}
	return NULL;
}

static json_t *
list_files_run(ToolCall *call, GError **error)
{
	const char *path = tool_arg_text(call, "path"),
		   *kind = kind_of_trees(path);
	g_autoptr(Store) store = store_open_with_series(call, error);
	g_auto(Place) place = { 0 };

	if (!store || !place_resolve(store, tool_arg_text(call, "version"),
				     kind ? NULL : path, &place, error))
		return NULL;

	g_autoptr(json_t) result = answer_head(store, &place.revision, error);
	if (!result || !(kind ? list_trees(call, store, kind, result, error) :
				list_tree(call, store, &place, result, error)))
		return NULL;
	return g_steal_pointer(&result);
}

static void
list_files_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		 const json_t *result)
{
	size_t i;
	json_t *entry;

	json_array_foreach(json_object_get(result, "entries"), i, entry) {
		gboolean is_folder = json_object_get(entry, "files") != NULL;

		print_field(out, is_folder ? STYLE_PATH : STYLE_PLAIN, entry,
			    "path");
		if (json_object_get(entry, "date"))
			print_format(out, STYLE_FAINT, "\t%s\t%s",
				     json_get_text(entry, "date"),
				     json_get_text(entry, "subject"));
		print_format(out, STYLE_PLAIN, "%s\n", is_folder ? "/" : "");
	}
	print_next_page(out, result);
}

static const ToolParam list_files_params[] = {
	{ .name = "path",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .placeholder = "FOLDER",
	  .help = "The folder; by default, the top of the tree. /branch, /tag and /commit list the revisions." },
	{ .name = "glob",
	  .type = PARAM_TEXT,
	  .letter = 'g',
	  .placeholder = "GLOB",
	  .help = "List only the files that match it, as \"*.h\"." },
	{ .name = "depth",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = G_MAXINT,
	  .help = "How many levels to list: 1 by default, or all with a glob." },
	PAGE_PARAMS("entries", 500, 5000),
	VERSION_PARAM,
	{ 0 }
};

const Tool list_files_tool = {
	.name = "list_files",
	.summary =
		"List the folders and files of any revision, or the branches and tags.",
	.description =
		"Use it to find your way in the tree, to find files by name with glob, and to learn which revisions exist. kind is dir, file, symlink or submodule.",
	.example = "annals list-files src/backend --glob '*vacuum*'",
	.params = list_files_params,
	.core = "path glob offset version",
	.result = HEAD_FIELDS
	"loaded_paths:[str] path:str total:int " OLD_PAGE_FIELDS
	"cut:bool entries:[{path:str kind:str lines?:int files?:int binary?:bool"
	" unreadable?:bool mode?:str commit?:str date?:str subject?:str}]",
	.paging = PAGED("entries"),
	.run = list_files_run,
	.print = list_files_print,
};
