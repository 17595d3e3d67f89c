#include "query/mail/patch_search.h"

#include "common/text/utf8.h"
#include "query/mail/columns.h"
#include "query/mail/heap.h"
#include "query/mail/names.h"
#include "query/mail/patch_index.h"
#include "query/mail/patch_lines.h"

#define MESSAGES_AT_ONCE 32
#define LARGEST_SLICE 4096
#define LINE_CHARACTERS 1000

/*
 * Patches of this size have the trigrams of most queries, and so are read in
 * vain again and again. The cache keeps those that were.
 */
#define LARGE_TEXT_BYTES (32 << 10)

/* The patches of one message. */
typedef struct {
	Cached cached;
	gsize size;
	char bytes[];
} LargeText;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LargeText, cached_unref)

/* A thread with a match. */
typedef struct {
	MatchingThread *thread; /* borrowed; NULL if it is not on the page */
	GHashTable *seen; /* its distinct lines; each version repeats most */
} Found;

typedef struct {
	PatchSearch *search;
	const Facts *facts;
	const Keys *thread_ids;
	GHashTable *paths; /* NULL for any */
	GHashTable *found; /* by thread id */
	GPtrArray *threads;
} Scan;

enum {
	THREAD_ID,
	PATHS,
	CONTENT,
	MESSAGE,
	PATCH
};

static void
line_clear(gpointer data)
{
	MatchingLine *line = data;

	g_free(line->path);
	g_free(line->text);
}

static void
thread_free(gpointer data)
{
	g_array_unref(((MatchingThread *)data)->lines);
	g_free(data);
}

static void
found_free(gpointer data)
{
	Found *found = data;

	g_hash_table_unref(found->seen);
	g_free(found);
}

/* Frees "kept", which is NULL after a failure. */
static gboolean
narrow(const Scan *scan, Bitset *messages, Bitset *kept)
{
	if (!kept)
		return FALSE;
	bitset_intersect(messages, kept, scan->facts->id_limit);
	g_free(kept);
	return TRUE;
}

/* The mail of all who ever had such a name. sort_slice() looks closer. */
static Bitset *
mail_of_namesakes(const Scan *scan, GError **error)
{
	const PatchSearch *search = scan->search;
	Db *db = search->call->db;
	g_autoptr(Ids) named =
		names_holding(db, &search->scope, search->author, error);
	g_autoptr(Keys) authors =
		named ? facts_load_keys(scan->facts, db, &search->scope,
					MAIL_AUTHOR_IDS, error) :
			NULL;

	return authors ? facts_with_keys(scan->facts, authors, named) : NULL;
}

static Bitset *
select_candidates(const Scan *scan, GError **error)
{
	PatchSearch *search = scan->search;
	const Facts *facts = scan->facts;
	Db *db = search->call->db;
	g_autofree Bitset *among =
		facts_in_dates(facts, search->scope.since, search->scope.until);

	if (search->thread_id)
		narrow(scan, among,
		       facts_with_key(facts, scan->thread_ids,
				      search->thread_id));
	if (search->paths)
		narrow(scan, among,
		       set_of_ids(search->patching, facts->id_limit));
	if ((search->scope.list &&
	     !narrow(scan, among,
		     facts_on_list(facts, db, search->scope.list, error))) ||
	    (search->author &&
	     !narrow(scan, among, mail_of_namesakes(scan, error))))
		return NULL;
	return patch_index_select(search->call, &search->scope, facts,
				  matcher_trigrams(search->matcher), among,
				  &search->incomplete, error);
}

/* Those that the author asked for sent, the newest first. */
static Ids *
sort_slice(const PatchSearch *search, const Ids *slice, GError **error)
{
	static const char sql[] =
		"SELECT id FROM unnest($2) wanted, LATERAL"
		"  (SELECT * FROM messages WHERE id = wanted LIMIT 1) m"
		" WHERE $3 IS NULL OR strpos(lower(from_name), lower($3)) > 0"
		"    OR strpos(lower(" SQL_AUTHOR
		"), lower($3)) > 0"
		" ORDER BY sent_at DESC, subject_part DESC NULLS LAST, message_id DESC";
	g_autoptr(Ids) sorted = ids_new();

	if (!ids_query(sorted, search->call->db, sql,
		       DB_PARAMS(db_time(search->scope.until), ids_param(slice),
				 db_text(search->author)),
		       error))
		return NULL;
	return g_steal_pointer(&sorted);
}

/* Whether more of this thread's patches can change the page. */
static gboolean
is_wanted(const Scan *scan, gint64 thread_id)
{
	const Found *found =
		g_hash_table_lookup(scan->found, GUINT_TO_POINTER(thread_id));

	return found ? found->thread != NULL : !scan->search->more;
}

/* Counts the row's patch, which has a match, for its thread. */
static Found *
add_patch(Scan *scan, const PGresult *rows, int row)
{
	PatchSearch *search = scan->search;
	guint32 thread_id = (guint32)db_get_int(rows, row, THREAD_ID);
	guint32 patch = (guint32)db_get_int(rows, row, PATCH);
	Found *found =
		g_hash_table_lookup(scan->found, GUINT_TO_POINTER(thread_id));

	if (!found) {
		guint before = g_hash_table_size(scan->found);

		found = g_new0(Found, 1);
		found->seen = g_hash_table_new_full(g_str_hash, g_str_equal,
						    g_free, NULL);
		g_hash_table_insert(scan->found, GUINT_TO_POINTER(thread_id),
				    found);
		search->more = before >= search->offset + search->limit;
		if (before < search->offset || search->more)
			return found;

		found->thread = g_new0(MatchingThread, 1);
		found->thread->thread_id = thread_id;
		found->thread->latest_patch = patch;
		found->thread->lines =
			g_array_new(FALSE, FALSE, sizeof(MatchingLine));
		g_array_set_clear_func(found->thread->lines, line_clear);
		g_ptr_array_add(scan->threads, found->thread);
	}
	found->thread->patches++;
	found->thread->first_patch = patch;
	return found;
}

static void
add_line(const PatchSearch *search, Found *found, const PatchLine *line,
	 const char *path)
{
	const char sign[] = { line->sign, '\0' };
	gsize size = utf8_prefix_chars(line->text.data, line->text.size,
				       LINE_CHARACTERS);
	g_autofree char *text =
		g_strdup_printf("%.*s%s", (int)size, line->text.data,
				size < line->text.size ? "\xe2\x80\xa6" : "");
	guint before = g_hash_table_size(found->seen);

	if (!g_hash_table_add(found->seen, g_strjoin("\n", path ? path : "",
						     sign, text, NULL)) ||
	    before < search->line_offset)
		return;
	if (before - search->line_offset >= search->line_limit) {
		found->thread->more_lines++;
		return;
	}

	MatchingLine match = { .path = g_strdup(path),
			       .sign = { line->sign },
			       .text = g_steal_pointer(&text),
			       .patch = found->thread->first_patch,
			       .number = line->number };

	g_array_append_val(found->thread->lines, match);
}

static gboolean
scan_patch(Scan *scan, const PGresult *rows, int row, GError **error)
{
	const PatchSearch *search = scan->search;
	g_auto(PatchReader) reader = stored_patch_reader(rows, row, CONTENT);
	g_auto(GStrv) paths = db_get_texts(rows, row, PATHS);
	const char *path = NULL;
	Found *found = NULL;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		gboolean matches = FALSE;

		if (line.kind == PATCH_FILE || !line.path || !path)
			path = patch_stored_path(line.path, paths);
		if ((search->signs &&
		     (!line.sign || !strchr(search->signs, line.sign))) ||
		    (scan->paths &&
		     (!path || !g_hash_table_contains(scan->paths, path))))
			continue;
		if (!matcher_test(search->matcher, line.text.data,
				  line.text.size, &matches, error))
			return FALSE;
		if (!matches)
			continue;
		if (!found)
			found = add_patch(scan, rows, row);
		if (!found->thread)
			break;
		add_line(search, found, &line, path);
	}
	return TRUE;
}

static CacheKey
text_key(const Scan *scan, guint32 message)
{
	CacheKey key = mail_cache_key(&scan->search->scope, MAIL_PATCH_TEXT);

	key.id = message;
	return key;
}

/*
 * Far quicker than reading it as a patch. A failure is left for that to meet.
 */
static gboolean
may_match(const Scan *scan, const char *text, gsize size)
{
	gsize lines = 0;

	return !scan->search->is_literal ||
	       !matcher_count(scan->search->matcher, text, size, &lines,
			      NULL) ||
	       lines > 0;
}

static gboolean
is_worth_reading(const Scan *scan, guint32 message)
{
	if (!is_wanted(scan, scan->thread_ids->of[message]))
		return FALSE;

	g_autoptr(LargeText) text = cache_get(text_key(scan, message));
	return !text || may_match(scan, text->bytes, text->size);
}

static void
cache_if_large(const Scan *scan, const PGresult *rows, int first, int end)
{
	gsize size = 0;

	for (int row = first; row < end; row++)
		size += (gsize)PQgetlength(rows, row, CONTENT) + 1;
	if (size < LARGE_TEXT_BYTES || !scan->search->call->keeps_cache)
		return;

	g_autoptr(LargeText) text = cached_new(sizeof *text + size, NULL);
	text->size = 0;
	for (int row = first; row < end; row++) {
		gsize length = (gsize)PQgetlength(rows, row, CONTENT);

		memcpy(text->bytes + text->size, PQgetvalue(rows, row, CONTENT),
		       length);
		text->size += length;
		text->bytes[text->size++] = '\n';
	}
	cache_put(text_key(scan, (guint32)db_get_int(rows, first, MESSAGE)),
		  text);
}

/* The rows from "first" to before "end" are the patches of one message. */
static gboolean
scan_message(Scan *scan, const PGresult *rows, int first, int end,
	     GError **error)
{
	gboolean in_vain = TRUE;

	for (int row = first; row < end; row++) {
		if (!may_match(scan, PQgetvalue(rows, row, CONTENT),
			       (gsize)PQgetlength(rows, row, CONTENT)))
			continue;
		in_vain = FALSE;
		if (is_wanted(scan, db_get_int(rows, row, THREAD_ID)) &&
		    !scan_patch(scan, rows, row, error))
			return FALSE;
	}
	if (in_vain)
		cache_if_large(scan, rows, first, end);
	return TRUE;
}

static gboolean
scan_messages(Scan *scan, const Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT m.thread_id, p.paths, p.content, m.id, p.id"
		"  FROM unnest($1) WITH ORDINALITY wanted(id, n), LATERAL"
		"       (SELECT * FROM messages WHERE id = wanted.id LIMIT 1) m, LATERAL"
		"       (SELECT * FROM patches WHERE message_id = m.id"
		"         ORDER BY ord DESC) p"
		" ORDER BY n";
	const PatchSearch *search = scan->search;
	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql, DB_PARAMS(ids_param(messages)), error);

	for (int first = 0, end = 1; rows && first < PQntuples(rows); end++) {
		if (end < PQntuples(rows) &&
		    db_get_int(rows, end, MESSAGE) ==
			    db_get_int(rows, first, MESSAGE))
			continue;
		if (!scan_message(scan, rows, first, end, error))
			return FALSE;
		first = end;
	}
	return rows != NULL;
}

static gboolean
scan_slice(Scan *scan, const Ids *slice, GError **error)
{
	g_autoptr(Ids) sorted = sort_slice(scan->search, slice, error);

	for (guint i = 0; sorted && i < sorted->len;) {
		g_autoptr(Ids) messages = ids_new();

		for (; i < sorted->len && messages->len < MESSAGES_AT_ONCE; i++)
			if (is_worth_reading(scan, ids_data(sorted)[i]))
				ids_add(messages, ids_data(sorted)[i]);
		if (messages->len == 0)
			break;
		if (tool_out_of_time(scan->search->call)) {
			scan->search->incomplete = TRUE;
			break;
		}
		if (!scan_messages(scan, messages, error))
			return FALSE;
	}
	return sorted != NULL;
}

/*
 * Reads the candidates, the newest first, and takes them out of the set. It
 * stops early when the page fills up.
 */
static gboolean
scan_newest(Scan *scan, Bitset *candidates, GError **error)
{
	const PatchSearch *search = scan->search;
	g_auto(Heap) heap = heap_new(scan->facts->id_limit);
	gboolean was_full = search->more;
	HeapItem next;

	bitset_foreach(id, candidates, scan->facts->id_limit)
		heap_add(&heap, scan->facts->of[id].sent_at, (guint32)id);

	gboolean has_next = heap_pop(&heap, &next);
	for (guint size = MESSAGES_AT_ONCE;
	     has_next && search->more == was_full && !search->incomplete;
	     size = MIN(size * 2, LARGEST_SLICE)) {
		g_autoptr(Ids) slice = ids_new();

		/* Only the database can order the mail of one second. */
		for (guint64 second = next.priority;
		     has_next && (slice->len < size || next.priority == second);
		     has_next = heap_pop(&heap, &next)) {
			second = next.priority;
			ids_add(slice, next.id);
			bitset_remove(candidates, next.id);
		}
		if (!scan_slice(scan, slice, error))
			return FALSE;
	}
	return TRUE;
}

/* Once the page is full, only the older patches of its own threads count. */
static gboolean
scan_candidates(Scan *scan, GError **error)
{
	g_autofree Bitset *candidates = select_candidates(scan, error);

	if (!candidates || !scan_newest(scan, candidates, error))
		return FALSE;
	if (!scan->search->more)
		return TRUE;

	g_autoptr(Ids) shown = ids_new();
	for (guint i = 0; i < scan->threads->len; i++)
		ids_add(shown,
			((MatchingThread *)scan->threads->pdata[i])->thread_id);
	narrow(scan, candidates,
	       facts_with_keys(scan->facts, scan->thread_ids, shown));
	return scan_newest(scan, candidates, error);
}

GPtrArray *
patch_search(PatchSearch *search, GError **error)
{
	Db *db = search->call->db;
	g_autoptr(Facts) facts = facts_load(db, &search->scope, error);
	g_autoptr(Keys) thread_ids =
		facts ? facts_load_keys(facts, db, &search->scope,
					MAIL_THREAD_IDS, error) :
			NULL;
	if (!thread_ids)
		return NULL;

	g_autoptr(GPtrArray) threads =
		g_ptr_array_new_with_free_func(thread_free);
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) found =
		g_hash_table_new_full(NULL, NULL, NULL, found_free);
	Scan scan = { search, facts,  thread_ids, search->paths ? paths : NULL,
		      found,  threads };

	for (char **path = search->paths; path && *path; path++)
		g_hash_table_add(paths, *path);
	if (!scan_candidates(&scan, error))
		return NULL;
	return g_steal_pointer(&threads);
}
