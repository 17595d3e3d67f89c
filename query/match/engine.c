#include "query/match/engine.h"

#include <stdatomic.h>

#include "common/error.h"
#include "query/match/backtrack.h"
#include "query/match/cre2.h"
#include "query/match/emit.h"

#define MAX_LINE_MIB 16
#define RE2_MEMORY ((gint64)32 << 20)

/* How much text RE2 is given at once, so that its time is bounded. */
#define STRETCH_SIZE ((gsize)64 << 10)

/* RE2 takes a lock for each search, so threads keep to their own copies. */
#define COPIES 8

typedef struct {
	gsize ready;
	cre2_regexp_t *regexp; /* NULL if the pattern is too large for RE2 */
	gboolean too_wide;
} Automaton;

struct Engine {
	const SyntaxTree *tree;
	gint64 deadline;
	UnicodeNeed need;
	Automaton plain[COPIES], complete[COPIES];

	gsize backtracker_ready;
	Backtracker *backtracker;
	char *problem; /* why there is none */
};

Engine *
engine_new(const SyntaxTree *tree, gint64 deadline)
{
	Engine *engine = g_new0(Engine, 1);

	engine->tree = tree;
	engine->deadline = deadline;
	engine->need = emit_unicode_need(tree);
	return engine;
}

void
engine_free(Engine *engine)
{
	for (guint i = 0; i < COPIES; i++) {
		g_clear_pointer(&engine->plain[i].regexp, cre2_delete);
		g_clear_pointer(&engine->complete[i].regexp, cre2_delete);
	}
	g_clear_pointer(&engine->backtracker, backtracker_free);
	g_free(engine->problem);
	g_free(engine);
}

static void
compile_automaton(Automaton *automaton, const SyntaxTree *tree,
		  gboolean complete)
{
	Re2Source source = emit_re2(tree, complete);
	g_autofree char *text = source.text;

	if (!text)
		return;

	cre2_options_t *options = cre2_opt_new();

	cre2_opt_set_log_errors(options, FALSE);
	cre2_opt_set_longest_match(options, tree->longest);
	cre2_opt_set_max_mem(options, RE2_MEMORY);
	automaton->regexp = cre2_new(text, (int)strlen(text), options);
	automaton->too_wide = source.too_wide;
	cre2_opt_delete(options);
	if (cre2_error_code(automaton->regexp) != 0)
		g_clear_pointer(&automaton->regexp, cre2_delete);
}

static const Automaton *
get_automaton(Engine *engine, gboolean complete)
{
	static atomic_uint threads;
	static _Thread_local guint thread;

	if (thread == 0)
		thread = ++threads;

	Automaton *automaton =
		&(complete ? engine->complete : engine->plain)[thread % COPIES];

	if (g_once_init_enter(&automaton->ready)) {
		compile_automaton(automaton, engine->tree, complete);
		g_once_init_leave(&automaton->ready, TRUE);
	}
	return automaton;
}

static const Backtracker *
get_backtracker(Engine *engine)
{
	if (g_once_init_enter(&engine->backtracker_ready)) {
		g_autofree char *source = emit_pcre(engine->tree);

		engine->backtracker =
			backtracker_new(source, engine->tree->longest,
					engine->deadline, &engine->problem);
		g_once_init_leave(&engine->backtracker_ready, TRUE);
	}
	return engine->backtracker;
}

const char *
engine_check(Engine *engine)
{
	if (engine->tree->perl || !engine->tree->regular ||
	    !get_automaton(engine, FALSE)->regexp)
		get_backtracker(engine);
	return engine->problem;
}

static gsize
ascii_prefix(const char *text, gsize size)
{
	const guint64 high_bits = 0x8080808080808080;
	gsize at = 0;

	for (guint64 words[2]; at + sizeof words <= size; at += sizeof words) {
		memcpy(words, text + at, sizeof words);
		if ((words[0] | words[1]) & high_bits)
			break;
	}
	while (at < size && (guchar)text[at] <= LAST_ASCII)
		at++;
	return at;
}

static gboolean
automaton_find(const Automaton *automaton, const char *text, gsize size,
	       gsize from, MatchSpan *span)
{
	cre2_string_t found;

	if (!cre2_match(automaton->regexp, text, (int)size, (int)from,
			(int)size, CRE2_UNANCHORED, &found, span != NULL))
		return FALSE;
	if (span)
		*span = (MatchSpan){ found.data - text,
				     found.data - text + found.length };
	return TRUE;
}

static Verdict
backtrack(Engine *engine, const char *line, gsize length, gsize from,
	  MatchSpan *span, GError **error)
{
	const Backtracker *backtracker = get_backtracker(engine);

	if (backtracker)
		return backtracker_find(backtracker, line, length, from, span,
					error);
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
		    "the pattern is past the limit of its engine: %s\n"
		    "hint: Use fewer or shorter patterns.",
		    engine->problem);
	return VERDICT_FAILED;
}

/* The automaton that is right for a line, or NULL. */
static const Automaton *
automaton_for(Engine *engine, const char *line, gsize length)
{
	const Automaton *automaton = NULL;

	if (engine->need == UNICODE_PLAIN ||
	    ascii_prefix(line, length) == length)
		automaton = get_automaton(engine, FALSE);
	else if (engine->need == UNICODE_PROPERTIES && engine->tree->regular)
		automaton = get_automaton(engine, TRUE);
	return automaton && automaton->regexp ? automaton : NULL;
}

static gboolean
check_length(gsize length, GError **error)
{
	if (length <= (gsize)MAX_LINE_MIB << 20)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"a line of %zu bytes is over the limit of %d MiB for a regular expression\n"
		"hint: Search for plain text, or leave that file out.",
		length, MAX_LINE_MIB);
}

Verdict
engine_test(Engine *engine, const char *line, gsize length, GError **error)
{
	if (!check_length(length, error))
		return VERDICT_FAILED;

	const Automaton *automaton = automaton_for(engine, line, length);

	if (automaton && !automaton_find(automaton, line, length, 0, NULL))
		return VERDICT_NO;
	if (automaton && !automaton->too_wide)
		return VERDICT_YES;
	return backtrack(engine, line, length, 0, NULL, error);
}

static gsize
next_char(const char *line, gsize length, gsize at)
{
	do
		at++;
	while (at < length && (line[at] & 0xc0) == 0x80);
	return at;
}

gboolean
engine_spans(Engine *engine, const char *line, gsize length, GArray *spans,
	     GError **error)
{
	if (!check_length(length, error))
		return FALSE;

	const Automaton *automaton = automaton_for(engine, line, length);

	for (gsize from = 0; from < length;) {
		MatchSpan span;
		Verdict verdict = VERDICT_NO;

		if (!automaton || automaton->too_wide)
			verdict = backtrack(engine, line, length, from, &span,
					    error);
		else if (automaton_find(automaton, line, length, from, &span))
			verdict = VERDICT_YES;
		if (verdict != VERDICT_YES)
			return verdict == VERDICT_NO;
		if (span.end > span.start)
			g_array_append_val(spans, span);
		from = span.end > MAX(span.start, from) ?
			       span.end :
			       next_char(line, length, MAX(span.end, from));
	}
	return TRUE;
}

typedef struct {
	Engine *engine;
	const char *text;
	gsize size;
	HitCollector *collector;
	LineHit line; /* the next one; its length is not known yet */
} Walk;

/* Measures the next line, and returns the offset of its end. */
static gsize
measure_line(Walk *walk)
{
	const char *start = walk->text + walk->line.offset;
	gsize rest = walk->size - walk->line.offset;
	const char *newline = memchr(start, '\n', rest);

	walk->line.length = newline ? (gsize)(newline - start) : rest;
	return (gsize)walk->line.offset + walk->line.length;
}

/* Steps over the measured line, and takes it if the verdict says so. */
static gboolean
pass_line(Walk *walk, Verdict verdict)
{
	if (verdict == VERDICT_YES)
		collector_add(walk->collector, walk->line);
	walk->line.offset += walk->line.length + 1;
	walk->line.index++;
	return verdict != VERDICT_FAILED;
}

/* Searches the lines up to the newline at "end" in one go. */
static gboolean
scan_stretch(Walk *walk, const Automaton *automaton, gsize end, GError **error)
{
	while (walk->line.offset <= end) {
		gsize start = walk->line.offset;
		MatchSpan span;
		gboolean found = automaton_find(automaton, walk->text + start,
						end - start, 0, &span);
		gsize target = found ? start + span.start : end + 1;

		while (walk->line.offset <= end && measure_line(walk) < target)
			pass_line(walk, VERDICT_NO);
		if (!found)
			break;

		Verdict verdict =
			!automaton->too_wide ?
				VERDICT_YES :
				backtrack(walk->engine,
					  walk->text + walk->line.offset,
					  walk->line.length, 0, NULL, error);

		if (!pass_line(walk, verdict))
			return FALSE;
	}
	return TRUE;
}

/* The last newline of the next lines that the plain automaton is right for. */
static const char *
stretch_end(const Walk *walk)
{
	const char *start = walk->text + walk->line.offset;
	gsize size = MIN(walk->size - walk->line.offset, STRETCH_SIZE);

	if (walk->engine->need != UNICODE_PLAIN)
		size = ascii_prefix(start, size);
	return memrchr(start, '\n', size);
}

gboolean
engine_scan(Engine *engine, const char *text, gsize size,
	    HitCollector *collector, GError **error)
{
	Walk walk = { engine, text, size, collector, { 0 } };
	const Automaton *automaton = get_automaton(engine, FALSE);

	while (walk.line.offset < size) {
		const char *end = automaton->regexp ? stretch_end(&walk) : NULL;

		if (end) {
			if (engine->deadline && size > STRETCH_SIZE &&
			    g_get_monotonic_time() > engine->deadline)
				return fail(
					error, ANNALS_ERROR_LIMIT,
					"the pattern runs past the time budget\n"
					"hint: Add plain text to it, or search fewer paths.");
			if (!scan_stretch(&walk, automaton, end - text, error))
				return FALSE;
			continue;
		}
		measure_line(&walk);
		if (!pass_line(&walk,
			       engine_test(engine, text + walk.line.offset,
					   walk.line.length, error)))
			return FALSE;
	}
	return TRUE;
}
