#include "query/code/source.h"

#include "common/parallel.h"
#include "query/code/scan.h"

/* This bounds the files in memory, and the time between looks at the clock. */
#define FILES_PER_BATCH 64

/* Below this, waking another thread costs more than it saves. */
#define MIN_PARALLEL_BYTES (128 << 10)

/* The files of one sources_load() that the cache lacks. */
typedef struct {
	const Store *store;
	const SourceId *ids;
	GPtrArray *sources;
	const Ids *indexes; /* of each file, in those two */
	const GPtrArray *files;
} Missing;

/* A rename keeps the version, and may change the language. */
static CacheKey
source_key(const Store *store, SourceId id)
{
	guint64 language = language_of(id.path, span_of("")) << 1 |
			   language_needs_text(id.path);

	return store_key(store, CACHED_SOURCE, language << 32 | id.version);
}

static void
source_clear(gpointer source)
{
	outline_clear(&((Source *)source)->outline);
}

Source *
source_of_text(const Store *store, SourceId id, Span text)
{
	CacheKey key = source_key(store, id);
	Source *source = cache_get(key);

	if (source)
		return source;

	source = cached_new(sizeof *source + text.size, source_clear);
	memcpy(source->text, text.data, text.size);
	outline_init(&source->outline, (Span){ source->text, text.size },
		     language_of(id.path, text));
	source->cached.size += outline_bytes(&source->outline);
	cache_put(key, source);
	return source;
}

static gboolean
outline_missing(gsize index, guint worker G_GNUC_UNUSED, gpointer data,
		GError **error G_GNUC_UNUSED)
{
	const Missing *missing = data;
	const File *file = missing->files->pdata[index];
	guint at = ids_data(missing->indexes)[index];

	missing->sources->pdata[at] = source_of_text(
		missing->store, missing->ids[at],
		(Span){ file->text,
			file_is_searchable(&file->info) ? file->size : 0 });
	return TRUE;
}

GPtrArray *
sources_load(Store *store, const SourceId *ids, guint count, GError **error)
{
	g_autoptr(GPtrArray) sources = cached_array_new(count);
	g_autoptr(Ids) indexes = ids_new();
	g_autoptr(Ids) versions = ids_new();

	for (guint i = 0; i < count; i++) {
		sources->pdata[i] =
			ids[i].version ?
				cache_get(source_key(store, ids[i])) :
				source_of_text(store, ids[i], span_of(""));
		if (!sources->pdata[i]) {
			ids_add(indexes, i);
			ids_add(versions, ids[i].version);
		}
	}

	g_autoptr(GPtrArray) files =
		store_files(store, ids_data(versions), versions->len, error);
	if (!files)
		return NULL;

	Missing missing = { store, ids, sources, indexes, files };
	gsize bytes = 0;

	for (guint i = 0; i < files->len; i++)
		bytes += ((const File *)files->pdata[i])->size;
	if (files->len > 1 && bytes >= MIN_PARALLEL_BYTES)
		parallel_for(files->len, outline_missing, &missing, NULL);
	else
		for (guint i = 0; i < files->len; i++)
			outline_missing(i, 0, &missing, NULL);
	return g_steal_pointer(&sources);
}

Source *
source_of_file(Store *store, SourceId id, GError **error)
{
	g_autoptr(GPtrArray) sources = sources_load(store, &id, 1, error);

	return sources ? cached_ref(sources->pdata[0]) : NULL;
}

gboolean
path_may_be_source(const char *path)
{
	return language_needs_text(path) ||
	       language_of(path, span_of("")) != LANGUAGE_UNKNOWN;
}

Matcher *
name_matcher(const char *name, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	name_add_spellings(name, builder);

	g_auto(GStrv) spellings = g_strv_builder_end(builder);
	return matcher_new(&(MatchSpec){ .any = (const char *const *)spellings,
					 .whole_word = TRUE },
			   error);
}

typedef struct {
	const Matcher *matcher;
	gsize *lines; /* that match, by entry */
} Counts;

static gboolean
count_lines(const Excerpt *excerpt, guint worker G_GNUC_UNUSED, gpointer data,
	    GError **error)
{
	const Counts *counts = data;

	return matcher_count(counts->matcher, excerpt->text.data,
			     excerpt->text.size, &counts->lines[excerpt->index],
			     error);
}

/* The TreeEntry of each file in which the name is written. */
static GPtrArray *
entries_with_name(SourceSearch *search, const char *name, GError **error)
{
	g_autoptr(Matcher) matcher = name_matcher(name, error);
	g_autoptr(Scanner) scanner =
		matcher ? scanner_new(search->call, search->store, matcher,
				      error) :
			  NULL;

	if (!scanner)
		return NULL;

	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	for (const TreeEntry *entry = search->tree->entries;
	     entry < search->tree->entries + search->tree->count; entry++)
		if (scanner_is_candidate(scanner, entry) &&
		    (search->takes_any_text ||
		     path_may_be_source(entry->name)) &&
		    (!search->filter ||
		     filter_matches(search->filter, entry->name)))
			g_ptr_array_add(entries, (gpointer)entry);

	g_autofree gsize *lines = g_new0(gsize, entries->len + 1);
	if (!scan_files(scanner, entries, SCAN_EXCERPTS, count_lines,
			&(Counts){ matcher, lines }, error))
		return NULL;
	search->cut_short |= scanner->cut_short;

	guint kept = 0;
	for (guint i = 0; i < entries->len; i++)
		if (lines[i] > 0)
			entries->pdata[kept++] = entries->pdata[i];
	g_ptr_array_set_size(entries, (int)kept);
	return g_steal_pointer(&entries);
}

gboolean
sources_with_name(SourceSearch *search, const char *name, SourceFunc func,
		  gpointer data, GError **error)
{
	g_autoptr(GPtrArray) entries = entries_with_name(search, name, error);

	for (guint at = 0; entries && at < entries->len;
	     at += FILES_PER_BATCH) {
		guint count = MIN(FILES_PER_BATCH, entries->len - at);
		SourceId ids[FILES_PER_BATCH];

		if (tool_out_of_time(search->call)) {
			search->cut_short = TRUE;
			break;
		}
		for (guint i = 0; i < count; i++)
			ids[i] = source_id(entries->pdata[at + i]);

		g_autoptr(GPtrArray) sources =
			sources_load(search->store, ids, count, error);
		if (!sources)
			return FALSE;
		for (guint i = 0; i < count; i++) {
			Source *source = sources->pdata[i];

			if (search->takes_any_text ||
			    source->outline.language != LANGUAGE_UNKNOWN)
				func(entries->pdata[at + i], source, data);
		}
	}
	return entries != NULL;
}
