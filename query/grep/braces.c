/*
 * query/grep/braces.c - bash's brace expansion
 */
#include "common/error.h"
#include "query/grep/words.h"

#define MAX_WORDS 10000
#define MAX_MEBI_CHARS 4

/* The likes of {1..10..2} and {a..e}. */
typedef struct {
	gint64 first, last, step;
	int width; /* to pad numbers to */
	gboolean letters;
} Series;

static const char *
skip_char(const char *at)
{
	return at + (at[0] == '\\' && at[1] ? 2 : 1);
}

/* The next comma or closing brace outside further braces, or the word's end. */
static const char *
item_end(const char *at)
{
	for (int depth = 0; *at && (depth > 0 || !strchr(",}", *at));
	     at = skip_char(at))
		depth += (*at == '{') - (*at == '}');
	return at;
}

static gboolean
parse_bound(const char *text, gint64 *value, int *width)
{
	const char *digits = text + (*text == '-');

	if (digits[0] == '0' && digits[1])
		*width = MAX(*width, (int)strlen(text));
	return g_ascii_string_to_signed(text, 10, G_MININT32, G_MAXINT32, value,
					NULL);
}

static gboolean
parse_series(const char *open, const char *close, Series *series)
{
	g_autofree char *text = g_strndup(open + 1, close - open - 1);
	g_auto(GStrv) parts = g_strsplit(text, "..", 3);
	int ignored = 0;

	*series = (Series){ .step = 1 };
	if (g_strv_length(parts) < 2 ||
	    (parts[2] && !parse_bound(parts[2], &series->step, &ignored)))
		return FALSE;
	series->step = MAX(ABS(series->step), 1);
	series->letters = g_ascii_isalpha(parts[0][0]) && !parts[0][1] &&
			  g_ascii_isalpha(parts[1][0]) && !parts[1][1];
	series->first = (guchar)parts[0][0];
	series->last = (guchar)parts[1][0];
	return series->letters ||
	       (parse_bound(parts[0], &series->first, &series->width) &&
		parse_bound(parts[1], &series->last, &series->width));
}

/* Stops just past the limit, which the caller then finds exceeded. */
static void
list_series(const Series *series, GPtrArray *items)
{
	gint64 direction = series->last < series->first ? -1 : 1;

	for (gint64 n = series->first;
	     (series->last - n) * direction >= 0 && items->len <= MAX_WORDS;
	     n += series->step * direction)
		g_ptr_array_add(items,
				series->letters ?
					g_strdup_printf("\\%c", (char)n) :
					g_strdup_printf("%0*" G_GINT64_FORMAT,
							series->width, n));
}

/* Lists the items of the braces at "open", and returns their end; or NULL. */
static const char *
list_items(const char *open, GPtrArray *items)
{
	const char *close = item_end(open + 1);
	Series series;

	if (*close == '}') {
		if (!parse_series(open, close, &series))
			return NULL;
		list_series(&series, items);
		return close;
	}
	while (*close == ',')
		close = item_end(close + 1);
	if (!*close)
		return NULL;
	for (const char *at = open, *end; at < close; at = end) {
		end = item_end(at + 1);
		g_ptr_array_add(items, g_strndup(at + 1, end - at - 1));
	}
	return close;
}

static gboolean
within_limits(const BraceTally *tally, GError **error)
{
	if (tally->words <= MAX_WORDS && tally->bytes <= (gsize)MAX_MEBI_CHARS
								 << 20)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"the command's braces make more than the limit of %s\n"
		"hint: Quote a pattern that has braces, or use a wildcard in their place.",
		tally->words > MAX_WORDS ?
			G_STRINGIFY(MAX_WORDS) " words" :
			G_STRINGIFY(MAX_MEBI_CHARS) " Mi characters");
}

/*
 * Puts the words that the first braces of "word" make at the head of the
 * queue. The tally counts the queue too, so that it never outgrows the limits.
 */
static gboolean
expand_first(const char *word, GQueue *queue, BraceTally *tally)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
	const char *open = word, *close = NULL;

	while (*open && !(*open == '{' && (close = list_items(open, items))))
		open = skip_char(open);
	if (!close)
		return FALSE;
	tally->words--;
	tally->bytes -= strlen(word);
	for (guint i = items->len; i-- > 0 && within_limits(tally, NULL);) {
		char *made =
			g_strdup_printf("%.*s%s%s", (int)(open - word), word,
					(char *)items->pdata[i], close + 1);

		tally->words++;
		tally->bytes += strlen(made);
		g_queue_push_head(queue, made);
	}
	return TRUE;
}

gboolean
word_expand_braces(const char *word, BraceTally *tally, GPtrArray *words,
		   GError **error)
{
	GQueue queue = G_QUEUE_INIT;

	tally->words++;
	tally->bytes += strlen(word);
	g_queue_push_head(&queue, g_strdup(word));
	while (queue.length > 0 && within_limits(tally, NULL)) {
		g_autofree char *next = g_queue_pop_head(&queue);

		/* As in {,a}: a word that was never quoted cannot be empty. */
		if (!expand_first(next, &queue, tally) && (*next || !*word))
			g_ptr_array_add(words, g_steal_pointer(&next));
	}
	g_queue_clear_full(&queue, g_free);
	return within_limits(tally, error);
}
