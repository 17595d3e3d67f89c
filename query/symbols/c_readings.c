#include "query/symbols/c_readings.h"

#define MAX_READINGS 8
#define MAX_NAMESPACE_TOKENS 12
#define MAX_TEMPLATE_TOKENS 100

/* How far the parsers look past a token without a check. */
#define PADDING 4

#define NO_ARM G_MAXUINT

typedef struct {
	guint start, end; /* its tokens */
	guint parent;	  /* the arm that it is in */
	guint first;	  /* the first arm of the same #if */
	gboolean is_dead; /* #if 0 */
	gboolean is_whole, was_read, has_unread;

	/* Only in a first arm, for all of its #if: */
	guint live_arms, chosen;
	gboolean has_halves;
	int depth_before, depth_after;
} Arm;

typedef struct {
	Span text;
	const Token *tokens;
	guint count;
	GArray *arms; /* in the order in which they start */
} Conditionals;

static Arm *
arm_at(const Conditionals *all, guint index)
{
	return &g_array_index(all->arms, Arm, index);
}

/* The token so many places into the directive at "at"; or nothing. */
static Span
directive_word(const Conditionals *all, guint at, guint places)
{
	const Token *token = &all->tokens[MIN(at + places, all->count - 1)];

	return at + places < all->count && token->in_directive &&
			       !token->starts_directive ?
		       token_text(all->text, token) :
		       span_of("");
}

static guint
open_arm(Conditionals *all, guint at, guint parent, guint first, int depth)
{
	Arm arm = { .start = at,
		    .end = all->count,
		    .parent = parent,
		    .first = first == NO_ARM ? all->arms->len : first,
		    .is_dead = span_is(directive_word(all, at, 2), "0") &&
			       directive_word(all, at, 3).size == 0,
		    .is_whole = TRUE,
		    .depth_before = depth,
		    .depth_after = depth };

	g_array_append_val(all->arms, arm);
	return all->arms->len - 1;
}

/* "last" is the last token before "at" that is in no directive. */
static void
close_arm(Conditionals *all, Arm *arm, guint at, guint last, int depth)
{
	Arm *first = arm_at(all, arm->first);

	arm->end = at;
	arm->is_whole =
		depth == first->depth_before &&
		(last <= arm->start || byte_in(all->tokens[last].mark, ";},"));
	if (arm->is_dead)
		return;
	if (first->live_arms++ == 0)
		first->depth_after = depth;
	first->has_halves |= !arm->is_whole;
}

static void
find_arms(Conditionals *all)
{
	guint open = NO_ARM, last = 0;
	int depth = 0;

	for (guint at = 0; at < all->count; at++) {
		const Token *token = &all->tokens[at];

		if (!token->in_directive) {
			last = at;
			depth += (token->mark == '{' || token->mark == '(') -
				 (token->mark == '}' || token->mark == ')');
		}
		if (!token->starts_directive)
			continue;

		Span word = directive_word(all, at, 1);
		gboolean is_end = span_is(word, "endif");

		if (span_starts(word, "if")) {
			open = open_arm(all, at, open, NO_ARM, depth);
		} else if (open != NO_ARM &&
			   (is_end || span_starts(word, "el"))) {
			Arm *arm = arm_at(all, open);
			const Arm *first = arm_at(all, arm->first);

			close_arm(all, arm, at, last, depth);
			depth = is_end ? first->depth_after :
					 first->depth_before;
			open = is_end ? arm->parent :
					open_arm(all, at, arm->parent,
						 arm->first, depth);
		}
	}
}

static gboolean
is_never_read(const Arm *arm)
{
	return arm->is_dead && !arm->is_whole;
}

/* Prefers the arms that are unread, or hold some. Returns whether any are. */
static gboolean
choose_arms(Conditionals *all)
{
	gboolean any = FALSE;

	for (guint i = 0; i < all->arms->len; i++) {
		arm_at(all, i)->has_unread = !arm_at(all, i)->was_read;
		arm_at(all, i)->chosen = NO_ARM;
	}
	for (guint i = all->arms->len; i-- > 0;) {
		const Arm *arm = arm_at(all, i);
		guint *chosen = &arm_at(all, arm->first)->chosen;

		if (!arm->is_dead && (arm->has_unread || *chosen == NO_ARM ||
				      !arm_at(all, *chosen)->has_unread))
			*chosen = i;
		if (!arm->has_unread || is_never_read(arm))
			continue;
		if (arm->parent == NO_ARM)
			any = TRUE;
		else
			arm_at(all, arm->parent)->has_unread = TRUE;
	}
	return any;
}

static gboolean
is_left_out(const Conditionals *all, guint index)
{
	const Arm *arm = arm_at(all, index), *first = arm_at(all, arm->first);

	return arm->is_dead ? is_never_read(arm) :
			      first->has_halves && first->chosen != index;
}

static void
copy_chosen(Conditionals *all, Reading *reading)
{
	static const Token none = { .kind = TOKEN_PUNCTUATION };
	guint next = 0; /* the first arm that has not started */

	reading->tokens[0] = none;
	reading->end = 1;
	for (guint at = 0; at < all->count;) {
		if (next == all->arms->len || at < arm_at(all, next)->start) {
			if (!all->tokens[at].in_directive)
				reading->tokens[reading->end++] =
					all->tokens[at];
			at++;
		} else if (at > arm_at(all, next)->start) {
			next++;
		} else if (is_left_out(all, next)) {
			at = arm_at(all, next++)->end;
		} else {
			arm_at(all, next++)->was_read = TRUE;
		}
	}
	for (guint i = 0; i < PADDING; i++)
		reading->tokens[reading->end + i] = none;
}

/* What such a brace holds is still at the top of the file. */
static gboolean
opens_no_scope(const Reading *reading, guint32 at)
{
	if (mark_at(reading, at - 1) == '%')
		return TRUE;
	if (reading->tokens[at - 1].kind == TOKEN_STRING)
		return text_is_at(reading, at - 2, "extern");

	/* In C the word is a name like any other. */
	for (guint32 back = at - 1;
	     back > 0 && at - back < MAX_NAMESPACE_TOKENS &&
	     !byte_in(mark_at(reading, back), ";{}");
	     back--)
		if (text_is_at(reading, back, "namespace"))
			return (back + 1 == at ||
				is_word_at(reading, back + 1)) &&
			       !text_is_at(reading, back - 1, "struct") &&
			       !text_is_at(reading, back - 1, "enum");
	return FALSE;
}

typedef struct {
	Reading *reading;
	guint32 *open; /* a stack */
	guint count, braces;
	guint outermost; /* where in the stack the first brace is */
} Brackets;

/* Closes the innermost brace, and forgets the brackets that are open in it. */
static void
close_brace(Brackets *brackets, guint32 at)
{
	Reading *reading = brackets->reading;

	while (mark_at(reading, brackets->open[--brackets->count]) != '{')
		continue;
	reading->closers[brackets->open[brackets->count]] = at;
	brackets->braces--;
}

/* A brace in the first column ends the function, and an indented one cannot. */
static void
close_by_layout(Brackets *brackets, guint32 at)
{
	const Token *tokens = brackets->reading->tokens, *brace = &tokens[at];
	const Token *opener = &tokens[brackets->open[brackets->outermost]];

	if (brace->starts_line && !brace->is_indented) {
		while (brackets->braces > 0)
			close_brace(brackets, at);
	} else if (brackets->braces > 1 || opener->is_indented ||
		   opener->line == brace->line) {
		close_brace(brackets, at);
	}
}

/* Returns whether the braces came out even. */
static gboolean
pair_brackets(Reading *reading, gboolean by_layout)
{
	g_autofree guint32 *open = g_new(guint32, reading->end);
	Brackets brackets = { .reading = reading, .open = open };
	int scopeless = 0;

	memset(reading->closers, 0, (reading->end + PADDING) * sizeof(guint32));
	for (guint32 at = 1; at < reading->end; at++) {
		char mark = mark_at(reading, at);

		switch (mark) {
		case '{':
			if (brackets.braces == 0 &&
			    opens_no_scope(reading, at)) {
				scopeless++;
				break;
			}
			if (brackets.braces++ == 0)
				brackets.outermost = brackets.count;
			G_GNUC_FALLTHROUGH;
		case '(':
		case '[':
			open[brackets.count++] = at;
			break;
		case ')':
		case ']':
			if (brackets.count > 0 &&
			    mark_at(reading, open[brackets.count - 1]) ==
				    (mark == ')' ? '(' : '['))
				reading->closers[open[--brackets.count]] = at;
			break;
		case '}':
			if (brackets.braces > 0 && by_layout)
				close_by_layout(&brackets, at);
			else if (brackets.braces > 0)
				close_brace(&brackets, at);
			else if (--scopeless < 0 && !by_layout)
				return FALSE;
			break;
		default:
			break;
		}
	}

	gboolean is_even = brackets.braces == 0;
	while (brackets.braces > 0)
		close_brace(&brackets, reading->end - 1);
	return is_even;
}

void
readings_foreach(Span text, const GArray *code, ReadingFunc func, gpointer data)
{
	g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(Arm));
	g_autofree Token *tokens = g_new(Token, 1 + code->len + PADDING);
	g_autofree guint32 *closers = g_new(guint32, 1 + code->len + PADDING);
	Conditionals all = { text, (const Token *)code->data, code->len, arms };
	Reading reading = { text, tokens, 0, closers };

	find_arms(&all);
	for (guint done = 0;
	     (choose_arms(&all) || done == 0) && done < MAX_READINGS; done++) {
		copy_chosen(&all, &reading);
		if (!pair_brackets(&reading, FALSE))
			pair_brackets(&reading, TRUE);
		func(&reading, data);
	}
}

/* Past the ">" of a template's arguments; or 0 if the "<" compares. */
static guint32
skip_angles(const Reading *reading, guint32 open)
{
	int depth = 0;

	for (guint32 at = open;
	     at < MIN(reading->end, open + MAX_TEMPLATE_TOKENS);
	     at = MAX(at, reading->closers[at]) + 1) {
		char mark = mark_at(reading, at);

		if (byte_in(mark, ";{})"))
			break;
		depth += (mark == '<') - (mark == '>') -
			 2 * text_is_at(reading, at, ">>");
		if (depth <= 0)
			return at + 1;
	}
	return 0;
}

guint32
skip_at(const Reading *reading, guint32 at)
{
	if (mark_at(reading, at) == '<' && is_word_at(reading, at - 1) &&
	    !text_is_at(reading, at - 1, "operator")) {
		guint32 past = skip_angles(reading, at);

		return MAX(at + 1, past);
	}
	return MAX(at, reading->closers[at]) + 1;
}
