#include "query/code/edits.h"

#define PROSE_MARGIN_LINES 2
#define MAX_IDIOM_TERMS 200
#define MAX_WORDS_LOST_TO_AN_IDIOM 3

/* Past this many pairs of terms, all that differs is taken for one edit. */
#define MAX_ALIGNED_PAIRS (1 << 16)

typedef struct {
	const Term *at;
	guint count;
} Terms;

typedef struct {
	Terms old, new;
	gboolean is_prose;
} Passage;

/* Terms that one side has and the other lacks; either may be none. */
typedef struct {
	guint old_start, old_end, new_start, new_end;
} Gap;

static GArray *
gather_terms(const Statements *statements, guint32 index, gboolean is_prose)
{
	GArray *terms = g_array_new(FALSE, FALSE, sizeof(Term));
	guint32 margin = is_prose ? PROSE_MARGIN_LINES : 0;

	for (guint32 i = index - MIN(index, margin); i <= index + margin; i++) {
		const Statement *each = statements_get(statements, i);

		if (each && (i == index || each->is_prose))
			g_array_append_vals(terms, each->terms, each->count);
	}
	return terms;
}

/* Pairs the terms within a gap so that the pairs weigh the most. */
static void
align_within(const Passage *passage, Gap gap, guint *partners)
{
	const Term *old = passage->old.at + gap.old_start,
		   *new = passage->new.at + gap.new_start;
	gsize rows = gap.old_end - gap.old_start,
	      columns = gap.new_end - gap.new_start, width = columns + 1;

	if (rows * columns == 0 || rows * columns > MAX_ALIGNED_PAIRS)
		return;

	g_autofree guint16 *best = g_new0(guint16, (rows + 1) * width);
	for (gsize i = rows; i-- > 0;)
		for (gsize j = columns; j-- > 0;) {
			guint16 *cell = &best[i * width + j];

			*cell = term_equals(&old[i], &new[j]) ?
					cell[width + 1] + term_weight(&new[j]) :
					MAX(cell[width], cell[1]);
		}
	for (gsize i = 0, j = 0; i < rows && j < columns;)
		if (term_equals(&old[i], &new[j]))
			partners[gap.new_start + j++] = gap.old_start + ++i;
		else if (best[(i + 1) * width + j] >= best[i * width + j + 1])
			i++;
		else
			j++;
}

/* For each new term, 1 + the old one that it is, or 0. The caller frees it. */
static guint *
align(const Passage *passage)
{
	const Term *old = passage->old.at, *new = passage->new.at;
	guint *partners = g_new0(guint, passage->new.count + 1);
	Gap gap = { 0, passage->old.count, 0, passage->new.count };

	while (gap.old_start < gap.old_end && gap.new_start < gap.new_end &&
	       term_equals(&old[gap.old_start], &new[gap.new_start]))
		partners[gap.new_start++] = ++gap.old_start;
	while (gap.old_start < gap.old_end && gap.new_start < gap.new_end &&
	       term_equals(&old[gap.old_end - 1], &new[gap.new_end - 1]))
		partners[--gap.new_end] = gap.old_end--;
	align_within(passage, gap, partners);
	return partners;
}

/* An index before the first term wraps around, and so has none either. */
static gboolean
has_sign(Terms terms, guint index, const char *signs)
{
	return index < terms.count && !terms.at[index].is_text &&
	       terms.at[index].text.size == 1 &&
	       byte_in(terms.at[index].text.data[0], signs);
}

static gboolean
is_constant_or_keyword(const Term *term)
{
	static const char *const words[] = {
		"true",	 "false",  "null", "nil",  "none",  "and", "or",
		"not",	 "if",	   "else", "elif", "while", "for", "continue",
		"break", "return", "goto", "case", NULL
	};

	return g_ascii_isdigit(term->text.data[0]) ||
	       span_is_any_nocase(term->text, words);
}

static gboolean
has_name(Terms terms, guint index)
{
	return index < terms.count && term_is_word(&terms.at[index]) &&
	       !is_constant_or_keyword(&terms.at[index]);
}

static gboolean
has_only_signs(Terms terms, guint start, guint end, const char *signs)
{
	while (start < end && has_sign(terms, start, signs))
		start++;
	return start == end;
}

static gboolean
is_type(Terms terms, guint start, guint end)
{
	while (start < end &&
	       ((has_name(terms, start) && !terms.at[start].is_text) ||
		has_sign(terms, start, "*")))
		start++;
	return start == end;
}

/* As "foo" in "int *foo" or "#define foo", but not in "struct foo *". */
static gboolean
is_declared(Terms terms, guint index)
{
	static const char *const tags[] = { "struct", "union", "enum", "const",
					    "in",     "new",   NULL };
	guint before = index - 1;

	while (has_sign(terms, before, "*"))
		before--;
	return has_name(terms, before) && !terms.at[index].is_text &&
	       (!span_is_any_nocase(terms.at[before].text, tags) ||
		has_sign(terms, index + 1, "{"));
}

/* As in "foo(int a)" or "foo(void)", whose type has the line before. */
static gboolean
begins_heading(Terms terms, guint index)
{
	return index == 0 && has_sign(terms, 1, "(") && has_name(terms, 2) &&
	       !has_sign(terms, terms.count - 1, ";") &&
	       (has_name(terms, 3) || has_sign(terms, 3, "*") ||
		span_is(terms.at[2].text, "void"));
}

/* The name before the innermost bracket that is open at "index", or NULL. */
static const Term *
find_callee(Terms terms, guint index)
{
	for (int depth = 0; index-- > 0;) {
		depth += has_sign(terms, index, ")") -
			 has_sign(terms, index, "(");
		if (depth < 0)
			return has_name(terms, index - 1) ?
				       &terms.at[index - 1] :
				       NULL;
	}
	return NULL;
}

static gboolean
is_balanced(Terms terms, guint start, guint end)
{
	int depth = 0;

	for (; start < end && depth >= 0; start++)
		depth += has_sign(terms, start, "(") -
			 has_sign(terms, start, ")");
	return depth == 0;
}

/*
 * Whether some terms that only one side has are whole arguments. If so, it
 * narrows them to leave out the comma. They may have to slide left for that,
 * since "b, x->" was added to f(x->a) no less than "x->b," was.
 */
static gboolean
find_arguments(Terms terms, guint *from, guint *to)
{
	for (guint start = *from, end = *to; start > 0; start--, end--) {
		gboolean opens = has_sign(terms, start - 1, "(,"),
			 closes = has_sign(terms, end, ",)");
		gboolean is_first = opens && has_sign(terms, end - 1, ","),
			 is_last = closes && has_sign(terms, start, ",");

		if ((is_first || is_last || (opens && closes)) &&
		    end - start > (guint)(is_first || is_last) &&
		    is_balanced(terms, start, end)) {
			*from = start + (is_last && !is_first);
			*to = end - is_first;
			return TRUE;
		}
		if (!term_equals(&terms.at[start - 1], &terms.at[end - 1]))
			break;
	}
	return FALSE;
}

static void
append_terms(GString *key, Terms terms, guint start, guint end)
{
	for (; start < end; start++)
		g_string_append_c(
			g_string_append_len(key, terms.at[start].text.data,
					    (gssize)terms.at[start].text.size),
			' ');
}

static gboolean
read_as_argument(const Passage *passage, Gap gap, Edit *edit, GString *key)
{
	/* A list of "void" is an empty one. */
	if (gap.old_end == gap.old_start + 1 &&
	    span_is(passage->old.at[gap.old_start].text, "void"))
		gap.old_end--;
	else if (gap.new_end == gap.new_start + 1 &&
		 span_is(passage->new.at[gap.new_start].text, "void"))
		gap.new_end--;

	gboolean is_added = gap.old_start == gap.old_end;
	Terms side = is_added ? passage->new : passage->old;
	guint start = is_added ? gap.new_start : gap.old_start,
	      end = is_added ? gap.new_end : gap.old_end;
	const Term *callee = find_callee(passage->new, gap.new_start);

	if (!callee || (!is_added && gap.new_start != gap.new_end) ||
	    start == end || !find_arguments(side, &start, &end))
		return FALSE;
	edit->anchor = callee->text;
	edit->is_declaration = has_name(side, end - 1) && end - start > 1 &&
			       is_declared(side, end - 1);
	g_string_assign(key, is_added ? "+ " : "- ");
	append_terms(key, side, start, end);
	return TRUE;
}

/* Also where it has slid right, into the bracket of what is cast. */
static gboolean
is_cast(Terms terms, guint start, guint end)
{
	if (end > start && has_sign(terms, start - 1, "(") &&
	    has_sign(terms, end - 1, "("))
		return is_cast(terms, start - 1, end - 1);
	return end - start >= 3 && has_sign(terms, start, "(") &&
	       has_sign(terms, end - 1, ")") && !has_name(terms, start - 1) &&
	       is_type(terms, start + 1, end - 1) &&
	       (has_name(terms, end) || has_sign(terms, end, "(&*"));
}

static gboolean
changes_type(const Passage *passage, Gap gap)
{
	Terms new = passage->new;
	guint first = gap.new_start, next = gap.new_end;

	while (first > 0 && is_type(new, first - 1, first))
		first--;
	while (has_sign(new, next, "*"))
		next++;

	/* A function's type may have a line to itself. */
	return is_type(passage->old, gap.old_start, gap.old_end) &&
	       is_type(new, gap.new_start, gap.new_end) &&
	       (first == 0 || has_sign(new, first - 1, "(,")) &&
	       has_name(new, first) &&
	       (has_name(new, next) ? next > first : next == new.count);
}

static gboolean
has_logic(Terms terms, guint start, guint end)
{
	for (; start < end; start++) {
		const Term *term = &terms.at[start];

		if (term->is_text || span_is(term->text, "->") ||
		    span_is(term->text, "::"))
			continue;
		if (term_is_word(term) ? is_constant_or_keyword(term) :
					 !has_sign(terms, start, ".,()[]{};*&"))
			return TRUE;
	}
	return FALSE;
}

static Span
longest_word(Terms terms, guint start, guint end)
{
	Span longest = { "", 0 };

	for (; start < end; start++)
		if (term_is_word(&terms.at[start]) &&
		    terms.at[start].text.size > longest.size)
			longest = terms.at[start].text;
	return longest;
}

static EditKind
kind_of(const Passage *passage, Gap gap)
{
	Terms old = passage->old, new = passage->new;
	gboolean is_swap = gap.old_end == gap.old_start + 1 &&
			   gap.new_end == gap.new_start + 1 &&
			   has_name(old, gap.old_start) &&
			   has_name(new, gap.new_start);
	const char *layout = gap.new_end == new.count ? "{}," : "{}";

	if (passage->is_prose)
		return is_swap ? EDIT_NAME : EDIT_OTHER;
	if (has_only_signs(old, gap.old_start, gap.old_end, layout) &&
	    has_only_signs(new, gap.new_start, gap.new_end, layout))
		return EDIT_LAYOUT;
	if (changes_type(passage, gap) && new.count > 1)
		return EDIT_TYPE;
	if (is_swap)
		return EDIT_NAME;
	return has_logic(old, gap.old_start, gap.old_end) ||
			       has_logic(new, gap.new_start, gap.new_end) ?
		       EDIT_LOGIC :
		       EDIT_OTHER;
}

static Edit
read_edit(const Passage *passage, Gap gap)
{
	Terms old = passage->old, new = passage->new;
	gboolean drops = gap.new_start == gap.new_end;
	GString *key = g_string_new(NULL);

	/* What was only dropped counts for the lines on both sides. */
	Edit edit = {
		.kind = kind_of(passage, gap),
		.anchor = longest_word(new, gap.new_start, gap.new_end),
		.first_line =
			new.at[gap.new_start - (drops && gap.new_start > 0)]
				.line,
		.last_line =
			new.at[MIN(gap.new_end + drops, new.count) - 1].line,
	};

	if (!passage->is_prose && read_as_argument(passage, gap, &edit, key)) {
		edit.kind = EDIT_ARGUMENT;
	} else if (!passage->is_prose &&
		   (drops ? is_cast(old, gap.old_start, gap.old_end) :
			    gap.old_start == gap.old_end &&
				    is_cast(new, gap.new_start, gap.new_end))) {
		edit.kind = EDIT_TYPE;
		edit.anchor.size = 0;
		g_string_assign(key, drops ? "- cast" : "+ cast");
	} else {
		append_terms(key, old, gap.old_start, gap.old_end);
		append_terms(g_string_append_c(key, '\n'), new, gap.new_start,
			     gap.new_end);
		if (edit.anchor.size == 0) {
			edit.anchor =
				longest_word(old, gap.old_start, gap.old_end);
			edit.anchor_is_old = edit.anchor.size > 0;
		}

		const Term *callee = find_callee(new, gap.new_start);
		if (edit.anchor.size == 0 && callee)
			edit.anchor = callee->text;
	}
	if (edit.kind == EDIT_NAME) {
		edit.old_name = old.at[gap.old_start].text;
		edit.is_callee =
			!passage->is_prose && has_sign(new, gap.new_end, "(");
		edit.is_declaration = !passage->is_prose &&
				      (is_declared(new, gap.new_start) ||
				       begins_heading(new, gap.new_start));
	}
	edit.key = g_string_free(key, FALSE);
	return edit;
}

/*
 * The bracket that closes a call which another edit opened says nothing more.
 */
static gboolean
only_closes(const Passage *passage, Gap gap)
{
	return has_only_signs(passage->old, gap.old_start, gap.old_end, ")") &&
	       has_only_signs(passage->new, gap.new_start, gap.new_end, ")");
}

static void
add_edits(GArray *edits, const Passage *passage, const guint *partners,
	  guint32 line)
{
	Gap gap = { 0 };

	for (guint i = 0; i <= passage->new.count; i++) {
		if (i < passage->new.count && !partners[i])
			continue;
		gap.new_end = i;
		gap.old_end = i < passage->new.count ? partners[i] - 1 :
						       passage->old.count;

		gboolean is_empty = gap.old_start == gap.old_end &&
				    gap.new_start == gap.new_end;

		if (!is_empty &&
		    (edits->len == 0 || !only_closes(passage, gap))) {
			Edit edit = read_edit(passage, gap);

			if (!passage->is_prose ||
			    (edit.first_line <= line && line <= edit.last_line))
				g_array_append_val(edits, edit);
			else
				g_free(edit.key);
		}
		gap = (Gap){ .old_start = gap.old_end + 1, .new_start = i + 1 };
	}
}

/* A line with no old term is put where the term before it was. */
static void
place_line(Comparison *comparison, const Passage *passage,
	   const guint *partners, guint32 line)
{
	guint all = 0, kept = 0, run = 0, most = 0;
	guint32 last = G_MAXUINT32;

	for (guint i = 0;
	     i < passage->new.count && passage->new.at[i].line <= line; i++) {
		const Term *term = &passage->new.at[i];
		guint weight = term->line == line ? term_weight(term) : 0;

		all += weight;
		if (!partners[i])
			continue;

		guint32 old_line = passage->old.at[partners[i] - 1].line;

		kept += weight;
		run = (old_line == last ? run : 0) + weight;
		last = old_line;
		if (run > most || most == 0) {
			most = run;
			comparison->old_line = old_line;
		}
	}
	comparison->kept_percent = 100 * kept / MAX(all, 1);
}

static gboolean
has_term(Terms terms, const Term *term)
{
	for (guint i = 0; i < terms.count; i++)
		if (term_equals(&terms.at[i], term))
			return TRUE;
	return FALSE;
}

/* How many different words "terms" has and "other" lacks, and one of them. */
static guint
count_own_words(Terms terms, Terms other, const Term **one)
{
	guint count = 0;

	for (guint i = 0; i < terms.count; i++)
		if (term_is_word(&terms.at[i]) &&
		    !has_term(other, &terms.at[i]) &&
		    !has_term((Terms){ terms.at, i }, &terms.at[i])) {
			*one = &terms.at[i];
			count++;
		}
	return count;
}

static Span
find_idiom(const Passage *passage)
{
	Terms old = passage->old, new = passage->new;
	const Term *lost, *gained;

	if (passage->is_prose || MAX(old.count, new.count) > MAX_IDIOM_TERMS ||
	    count_own_words(old, new, &lost) > MAX_WORDS_LOST_TO_AN_IDIOM ||
	    count_own_words(new, old, &gained) != 1 ||
	    is_constant_or_keyword(gained))
		return span_of("");
	return gained->text;
}

static void
edit_clear(gpointer edit)
{
	g_free(((Edit *)edit)->key);
}

void
comparison_init(Comparison *comparison, const Statements *old,
		guint32 old_index, const Statements *new, guint32 line)
{
	gboolean is_prose = statements_peek(new, new->of_line[line])->is_prose;
	g_autoptr(GArray) before = gather_terms(old, old_index, is_prose);
	g_autoptr(GArray) after =
		gather_terms(new, new->of_line[line], is_prose);
	Passage passage = { { (Term *)before->data, before->len },
			    { (Term *)after->data, after->len },
			    is_prose };
	g_autofree guint *partners = align(&passage);

	*comparison = (Comparison){
		.edits = g_array_new(FALSE, FALSE, sizeof(Edit)),
		.is_prose = is_prose,
		.idiom = find_idiom(&passage),
		.old_line = statements_peek(old, old_index)->start,
	};
	g_array_set_clear_func(comparison->edits, edit_clear);
	if (after->len == 0)
		return;
	add_edits(comparison->edits, &passage, partners, line);
	place_line(comparison, &passage, partners, line);
}

void
comparison_clear(Comparison *comparison)
{
	g_clear_pointer(&comparison->edits, g_array_unref);
}
