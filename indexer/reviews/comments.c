#include "indexer/reviews/comments.h"

#include "common/patch/equal.h"
#include "common/patch/pasted.h"
#include "common/patch/patch.h"
#include "indexer/mail/parse/clean.h"
#include "indexer/reviews/sender.h"
#include "indexer/reviews/tags.h"

#define QUOTED_LINES 8
#define MAX_COMMENT_BYTES 8192

/* How many lines may be trimmed from a quotation without a fresh search. */
#define SKIPPED_LINES 3

/* How many lines vouch for a place, and how many places are tried. */
#define LOOK_AHEAD 6
#define MAX_PLACES 64

/* Text of fewer bytes than this is in a patch by chance. */
#define MIN_QUOTED_BYTES 12

struct Quotable {
	guint32 id;
	ParsedPatch *parsed;
	guint64 *hashes; /* of each line, with its sign; 0 if it is blank */
	guint *next;	 /* the next line with the same hash, or 0 */
	GHashTable *first;
};

typedef struct {
	Span whole, text; /* with and without its ">" */
	guint depth;
	guint64 hash;	  /* as if it were a line of a diff */
	gboolean is_own;  /* the sender wrote it */
	gboolean is_last; /* and nothing after it */
} ReplyLine;

typedef struct {
	const Quotable *patch; /* NULL for nowhere */
	guint line;
} Place;

typedef struct {
	const GPtrArray *patches;
	Span sender;
	const ReplyLine *lines;
	guint count;
	Place place;	  /* the last line that was quoted */
	guint run_start;  /* where that quotation began, in the patch */
	guint code_depth; /* how deep it was quoted */
	gboolean is_pinned, is_answer;
	GArray *comments;
} Reading;

static guint64
signed_hash(char sign, Span text)
{
	return span_trim(text).size ? patch_line_hash(text) + (guint64)sign : 0;
}

Quotable *
quotable_new(guint32 id, Span content, GStrv paths)
{
	Quotable *patch = g_new(Quotable, 1);
	ParsedPatch *parsed = patch_parse_stored(content, paths);

	*patch = (Quotable){ id, parsed, g_new(guint64, parsed->line_count),
			     g_new0(guint, parsed->line_count),
			     g_hash_table_new(g_int64_hash, g_int64_equal) };
	for (guint i = parsed->line_count; i-- > 0;) {
		guint64 *hash = &patch->hashes[i];
		const guint64 *later;

		*hash = signed_hash(parsed->lines[i].sign,
				    parsed->lines[i].text);
		if ((later = g_hash_table_lookup(patch->first, hash)))
			patch->next[i] = (guint)(later - patch->hashes);
		g_hash_table_add(patch->first, hash);
	}
	return patch;
}

void
quotable_free(Quotable *patch)
{
	parsed_patch_free(patch->parsed);
	g_free(patch->hashes);
	g_free(patch->next);
	g_hash_table_unref(patch->first);
	g_free(patch);
}

static ReplyLine
read_line(Span whole)
{
	ReplyLine line = { .whole = whole, .text = whole };

	for (Span rest = span_trim_start(whole); span_take(&rest, ">");
	     rest = span_trim_start(rest)) {
		line.text = rest;
		line.depth++;
	}
	line.text = span_trim(line.text);
	if (byte_in(span_at(line.text, 0), "+-"))
		line.hash =
			signed_hash(line.text.data[0], span_from(line.text, 1));
	else if (line.depth > 0)
		line.hash = signed_hash(' ', line.text);
	return line;
}

/* How many bytes of the quotation from "at" on are in the patch at "place". */
static gsize
agreement(const Reading *reading, guint at, Place place)
{
	const guint64 *hashes = place.patch->hashes;
	guint end = place.patch->parsed->line_count,
	      depth = reading->lines[at].depth;
	gsize bytes = 0;

	for (guint agreed = 0; agreed < LOOK_AHEAD && at < reading->count &&
			       reading->lines[at].depth == depth;
	     at++) {
		if (!reading->lines[at].hash &&
		    reading->lines[at].text.size <= 1)
			continue;
		while (place.line < end && !hashes[place.line])
			place.line++;
		if (place.line == end ||
		    hashes[place.line++] != reading->lines[at].hash)
			break;
		bytes += reading->lines[at].text.size;
		agreed++;
	}
	return bytes;
}

static Place
search(const Reading *reading, guint at)
{
	Place best = { 0 };
	gsize most = 2 * MIN_QUOTED_BYTES - 1;

	for (guint i = 0; i < reading->patches->len; i++) {
		const Quotable *patch = reading->patches->pdata[i];
		const guint64 *first = g_hash_table_lookup(
			patch->first, &reading->lines[at].hash);
		Place place = { patch,
				first ? (guint)(first - patch->hashes) : 0 };

		for (guint tried = 0; first && tried < MAX_PLACES; tried++) {
			/* Reviewers go down a patch. */
			gsize score = 2 * agreement(reading, at, place) +
				      (patch == reading->place.patch &&
				       place.line > reading->place.line);

			if (score > most) {
				best = place;
				most = score;
			}
			if (!(place.line = patch->next[place.line]))
				break;
		}
	}
	return best;
}

static Place
follow(const Reading *reading, guint64 hash)
{
	Place place = reading->place;

	for (guint skipped = 0;
	     place.patch && skipped <= SKIPPED_LINES &&
	     ++place.line < place.patch->parsed->line_count;) {
		if (place.patch->hashes[place.line] == hash)
			return place;
		skipped += place.patch->hashes[place.line] != 0;
	}
	return (Place){ 0 };
}

/* Whether line "at" is the patch's, which is then the place. */
static gboolean
take_code(Reading *reading, guint at)
{
	const ReplyLine *line = &reading->lines[at];
	Place next = line->hash ? follow(reading, line->hash) : (Place){ 0 };
	Place place = next.patch || !line->hash ? next : search(reading, at);

	if (!place.patch)
		return FALSE;
	if (!next.patch || !reading->is_pinned || reading->is_answer)
		reading->run_start = place.line;
	reading->place = place;
	reading->code_depth = line->depth;
	reading->is_pinned = TRUE;
	reading->is_answer = FALSE;
	return TRUE;
}

/* Whether it is a piece of the patch's next line, which a mailer wrapped. */
static gboolean
take_wrapped(Reading *reading, const ReplyLine *line)
{
	if (!reading->is_pinned || reading->is_answer)
		return FALSE;

	const ParsedPatch *parsed = reading->place.patch->parsed;
	g_autoptr(GString) piece = g_string_new(NULL);
	g_autoptr(GString) whole = g_string_new(NULL);

	patch_line_squeeze(piece, line->text);
	for (guint i = reading->place.line;
	     i < MIN(reading->place.line + 3, parsed->line_count); i++) {
		g_string_append_c(g_string_truncate(whole, 0),
				  parsed->lines[i].sign);
		patch_line_squeeze(whole, parsed->lines[i].text);
		if (strstr(whole->str, piece->str)) {
			reading->place.line = i;
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean
is_elision(Span text)
{
	static const char *const words[] = { "snip", "snipped", "cut", NULL };

	while (text.size && !g_ascii_isalnum(text.data[0]) &&
	       !byte_in(text.data[0], "?^") && (guchar)text.data[0] < 0x80)
		text = span_from(text, 1);
	while (text.size && byte_in(span_last(text), ".])>-* "))
		text.size--;
	return text.size == 0 || span_is_any_nocase(text, words);
}

static void
take_quoted_text(Reading *reading, const ReplyLine *line)
{
	if (is_elision(line->text) || take_wrapped(reading, line))
		return;
	if (line->depth < reading->code_depth || reading->code_depth == 0)
		reading->is_answer = TRUE;
	else
		reading->is_pinned = FALSE;
}

static const char *
path_at(Place place)
{
	const ParsedPatch *parsed = place.patch->parsed;
	const char *path = "";

	for (guint i = 0; i < parsed->file_count; i++)
		if (parsed->files[i].hunk_count > 0 &&
		    parsed->files[i].hunks[0].lines <=
			    &parsed->lines[place.line])
			path = parsed->files[i].path;
	return strlen(path) <= PATCH_MAX_PATH_BYTES ? path : "";
}

static void
add_comment(Reading *reading, Span text)
{
	const HunkLine *lines = reading->place.patch->parsed->lines;
	guint last = reading->place.line;
	GString *quote = g_string_new(NULL);

	for (guint i = MAX(reading->run_start + QUOTED_LINES, last + 1) -
		       QUOTED_LINES;
	     i <= last; i++)
		g_string_append_printf(quote, "%c%.*s%s", lines[i].sign,
				       (int)lines[i].text.size,
				       lines[i].text.data,
				       i < last ? "\n" : "");

	const char *end;

	g_utf8_validate_len(text.data, MIN(text.size, MAX_COMMENT_BYTES), &end);

	ReviewComment comment = {
		.patch = reading->place.patch->id,
		.path = path_at(reading->place),
		.line = &lines[last],
		.depth = reading->is_answer ? MAX(reading->code_depth, 2) - 1 :
					      0,
		.quote = g_string_free(quote, FALSE),
		.text = span_dup(span_between(text.data, end)),
	};

	g_array_append_val(reading->comments, comment);
}

/* Scissors also stand around listings, so a header or a diff must follow. */
static gboolean
starts_pasted_patch(const Reading *reading, const ReplyLine *line)
{
	const ReplyLine *end = reading->lines + reading->count;
	gboolean is_first = TRUE;

	if (!line_is_scissors(line->text))
		return line_is_patch_separator(line->text);
	while (++line < end && !line_is_scissors(line->text)) {
		if (span_starts(line->whole, "@@ -") ||
		    line_is_patch_separator(line->whole) ||
		    (is_first && line_is_commit_field(line->whole)))
			return TRUE;
		if (line->depth > 0)
			break;
		is_first &= line->text.size == 0;
	}
	return FALSE;
}

/* Whether the sender has nothing more to say of the quotation from here on. */
static gboolean
ends_comment(const Reading *reading, const ReplyLine *line, gboolean is_begun)
{
	Span text = line->text;
	LinePlace place = LINE_WITHIN;

	if (line->is_last)
		place = is_begun && !line[-1].text.size ? LINE_LAST_APART :
							  LINE_LAST;
	if (text.size == 0 ||
	    (!line->is_own && is_elision(text) && !span_starts(text, "--")))
		return FALSE;
	return !line->is_own || span_is(text, "--") ||
	       span_starts(text, "____") || span_starts(text, "diff --git ") ||
	       span_ends(text, "wrote:") || line_is_tag(text) ||
	       starts_pasted_patch(reading, line) ||
	       line_is_sign_off(line->whole, place, reading->sender);
}

/* Whether it answers a patch that was quoted to its end, not that last line. */
static gboolean
is_verdict(const Reading *reading, Span text)
{
	static const char *const openings[] = {
		"applied",   "lgtm",   "looks good", "looks fine", "pushed",
		"committed", "queued", "thanks",     "ping",	   NULL
	};

	if (reading->place.line + 2 < reading->place.patch->parsed->line_count)
		return FALSE;
	return span_starts_any_nocase(span_trim(text), openings);
}

/* Reads the sender's own lines from "at" on, and returns where they end. */
static guint
take_comment(Reading *reading, guint at, gboolean may_paste)
{
	const char *start = NULL, *end = NULL;
	gboolean is_over = FALSE;
	guint first = at;

	for (; at < reading->count && reading->lines[at].depth == 0; at++) {
		const ReplyLine *line = &reading->lines[at];

		if (at > first && may_paste && line->is_own && line->hash &&
		    search(reading, at).patch)
			break;
		is_over |= ends_comment(reading, line, start != NULL);
		if (is_over || (is_elision(line->text) && !start) ||
		    line->text.size == 0)
			continue;
		start = start ? start : line->whole.data;
		end = span_end(line->text);
	}
	if (start && reading->is_pinned &&
	    !is_verdict(reading, span_between(start, end)))
		add_comment(reading, span_between(start, end));
	if (start || is_over)
		reading->is_pinned = FALSE;
	return at;
}

static void
comment_clear(gpointer data)
{
	g_free(((ReviewComment *)data)->quote);
	g_free(((ReviewComment *)data)->text);
}

/* Lines that a list or a mailer adds, or repeats bare, are not the sender's. */
static GArray *
read_lines(Span body)
{
	g_autoptr(GArray) own = clean_lines(body);
	const Span *kept = (const Span *)own->data;
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(ReplyLine));

	for (guint next = 0; body.size;) {
		ReplyLine line = read_line(span_take_line(&body));

		while (next < own->len && !kept[next].size)
			next++;
		line.is_own =
			next < own->len && kept[next].data == line.whole.data;
		line.is_last = line.is_own && ++next == own->len;
		g_array_append_val(lines, line);
	}
	return lines;
}

GArray *
review_comments_find(Span body, Span sender, const GPtrArray *patches,
		     gboolean may_paste)
{
	g_autoptr(GArray) lines = read_lines(body);
	Reading reading = { .patches = patches,
			    .sender = sender,
			    .lines = (const ReplyLine *)lines->data,
			    .count = lines->len,
			    .comments = g_array_new(FALSE, FALSE,
						    sizeof(ReviewComment)) };

	g_array_set_clear_func(reading.comments, comment_clear);
	for (guint at = 0; at < reading.count;) {
		const ReplyLine *line = &reading.lines[at];

		if (line->text.size == 0 ||
		    (line->text.size == 1 &&
		     byte_in(line->text.data[0], "+-")) ||
		    ((line->depth > 0 || (may_paste && line->is_own)) &&
		     take_code(&reading, at))) {
			at++;
		} else if (line->depth > 0) {
			take_quoted_text(&reading, line);
			at++;
		} else {
			at = take_comment(&reading, at, may_paste);
		}
	}
	return reading.comments;
}
