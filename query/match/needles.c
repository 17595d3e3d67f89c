#include "query/match/needles.h"

#include <math.h>

/* At this cost most lines need the regular expression anyway. */
#define WORST_COST 0.03

/* Beside the cost of running the regular expression, as a share of it. */
#define DECISIVE_COST 0.02
#define COST_PER_NEEDLE 1e-6

/*
 * A set with members of several lengths in UTF-8 has no fixed width. Either a
 * needle ends there, or it takes only the ASCII members and leaves the others
 * to a stand-in needle, which every fragment shares.
 */
typedef struct {
	GPtrArray *needles;
	ByteSet stand_in[2]; /* the others' first two bytes */
	double cost;
} Selection;

static double
byte_frequency(guint byte)
{
	/* Per thousand bytes. */
	static const guint8 letters[26] = { 38, 9,  23, 20, 66, 15, 13, 14, 38,
					    1,	4,  26, 16, 38, 36, 18, 2,  39,
					    39, 52, 19, 6,  5,	5,  7,	2 };

	if (g_ascii_islower(byte))
		return letters[byte - 'a'] / 1e3;
	if (g_ascii_isupper(byte))
		return (letters[byte - 'A'] + 6) / 8e3;
	if (byte == ' ')
		return 0.13;
	if (byte == '\t')
		return 0.04;
	if (byte > LAST_ASCII || byte < ' ')
		return 0.0002;
	if (strchr("_,-*()\".;/", (int)byte))
		return 0.01;
	return g_ascii_isdigit(byte) ? 0.004 : 0.002;
}

double
byteset_frequency(const ByteSet *set)
{
	double sum = 0;

	for (guint word = 0; word < 4; word++)
		for (guint64 bits = set->bits[word]; bits; bits &= bits - 1)
			sum += byte_frequency(word * 64 +
					      __builtin_ctzll(bits));
	return MIN(sum, 1);
}

static void
needle_free(gpointer data)
{
	Needle *needle = data;

	g_array_unref(needle->bytes);
	g_array_unref(needle->checks);
	g_free(needle);
}

static Needle *
needle_new(void)
{
	Needle *needle = g_new0(Needle, 1);

	needle->bytes = g_array_new(FALSE, FALSE, sizeof(ByteSet));
	needle->checks = g_array_new(FALSE, FALSE, sizeof(NeedleCheck));
	return needle;
}

/* Words are not random letters: each further byte tells less than the last. */
static double
needle_frequency(const Needle *needle)
{
	double product = 1;

	for (guint i = 0; i < needle->bytes->len; i++)
		product *= byteset_frequency(
			&g_array_index(needle->bytes, ByteSet, i));
	if (needle->checks->len > 0)
		product /= 4;
	return needle->bytes->len > 1 ? pow(product, 0.8) : product;
}

static ByteSet
ascii_bytes(const CharSet *set)
{
	return (ByteSet){ { set->ascii[0] & ~((guint64)1 << '\n'),
			    set->ascii[1] } };
}

/*
 * Adds the bytes of the members beyond ASCII to "bytes", by position. Returns
 * their common length, or 0 if they have none or are too many to look at.
 */
static guint
add_wide_bytes(const CharSet *set, ByteSet bytes[4])
{
	const guint max_members = 256;
	guint common = 0;
	gboolean mixed = FALSE;

	if (charset_count_wide(set) > max_members) {
		for (guint i = 0; i < 4; i++)
			bytes[i].bits[2] = bytes[i].bits[3] = G_MAXUINT64;
		return 0;
	}
	for (guint i = 0; set->ranges && i < set->ranges->len; i++) {
		CharRange range = g_array_index(set->ranges, CharRange, i);

		for (gunichar c = range.first; c <= range.last; c++) {
			guint8 utf8[6];
			guint length = g_unichar_to_utf8(c, (char *)utf8);

			for (guint at = 0; at < length; at++)
				bytes[at].bits[utf8[at] / 64] |=
					(guint64)1 << utf8[at] % 64;
			mixed |= common && common != length;
			common = length;
		}
	}
	return mixed ? 0 : common;
}

/* Appends a node, or returns FALSE if it has no fixed width. */
static gboolean
needle_append(Needle *needle, const Node *node)
{
	if (node->type == NODE_ASSERT) {
		NeedleCheck check = { needle->bytes->len, node->assertion };

		g_array_append_val(needle->checks, check);
		return TRUE;
	}

	ByteSet bytes[4] = { ascii_bytes(&node->set) };
	guint wide = charset_count_wide(&node->set), width = 1;

	if (wide > 0) {
		if (bytes[0].bits[0] || bytes[0].bits[1])
			return FALSE;
		width = add_wide_bytes(&node->set, bytes);
		if (width == 0)
			return FALSE;
	}
	needle->decisive &= wide <= 1;
	g_array_append_vals(needle->bytes, bytes, width);
	return TRUE;
}

static void
byteset_unite(ByteSet *set, const ByteSet *other)
{
	for (guint i = 0; i < 4; i++)
		set->bits[i] |= other->bits[i];
}

static Selection
selection_new(Needle *needle, double cost)
{
	Selection selection = {
		.needles = g_ptr_array_new_with_free_func(needle_free),
		.cost = cost,
	};

	if (needle)
		g_ptr_array_add(selection.needles, needle);
	if (needle && needle->bytes->len == 0)
		selection.cost = INFINITY;
	return selection;
}

/* Keeps the cheaper in "best", and frees the other. */
static void
keep_cheaper(Selection *best, Selection other)
{
	if (other.cost < best->cost) {
		g_ptr_array_unref(best->needles);
		*best = other;
	} else {
		g_ptr_array_unref(other.needles);
	}
}

static Selection
select_whole(const GPtrArray *nodes, gboolean sufficient)
{
	Needle *needle = needle_new();
	ByteSet others[4] = { 0 };
	guint most_others = 0;

	needle->decisive = sufficient;
	for (guint i = 0; i < nodes->len; i++) {
		const Node *node = g_ptr_array_index(nodes, i);

		if (needle_append(needle, node))
			continue;

		ByteSet ascii = ascii_bytes(&node->set);

		g_array_append_val(needle->bytes, ascii);
		add_wide_bytes(&node->set, others);
		most_others = MAX(most_others, charset_count_wide(&node->set));
	}

	/* One or two are the odd cases of a letter, which no text has. */
	double cost = most_others <= 2 ? 0 : most_others <= 32 ? 1e-4 : 2e-3;

	cost += needle_frequency(needle) *
		(needle->decisive ? DECISIVE_COST : 1);

	Selection selection = selection_new(needle, cost);

	memcpy(selection.stand_in, others, sizeof selection.stand_in);
	return selection;
}

/* A set of no fixed width ends one piece and starts the next. */
static Selection
select_piece(const GPtrArray *nodes)
{
	Selection best = selection_new(NULL, INFINITY);
	Needle *piece = needle_new();

	for (guint i = 0; i < nodes->len; i++) {
		const Node *node = g_ptr_array_index(nodes, i);

		if (needle_append(piece, node))
			continue;

		ByteSet edge = ascii_bytes(&node->set);

		edge.bits[2] = edge.bits[3] = G_MAXUINT64;
		g_array_append_val(piece->bytes, edge);
		keep_cheaper(&best,
			     selection_new(piece, needle_frequency(piece)));
		piece = needle_new();
		g_array_append_val(piece->bytes, edge);
	}
	keep_cheaper(&best, selection_new(piece, needle_frequency(piece)));
	return best;
}

static Selection
select_needles(const Requirement *required, gboolean sufficient)
{
	if (required->type == REQUIRE_FRAGMENT) {
		Selection best = select_whole(required->parts, sufficient);

		if (byteset_frequency(&best.stand_in[0]) > 0)
			keep_cheaper(&best, select_piece(required->parts));
		best.cost += COST_PER_NEEDLE;
		return best;
	}

	gboolean all = required->type == REQUIRE_ALL_OF;
	Selection result = selection_new(NULL, all ? INFINITY : 0);

	for (guint i = 0; i < required->parts->len; i++) {
		Selection part = select_needles(
			g_ptr_array_index(required->parts, i), sufficient);

		if (all) {
			keep_cheaper(&result, part);
			continue;
		}
		result.cost += part.cost;
		byteset_unite(&result.stand_in[0], &part.stand_in[0]);
		byteset_unite(&result.stand_in[1], &part.stand_in[1]);
		g_ptr_array_extend_and_steal(result.needles, part.needles);
		if (result.needles->len >= MAX_NEEDLES) {
			result.cost = INFINITY;
			break;
		}
	}
	return result;
}

GPtrArray *
needles_for_requirement(const Requirement *required, gboolean sufficient,
			double *cost)
{
	Selection best = select_needles(required, sufficient);

	*cost = MIN(best.cost, WORST_COST);
	if (best.cost >= WORST_COST) {
		g_ptr_array_unref(best.needles);
		return NULL;
	}
	if (byteset_frequency(&best.stand_in[0]) > 0) {
		Needle *stand_in = needle_new();

		stand_in->is_stand_in = TRUE;
		g_array_append_vals(stand_in->bytes, best.stand_in, 2);
		g_ptr_array_add(best.needles, stand_in);
	}
	return best.needles;
}
