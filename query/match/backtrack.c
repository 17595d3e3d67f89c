#include "query/match/backtrack.h"

#include "common/error.h"
#include "query/match/pcre.h"

#define MAX_STEPS 5000000
#define MAX_STACK_MIB 32

/*
 * PCRE2 counts its steps anew at each start in a line, so a callout at the
 * pattern's start watches the clock. One at its end sees every match.
 */
#define CALLOUT_START 201
#define CALLOUT_END 202

#define STARTS_PER_CLOCK_READING 32

struct Backtracker {
	pcre2_code *code;
	gint64 deadline;
};

/* One for each thread. */
typedef struct {
	pcre2_match_data *match;
	pcre2_match_context *context;
	pcre2_jit_stack *stack;
	guint starts;

	/* Of the search under way. */
	const char *line;
	gint64 deadline;
	gboolean wants_longest, found;
	MatchSpan longest;
} Scratch;

static int
on_match(Scratch *scratch, const pcre2_callout_block *block)
{
	const int go_on = 0, backtrack = 1;

	if (!scratch->wants_longest)
		return go_on;
	if (!scratch->found || block->current_position > scratch->longest.end)
		scratch->longest = (MatchSpan){ block->start_match,
						block->current_position };
	scratch->found = TRUE;
	return block->current_position == block->subject_length ? go_on :
								  backtrack;
}

/* The callout that passes at "place", or 0 for neither. */
static guint
kind_before(const char *line, const char *place)
{
	for (gssize back = 1; back <= 4; back++) {
		if (back > place - line)
			return CALLOUT_AFTER_OTHER;
		if ((place[-back] & 0xc0) == 0x80)
			continue;

		gunichar c = g_utf8_get_char_validated(place - back, back);

		if (!g_unichar_validate(c))
			break;
		return g_unichar_isalnum(c) || g_unichar_ismark(c) || c == '_' ?
			       CALLOUT_AFTER_WORD :
			       CALLOUT_AFTER_OTHER;
	}
	return 0;
}

static int
on_callout(pcre2_callout_block *block, void *data)
{
	Scratch *scratch = data;

	if (block->callout_number == CALLOUT_END)
		return on_match(scratch, block);
	if (block->callout_number > CALLOUT_END)
		return block->callout_number !=
		       kind_before(scratch->line,
				   (const char *)block->subject +
					   block->current_position);
	if (scratch->found)
		return PCRE2_ERROR_NOMATCH;
	if (++scratch->starts % STARTS_PER_CLOCK_READING == 0 &&
	    scratch->deadline && g_get_monotonic_time() > scratch->deadline)
		return PCRE2_ERROR_CALLOUT;
	return 0;
}

static void
scratch_free(gpointer data)
{
	Scratch *scratch = data;

	pcre2_match_data_free(scratch->match);
	pcre2_match_context_free(scratch->context);
	pcre2_jit_stack_free(scratch->stack);
	g_free(scratch);
}

static Scratch *
thread_scratch(void)
{
	static GPrivate key = G_PRIVATE_INIT(scratch_free);
	Scratch *scratch = g_private_get(&key);

	if (scratch)
		return scratch;
	scratch = g_new0(Scratch, 1);
	scratch->match = pcre2_match_data_create(1, NULL);
	scratch->context = pcre2_match_context_create(NULL);
	scratch->stack = pcre2_jit_stack_create(
		(gsize)32 << 10, (gsize)MAX_STACK_MIB << 20, NULL);
	pcre2_jit_stack_assign(scratch->context, NULL, scratch->stack);
	pcre2_set_match_limit(scratch->context, MAX_STEPS);
	pcre2_set_heap_limit(scratch->context, MAX_STACK_MIB << 10);
	pcre2_set_callout(scratch->context, on_callout, scratch);
	g_private_set(&key, scratch);
	return scratch;
}

static char *
add_callouts(const char *source, gboolean longest)
{
	if (longest)
		return g_strconcat(CALLOUT(CALLOUT_START) "(?:", source,
				   ")" CALLOUT(CALLOUT_END), NULL);
	return pcre_prepend(source, CALLOUT(CALLOUT_START));
}

Backtracker *
backtracker_new(const char *source, gboolean longest, gint64 deadline,
		char **problem)
{
	g_autofree char *pattern = add_callouts(source, longest);

	/* PCRE2 10.42's shortcuts to a match's start miss (?=a)b?a in "a". */
	guint32 options =
		(strstr(source, "(?=") ? PCRE2_NO_START_OPTIMIZE : 0) |
		(longest ? PCRE2_NO_AUTO_POSSESS : 0) | PCRE2_UTF |
		PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
	int status;
	PCRE2_SIZE offset;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
			      options, &status, &offset, NULL);

	if (!code) {
		PCRE2_UCHAR message[256];

		pcre2_get_error_message(status, message, sizeof message);
		*problem = g_strdup((char *)message);
		return NULL;
	}

	/* Where this fails, the interpreter takes over. */
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

	Backtracker *backtracker = g_new(Backtracker, 1);

	*backtracker = (Backtracker){ code, deadline };
	return backtracker;
}

void
backtracker_free(Backtracker *backtracker)
{
	pcre2_code_free(backtracker->code);
	g_free(backtracker);
}

static Verdict
fail_limit(int status, GError **error)
{
	const char *limit =
		status == PCRE2_ERROR_CALLOUT ?
			"the time budget" :
		status == PCRE2_ERROR_MATCHLIMIT ?
			"the limit of " G_STRINGIFY(MAX_STEPS) " steps" :
			"the limit of " G_STRINGIFY(
				MAX_STACK_MIB) " MiB of memory";

	g_set_error(
		error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
		"the pattern backtracks past %s\n"
		"hint: Drop its lookaround or back-references, or its nested repetition as in (a+)+, or search fewer paths.",
		limit);
	return VERDICT_FAILED;
}

Verdict
backtracker_find(const Backtracker *backtracker, const char *line, gsize length,
		 gsize from, MatchSpan *span, GError **error)
{
	Scratch *scratch = thread_scratch();

	scratch->line = line;
	scratch->deadline = backtracker->deadline;
	scratch->wants_longest = span != NULL;
	scratch->found = FALSE;

	int status = pcre2_match(backtracker->code, (PCRE2_SPTR)line, length,
				 from, 0, scratch->match, scratch->context);
	const PCRE2_SIZE *found = pcre2_get_ovector_pointer(scratch->match);

	if (status < 0 && status != PCRE2_ERROR_NOMATCH)
		return fail_limit(status, error);
	if (status < 0 && !scratch->found)
		return VERDICT_NO;
	if (span)
		*span = scratch->found ? scratch->longest :
					 (MatchSpan){ found[0], found[1] };
	return VERDICT_YES;
}
