/*
 * query/mail/inbox_query.c - the part of public-inbox's queries that b4 uses
 */
#include "query/mail/inbox_query.h"

#include "common/error.h"
#include "common/mail/raw.h"
#include "common/mail/redact.h"
#include "common/text/dates.h"
#include "query/answer/times.h"
#include "query/mail/mbox.h"

/* Terms and parentheses together. */
#define MAX_FACTORS 64

#define CHANGE_ID "change-id: "

/* An AND tries its operands in this order, each on what the last one left. */
typedef enum {
	NODE_DATE,
	NODE_MESSAGE_ID,
	NODE_CHANGE_ID,
	NODE_SUBJECT,
	NODE_AND,
	NODE_OR,
	NODE_OWN_TEXT,
	NODE_FROM,
} NodeKind;

typedef struct {
	NodeKind kind;
	char *text;
	gint64 since, until;
	GPtrArray *operands;
} Node;

static void
node_free(Node *node)
{
	g_free(node->text);
	g_ptr_array_unref(node->operands);
	g_free(node);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_free)

static Node *
node_new(NodeKind kind, Span text)
{
	Node *node = g_new(Node, 1);

	*node = (Node){ kind, span_dup(text), 0, END_OF_TIME,
			g_ptr_array_new_with_free_func(
				(GDestroyNotify)node_free) };
	return node;
}

typedef struct {
	Span rest;
	int factors;
} Parser;

static Node *parse_or(Parser *parser, GError **error);

static gpointer
fail_at(Span place, GError **error)
{
	g_autofree char *shown =
		g_utf8_make_valid(place.data, (gssize)MIN(place.size, 60));

	return fail_null(
		error, ANNALS_ERROR_USAGE,
		"invalid query, at \"%s\"\n"
		"hint: Join up to %d of the terms s:, f:, nq:, m: and d:YYYYMMDD..YYYYMMDD with AND, OR and parentheses.",
		shown, MAX_FACTORS / 2);
}

static gboolean
take(Parser *parser, const char *token)
{
	parser->rest = span_trim_start(parser->rest);
	return span_take(&parser->rest, token);
}

/* A word, or a phrase in quotes. It is empty if the quote is not closed. */
static Span
take_value(Span *rest)
{
	gboolean is_quoted = span_take(rest, "\"");
	gsize size = 0;

	while (size < rest->size &&
	       !byte_in(rest->data[size], is_quoted ? "\"" : " \t()"))
		size++;

	Span value = span_head(*rest, size);

	*rest = span_from(*rest, size);
	return !is_quoted || span_take(rest, "\"") ? value :
						     span_head(value, 0);
}

/* Leaves *time as it is for an open end. */
static gboolean
parse_day(const char *day, gint64 shift, gint64 *time)
{
	g_autofree char *dashed =
		strlen(day) == strlen("YYYYMMDD") && !strchr(day, '-') ?
			g_strdup_printf("%.4s-%.2s-%.2s", day, day + 4,
					day + 6) :
			g_strdup(day);

	if (!*day)
		return TRUE;
	if (!date_parse(dashed, time, NULL, NULL))
		return FALSE;
	*time += shift;
	return TRUE;
}

/* Both of its days belong to a range. */
static gboolean
parse_days(Node *node)
{
	g_auto(GStrv) days = g_strsplit(node->text, "..", 2);

	return parse_day(days[0], 0, &node->since) &&
	       parse_day(days[1] ? days[1] : days[0], SECONDS_PER_DAY,
			 &node->until);
}

static Node *
parse_term(Parser *parser, GError **error)
{
	static const struct {
		const char *prefix;
		NodeKind kind;
	} terms[] = { { "s:", NODE_SUBJECT },	   { "f:", NODE_FROM },
		      { "nq:", NODE_OWN_TEXT },	   { "m:", NODE_MESSAGE_ID },
		      { "mid:", NODE_MESSAGE_ID }, { "d:", NODE_DATE } };
	Span start = span_trim_start(parser->rest);

	for (gsize i = 0; i < G_N_ELEMENTS(terms); i++) {
		if (!take(parser, terms[i].prefix))
			continue;

		NodeKind kind = terms[i].kind;
		Span value = take_value(&parser->rest);

		/*
		 * That line follows the diff, so it is not among one's own
		 * words.
		 */
		if (kind == NODE_OWN_TEXT && span_take(&value, CHANGE_ID))
			kind = NODE_CHANGE_ID;

		g_autoptr(Node) node = node_new(kind, value);

		if (value.size && (kind != NODE_DATE || parse_days(node)))
			return g_steal_pointer(&node);
		break;
	}
	return fail_at(start, error);
}

static Node *
parse_factor(Parser *parser, GError **error)
{
	Span start = parser->rest;

	if (++parser->factors > MAX_FACTORS)
		return fail_at(start, error);
	if (!take(parser, "("))
		return parse_term(parser, error);

	g_autoptr(Node) node = parse_or(parser, error);

	if (node && !take(parser, ")"))
		return fail_at(start, error);
	return g_steal_pointer(&node);
}

static int
compare_kinds(gconstpointer a, gconstpointer b)
{
	return (int)(*(Node *const *)a)->kind - (int)(*(Node *const *)b)->kind;
}

/* The word AND may be left out. */
static Node *
parse_and(Parser *parser, GError **error)
{
	g_autoptr(Node) node = node_new(NODE_AND, span_of(""));

	do {
		Node *operand = parse_factor(parser, error);

		if (!operand)
			return NULL;
		g_ptr_array_add(node->operands, operand);
	} while (take(parser, "AND ") ||
		 (parser->rest.size && !span_starts(parser->rest, ")") &&
		  !span_starts(parser->rest, "OR ")));
	g_ptr_array_sort(node->operands, compare_kinds);
	return g_steal_pointer(&node);
}

static Node *
parse_or(Parser *parser, GError **error)
{
	g_autoptr(Node) node = node_new(NODE_OR, span_of(""));

	do {
		Node *operand = parse_and(parser, error);

		if (!operand)
			return NULL;
		g_ptr_array_add(node->operands, operand);
	} while (take(parser, "OR "));
	return g_steal_pointer(&node);
}

/* The messages that may still match. */
typedef struct {
	gint64 since, until;
	const Ids *among; /* NULL for all */
} Candidates;

#define SQL_MATCHING(condition)                                                \
	"SELECT id FROM messages WHERE sent_at >= $1 AND sent_at < $2"         \
	" AND ($3 IS NULL OR id = ANY ($3)) AND " condition

static Ids *
select_matching(ToolCall *call, const Node *node, Candidates within,
		GError **error)
{
	static const char *const statements[] = {
		[NODE_DATE] = SQL_MATCHING("$4 IS NOT NULL"),
		[NODE_FROM] = SQL_MATCHING("$4 IS NOT NULL"),
		[NODE_MESSAGE_ID] = SQL_MATCHING("message_id = $4"),
		[NODE_CHANGE_ID] = SQL_MATCHING("change_id = $4"),
		[NODE_SUBJECT] = SQL_MATCHING(
			"strpos(lower(replace(subject, '\"', '')), lower($4)) > 0"),
		[NODE_OWN_TEXT] = SQL_MATCHING(
			"strpos(lower(body_clean), lower($4)) > 0"),
	};
	g_autoptr(Ids) none = ids_new(), found = ids_new();
	g_autofree char *text = g_strdup(node->text);

	if (node->kind == NODE_SUBJECT || node->kind == NODE_OWN_TEXT)
		text = redact_string((const char *[]){ NULL }, text);
	return ids_query(found, call->db, statements[node->kind],
			 DB_PARAMS(db_time(within.since), db_time(within.until),
				   db_optional(within.among != NULL,
					       ids_param(within.among ?
								 within.among :
								 none)),
				   db_text(text)),
			 error) ?
		       g_steal_pointer(&found) :
		       NULL;
}

/* b4 asks for the address in the header, which may be the list's own. */
static gboolean
is_from(const RawMail *mail, const char *wanted)
{
	g_autofree char *field =
		raw_unfold(raw_field(raw_mail_span(mail), "From"));

	return strcasestr(field, wanted) ||
	       (mail->address && strcasestr(mail->address, wanted));
}

static Ids *
keep_from(ToolCall *call, Ids *messages, const char *wanted, GError **error)
{
	g_autoptr(GPtrArray) mail = mbox_load(call, messages, error);
	Ids *kept = mail ? ids_new() : NULL;

	for (guint i = 0; mail && i < mail->len; i++)
		if (is_from(mail->pdata[i], wanted))
			ids_add(kept, ids_data(messages)[i]);
	return kept;
}

static Ids *evaluate(ToolCall *call, const Node *node, Candidates within,
		     GError **error);

/* A range of dates narrows the others, and needs no list of its own. */
static Ids *
evaluate_and(ToolCall *call, const GPtrArray *operands, Candidates within,
	     GError **error)
{
	Ids *found = NULL;

	for (guint i = 0; i < operands->len; i++) {
		const Node *operand = operands->pdata[i];

		within.since = MAX(within.since, operand->since);
		within.until = MIN(within.until, operand->until);
		if (operand->kind == NODE_DATE && i + 1 < operands->len)
			continue;

		g_autoptr(Ids) before = found;

		if (before)
			within.among = before;
		found = evaluate(call, operand, within, error);
		if (!found || found->len == 0)
			break;
	}
	return found;
}

static Ids *
evaluate_or(ToolCall *call, const GPtrArray *operands, Candidates within,
	    GError **error)
{
	g_autoptr(Ids) all = ids_new();

	for (guint i = 0; i < operands->len; i++) {
		g_autoptr(Ids) found =
			evaluate(call, operands->pdata[i], within, error);

		if (!found)
			return NULL;
		g_array_append_vals(all, found->data, found->len);
	}
	ids_sort(all);
	return g_steal_pointer(&all);
}

static Ids *
evaluate(ToolCall *call, const Node *node, Candidates within, GError **error)
{
	if (!tool_check_time(call, error))
		return NULL;
	if (node->kind == NODE_AND)
		return evaluate_and(call, node->operands, within, error);
	if (node->kind == NODE_OR)
		return evaluate_or(call, node->operands, within, error);

	g_autoptr(Ids) found = select_matching(call, node, within, error);

	return found && node->kind == NODE_FROM ?
		       keep_from(call, found, node->text, error) :
		       g_steal_pointer(&found);
}

Ids *
inbox_query_run(ToolCall *call, const char *query, GError **error)
{
	Parser parser = { .rest = span_of(query) };
	g_autoptr(Node) node = parse_or(&parser, error);

	if (node && parser.rest.size)
		return fail_at(parser.rest, error);
	return node ? evaluate(call, node, (Candidates){ 0, END_OF_TIME, NULL },
			       error) :
		      NULL;
}
