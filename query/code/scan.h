/*
 * query/code/scan.h - from a pattern to the text that may match it
 *
 * The trigram index selects blocks. From there a scan goes either to the files
 * of one tree that hold lines of those blocks, or through the blocks
 * themselves, which is all of history. The callbacks run on several threads.
 */
#pragma once

#include "common/history/file.h"
#include "common/history/segments.h"
#include "common/history/tree.h"
#include "common/tool/tool.h"
#include "query/match/matcher.h"

typedef struct {
	ToolCall *call;
	Store *store;
	const Segments *segments;
	const TrigramQuery *query; /* the matcher's */
	Bitset *blocks;		   /* that may match */
	Bitset *families;	   /* of those blocks */

	/* Set once time or memory has run out with something left unread. */
	atomic_bool cut_short, out_of_memory;
	atomic_size_t reserved;

	/* Set it to go on regardless, for a bounded last step. */
	gboolean is_untimed;
} Scanner;

/*
 * The deadline for the matcher of a call that can answer in part. At its own a
 * matcher fails, so it gets time to finish the file at hand and to list a page.
 */
static inline gint64
scan_matcher_deadline(const ToolCall *call)
{
	return call->deadline + G_TIME_SPAN_SECOND;
}

/* The matcher must outlive it. */
Scanner *scanner_new(ToolCall *call, Store *store, const Matcher *matcher,
		     GError **error);
void scanner_free(Scanner *scanner);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_free)

/* Checks the clock, and returns whether the scan is not cut short. */
gboolean scanner_goes_on(Scanner *scanner);

/*
 * Accounts for memory that hits take until the scanner is freed, or cuts it
 * short.
 */
gboolean scanner_reserve(Scanner *scanner, gsize bytes);

/*
 * The limit that cut a call short, to follow "stopped at"; the scanner may be
 * NULL. The caller frees it.
 */
char *describe_limit(const ToolCall *call, const Scanner *scanner);

/* Whether a file may match. */
gboolean scanner_is_candidate(const Scanner *scanner, const TreeEntry *entry);

/* Drops from an array of TreeEntry those that cannot match. */
void scanner_keep_candidates(const Scanner *scanner, GPtrArray *entries);

/* The TreeEntry of each file that, by the index alone, may have some UTF-8. */
GPtrArray *scan_candidates(ToolCall *call, Store *store, const Tree *tree,
			   const char *text, GError **error);

/* Whole lines of one file, in order, among them all that may match. */
typedef struct {
	guint index;	     /* of the file, among the entries */
	Span text;	     /* every line ends with a newline */
	const GArray *parts; /* NULL if it is the whole file */
} Excerpt;

/* Where a line of the excerpt is in the file; both count from 0. */
guint32 excerpt_line(const Excerpt *excerpt, guint32 index);

static inline Span
excerpt_hit(const Excerpt *excerpt, const LineHit *hit)
{
	return (Span){ excerpt->text.data + hit->offset, hit->length };
}

typedef gboolean (*ExcerptFunc)(const Excerpt *excerpt, guint worker,
				gpointer data, GError **error);

typedef enum {
	SCAN_EXCERPTS,
	SCAN_WHOLE_FILES,
} ScanExtent;

/*
 * Calls "func", in any order, for each TreeEntry that may have a match. Binary
 * files, links and submodules have none.
 */
gboolean scan_files(Scanner *scanner, const GPtrArray *entries,
		    ScanExtent extent, ExcerptFunc func, gpointer data,
		    GError **error);

/* "hits" holds at least one LineHit. "removals" is of Removal, or NULL. */
typedef gboolean (*BlockHitsFunc)(const Block *block, const GArray *hits,
				  const GArray *removals, gpointer data,
				  GError **error);

/*
 * Leaves out the blocks of files that never had one of these paths. Returns
 * those paths and the earlier ones of their files, sorted.
 */
Ids *scanner_narrow(Scanner *scanner, const Ids *paths, GError **error);

/*
 * Calls "func" for each block with a matching line, whichever commits hold it.
 */
gboolean scan_blocks(Scanner *scanner, const Matcher *matcher,
		     gboolean with_removals, BlockHitsFunc func, gpointer data,
		     GError **error);
