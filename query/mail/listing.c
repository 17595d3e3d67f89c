#include "query/mail/listing.h"

#include "query/mail/facts.h"
#include "query/mail/fates.h"
#include "query/mail/heap.h"

#define SHORTEST_SHA 7

typedef struct {
	const char *kind; /* NULL for any */
	char *value;	  /* NULL if no anchor is asked for */
	char *sha;	  /* NULL unless it may be one */
} Anchor;

static void
anchor_clear(Anchor *anchor)
{
	g_free(anchor->value);
	g_free(anchor->sha);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Anchor, anchor_clear)

/* Takes "BUG #1234", "cve-2024-1234" and "file:src/a.c", or a bare value. */
static Anchor
anchor_read(const char *text)
{
	static const char *const kinds[] = { "file",	"commitfest", "commit",
					     "release", "bug",	      "cve" };
	Anchor anchor = { 0 };

	if (!text)
		return anchor;
	for (gsize i = 0; i < G_N_ELEMENTS(kinds) && !anchor.kind; i++) {
		gsize length = strlen(kinds[i]);

		if (g_ascii_strncasecmp(text, kinds[i], length) == 0 &&
		    strspn(text + length, ": #") > 0) {
			anchor.kind = kinds[i];
			text += length;
		}
	}
	text += strspn(text, ": #");

	gsize length = strlen(text);
	anchor.value = g_ascii_strncasecmp(text, "cve-", 4) == 0 ?
			       g_ascii_strup(text, -1) :
			       g_strdup(text);
	if (length >= SHORTEST_SHA &&
	    strspn(text, "0123456789abcdefABCDEF") == length)
		anchor.sha = g_ascii_strdown(text, -1);
	return anchor;
}

/* The threads that have passed every filter so far. */
typedef struct {
	Db *db;
	MailScope scope;
	const ThreadFilter *filter;
	Facts *facts;
	Keys *threads;
	Bitset *chosen; /* by thread id */
} Listing;

static void
listing_clear(Listing *listing)
{
	cached_unref(listing->facts);
	cached_unref(listing->threads);
	g_free(listing->chosen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

static gboolean
listing_open(Listing *listing, GError **error)
{
	Db *db = listing->db;

	if (!(listing->facts = facts_load(db, &listing->scope, error)) ||
	    !(listing->threads =
		      facts_load_keys(listing->facts, db, &listing->scope,
				      MAIL_THREAD_IDS, error)))
		return FALSE;
	listing->chosen = bitset_new_full(listing->threads->limit);
	return TRUE;
}

static gboolean
is_visible(const Listing *listing, gsize message)
{
	return facts_have(listing->facts, (guint32)message,
			  listing->scope.until);
}

static void
keep_threads_of(Listing *listing, const Bitset *messages)
{
	g_autofree Bitset *kept = bitset_new(listing->threads->limit);

	bitset_foreach(id, messages, listing->facts->id_limit)
		if (is_visible(listing, id))
			bitset_add(kept, listing->threads->of[id]);
	bitset_intersect(listing->chosen, kept, listing->threads->limit);
}

static void
keep_threads_of_ids(Listing *listing, const Ids *ids)
{
	g_autofree Bitset *messages = set_of_ids(ids, listing->facts->id_limit);

	keep_threads_of(listing, messages);
}

static gboolean
filter_by_list(Listing *listing, GError **error)
{
	if (!listing->scope.list)
		return TRUE;

	g_autofree Bitset *messages = facts_on_list(listing->facts, listing->db,
						    listing->scope.list, error);
	if (messages)
		keep_threads_of(listing, messages);
	return messages != NULL;
}

static void
drop_answered(Listing *listing, const Keys *authors)
{
	g_autofree guint32 *writer = g_new0(guint32, listing->threads->limit);

	for (guint32 id = 0; id < listing->facts->id_limit; id++) {
		guint32 thread = listing->threads->of[id];

		if (!is_visible(listing, id))
			continue;
		if (writer[thread] && writer[thread] != authors->of[id])
			bitset_remove(listing->chosen, thread);
		writer[thread] = authors->of[id];
	}
}

static gboolean
filter_by_authors(Listing *listing, GError **error)
{
	gboolean unanswered = listing->filter->unanswered;
	guint32 participant = listing->filter->participant;

	if (!participant && !unanswered)
		return TRUE;

	g_autoptr(Keys) authors =
		facts_load_keys(listing->facts, listing->db, &listing->scope,
				MAIL_AUTHOR_IDS, error);
	if (!authors)
		return FALSE;
	if (unanswered)
		drop_answered(listing, authors);
	if (participant) {
		g_autofree Bitset *messages =
			facts_with_key(listing->facts, authors, participant);

		keep_threads_of(listing, messages);
	}
	return TRUE;
}

static gboolean
filter_by_anchor(Listing *listing, GError **error)
{
	static const char sql[] =
		"SELECT message_id FROM message_anchors"
		" WHERE kind = coalesce($2, kind) AND (value = $1"
		"    OR kind = 'commit' AND value >= left($3, 7)"
		"       AND value < left($3, 7) || 'g'"
		"       AND (starts_with(value, $3) OR starts_with($3, value)))";
	g_auto(Anchor) anchor = anchor_read(listing->filter->anchor);
	g_autoptr(Ids) ids = ids_new();

	if (!anchor.value)
		return TRUE;
	if (!ids_query(ids, listing->db, sql,
		       DB_PARAMS(db_text(anchor.value), db_text(anchor.kind),
				 db_text(anchor.sha)),
		       error))
		return FALSE;
	keep_threads_of_ids(listing, ids);
	return TRUE;
}

static gboolean
filter_by_fate(Listing *listing, GError **error)
{
	const char *fate = listing->filter->fate;
	guint32 limit = listing->threads->limit;
	if (!fate)
		return TRUE;

	g_autofree Bitset *kept = threads_of_fate(listing->db, &listing->scope,
						  fate, limit, error);
	if (kept)
		bitset_intersect(listing->chosen, kept, limit);
	return kept != NULL;
}

/* The chosen threads that have mail within the dates, by their last. */
static Heap
by_last_message(const Listing *listing)
{
	const Facts *facts = listing->facts;
	guint32 limit = listing->threads->limit;
	Heap heap = heap_new(limit);

	/* One more than the time, so that 0 can stand for no message. */
	g_autofree gint64 *end = g_new0(gint64, limit);

	for (guint32 id = 0; id < facts->id_limit; id++) {
		gint64 *latest = &end[listing->threads->of[id]];

		if (is_visible(listing, id))
			*latest = MAX(*latest, facts->of[id].sent_at + 1LL);
	}
	bitset_foreach(thread, listing->chosen, limit)
		if (end[thread] > MAX(listing->scope.since, 0))
			heap_add(&heap, (guint64)end[thread], (guint32)thread);
	return heap;
}

/*
 * Threads that end in the same second are in the order of their roots, which
 * only the database knows. So it gets the page with all that tie at its edges.
 */
static gboolean
take_page(const Listing *listing, Heap *heap, gint64 offset, gint64 limit,
	  Ids *page, GError **error)
{
	static const char sql[] =
		"SELECT id FROM unnest($2) wanted, LATERAL"
		"  (SELECT * FROM threads_until($1) WHERE id = wanted LIMIT 1) t"
		" ORDER BY last_at DESC, root_message_id OFFSET $3 LIMIT $4";
	g_autoptr(Ids) near = ids_new();
	HeapItem item, previous = { 0 };
	gint64 skipped = 0;

	if (offset >= (gint64)heap->count)
		return TRUE;
	for (gint64 place = 0; heap_pop(heap, &item); place++) {
		if (item.priority != previous.priority) {
			if (place >= offset + limit)
				break;
			if (place <= offset) {
				g_array_set_size(near, 0);
				skipped = place;
			}
		}
		ids_add(near, item.id);
		previous = item;
	}
	return ids_query(page, listing->db, sql,
			 DB_PARAMS(db_time(listing->scope.until),
				   ids_param(near), db_int(offset - skipped),
				   db_int(limit)),
			 error);
}

Ids *
list_threads(Db *db, const MailScope *scope, const ThreadFilter *filter,
	     gint64 offset, gint64 limit, gint64 *total, GError **error)
{
	g_auto(Listing) listing = { .db = db,
				    .scope = *scope,
				    .filter = filter };

	if (!listing_open(&listing, error) ||
	    !filter_by_authors(&listing, error) ||
	    !filter_by_list(&listing, error) ||
	    !filter_by_anchor(&listing, error) ||
	    !filter_by_fate(&listing, error))
		return NULL;
	if (filter->patching)
		keep_threads_of_ids(&listing, filter->patching);

	g_auto(Heap) heap = by_last_message(&listing);
	g_autoptr(Ids) page = ids_new();

	*total = (gint64)heap.count;
	return take_page(&listing, &heap, offset, limit, page, error) ?
		       g_steal_pointer(&page) :
		       NULL;
}
