#include "query/match/requirement.h"

#define MAX_FRAGMENTS 48
#define MAX_FRAGMENT_LENGTH 256
#define MAX_UNROLLED 64

/*
 * What is known of a node's matches: how they start, how they end, and what
 * they hold between. A node's Shape is made from those of its children. For
 * "ab.*cd.*ef" it has "ab" in "starts", "cd" in "inside" and "ef" in "ends".
 *
 * "starts" and "ends" are each a ONE_OF of fragments. If "ends" is NULL, then
 * "starts" lists the matches whole, as it does for "ab|cd".
 */
typedef struct {
	Requirement *starts, *ends;
	Requirement *inside; /* ALL_OF */
} Shape;

void
requirement_free(Requirement *required)
{
	if (!required)
		return;
	for (guint i = 0;
	     required->type != REQUIRE_FRAGMENT && i < required->parts->len;
	     i++)
		requirement_free(g_ptr_array_index(required->parts, i));
	g_ptr_array_unref(required->parts);
	g_free(required);
}

static Requirement *
requirement_new(RequirementType type, gpointer part)
{
	Requirement *required = g_new(Requirement, 1);

	required->type = type;
	required->parts = g_ptr_array_new();
	if (part)
		g_ptr_array_add(required->parts, part);
	return required;
}

static Requirement *
part_at(const Requirement *required, guint i)
{
	return g_ptr_array_index(required->parts, i);
}

/* Moves the parts of "other" to "requirement", and frees it. */
static void
requirement_absorb(Requirement *required, Requirement *other)
{
	g_ptr_array_extend_and_steal(required->parts, other->parts);
	g_free(other);
}

static Requirement *
fragments_of(const Node *node)
{
	return requirement_new(REQUIRE_ONE_OF,
			       requirement_new(REQUIRE_FRAGMENT, (Node *)node));
}

/* Each fragment of "left" followed by each of "right", which may be NULL. */
static Requirement *
fragments_product(const Requirement *left, const Requirement *right)
{
	Requirement *product = requirement_new(REQUIRE_ONE_OF, NULL);

	for (guint i = 0; i < left->parts->len; i++) {
		for (guint j = 0; j < (right ? right->parts->len : 1); j++) {
			Requirement *joined =
				requirement_new(REQUIRE_FRAGMENT, NULL);

			g_ptr_array_extend(joined->parts,
					   part_at(left, i)->parts, NULL, NULL);
			if (right)
				g_ptr_array_extend(joined->parts,
						   part_at(right, j)->parts,
						   NULL, NULL);
			g_ptr_array_add(product->parts, joined);
		}
	}
	return product;
}

static Requirement *
fragments_copy(const Requirement *fragments)
{
	return fragments_product(fragments, NULL);
}

static guint
longest_fragment(const Requirement *fragments)
{
	guint longest = 0;

	for (guint i = 0; i < fragments->parts->len; i++)
		longest = MAX(longest, part_at(fragments, i)->parts->len);
	return longest;
}

static gboolean
product_fits(const Requirement *left, const Requirement *right)
{
	return left->parts->len * right->parts->len <= MAX_FRAGMENTS &&
	       longest_fragment(left) + longest_fragment(right) <=
		       MAX_FRAGMENT_LENGTH;
}

/* The shape of one node that stands for itself, or of the empty string. */
static Shape
shape_whole(const Node *node)
{
	return (Shape){ .starts = fragments_of(node),
			.inside = requirement_new(REQUIRE_ALL_OF, NULL) };
}

static Shape
shape_unknown(void)
{
	Shape shape = shape_whole(NULL);

	shape.ends = fragments_of(NULL);
	return shape;
}

static void
shape_clear(Shape *shape)
{
	requirement_free(shape->starts);
	requirement_free(shape->ends);
	requirement_free(shape->inside);
}

/* Allows for anything between a match's start and its end. */
static void
shape_open(Shape *shape)
{
	if (!shape->ends)
		shape->ends = fragments_copy(shape->starts);
}

/* Consumes the shape. */
static Requirement *
shape_to_requirement(Shape shape)
{
	g_ptr_array_add(shape.inside->parts, shape.starts);
	if (shape.ends)
		g_ptr_array_add(shape.inside->parts, shape.ends);
	return shape.inside;
}

/* Makes "left" the shape of both in sequence, and consumes "right". */
static void
shape_append(Shape *left, Shape right)
{
	Requirement **tail = left->ends ? &left->ends : &left->starts;

	requirement_absorb(left->inside, right.inside);
	if (product_fits(*tail, right.starts)) {
		Requirement *joined = fragments_product(*tail, right.starts);

		requirement_free(*tail);
		requirement_free(right.starts);
		*tail = joined;
	} else if (right.ends) {
		g_ptr_array_add(left->inside->parts, right.starts);
	} else {
		right.ends = right.starts;
	}
	if (!right.ends)
		return;
	if (left->ends)
		g_ptr_array_add(left->inside->parts, left->ends);
	left->ends = right.ends;
}

/* The sides of a node that may be cut short without changing the verdict. */
typedef enum {
	FREE_NEITHER = 0,
	FREE_START = 1,
	FREE_END = 2,
} FreeSides;

static Shape shape_of(const Node *node, FreeSides cuttable);

static gboolean
is_optional(const Node *node)
{
	return node->type == NODE_REPEAT && node->min == 0;
}

static Shape
shape_of_sequence(const Node *node, FreeSides cuttable)
{
	Shape shape = shape_whole(NULL);
	guint first = 0, end = node->children->len;

	while (cuttable & FREE_START && first < end &&
	       is_optional(node_child(node, first)))
		first++;
	while (cuttable & FREE_END && first < end &&
	       is_optional(node_child(node, end - 1)))
		end--;
	for (guint i = first; i < end; i++) {
		FreeSides sides = (i == first ? FREE_START : 0) |
				  (i == end - 1 ? FREE_END : 0);

		shape_append(&shape,
			     shape_of(node_child(node, i), cuttable & sides));
	}
	return shape;
}

static void
limit_fragments(Requirement **fragments)
{
	if ((*fragments)->parts->len <= MAX_FRAGMENTS)
		return;
	requirement_free(*fragments);
	*fragments = fragments_of(NULL);
}

static Shape
shape_of_choice(const Node *node, FreeSides cuttable)
{
	Shape shape = { .starts = requirement_new(REQUIRE_ONE_OF, NULL),
			.inside = requirement_new(REQUIRE_ALL_OF, NULL) };
	g_autoptr(Requirement) ends = requirement_new(REQUIRE_ONE_OF, NULL);
	g_autoptr(Requirement) branches = requirement_new(REQUIRE_ONE_OF, NULL);
	gboolean whole = TRUE;

	for (guint i = 0; i < node->children->len; i++) {
		Shape branch = shape_of(node_child(node, i), cuttable);

		whole &= !branch.ends;
		requirement_absorb(shape.starts, fragments_copy(branch.starts));
		requirement_absorb(ends,
				   fragments_copy(branch.ends ? branch.ends :
								branch.starts));
		g_ptr_array_add(branches->parts, shape_to_requirement(branch));
	}
	if (whole && shape.starts->parts->len <= MAX_FRAGMENTS)
		return shape;
	shape.ends = g_steal_pointer(&ends);
	limit_fragments(&shape.starts);
	limit_fragments(&shape.ends);
	g_ptr_array_add(shape.inside->parts, g_steal_pointer(&branches));
	return shape;
}

static Shape
shape_of_optional(const Node *node)
{
	if (node->max != 1)
		return shape_unknown();

	Shape shape = shape_of(node_child(node, 0), FREE_NEITHER);

	if (shape.ends || shape.starts->parts->len == MAX_FRAGMENTS) {
		shape_clear(&shape);
		return shape_unknown();
	}
	requirement_absorb(shape.starts, fragments_of(NULL));
	return shape;
}

static Shape
shape_of_repeat(const Node *node, FreeSides cuttable)
{
	if (node->min == 0)
		return cuttable ? shape_whole(NULL) : shape_of_optional(node);

	Shape shape = shape_of(node_child(node, 0), FREE_NEITHER);

	if (shape.ends)
		return shape;

	g_autoptr(Requirement) once = fragments_copy(shape.starts);
	int copies = 1;

	for (; copies < MIN(node->min, MAX_UNROLLED) &&
	       product_fits(shape.starts, once);
	     copies++) {
		g_autoptr(Requirement) fewer = shape.starts;

		shape.starts = fragments_product(fewer, once);
	}
	if (copies != (cuttable ? node->min : node->max))
		shape_open(&shape);
	return shape;
}

static Shape
shape_of_look(const Node *node)
{
	gboolean positive = strchr(node->opening, '=') != NULL;

	if (!positive)
		return shape_whole(NULL);

	Shape shape = shape_unknown();

	requirement_absorb(shape.inside,
			   shape_to_requirement(shape_of(node_child(node, 0),
							 FREE_NEITHER)));
	return shape;
}

static Shape
shape_of(const Node *node, FreeSides cuttable)
{
	switch (node->type) {
	case NODE_CHAR:
	case NODE_ASSERT:
		return shape_whole(node);
	case NODE_SEQUENCE:
		return shape_of_sequence(node, cuttable);
	case NODE_CHOICE:
		return shape_of_choice(node, cuttable);
	case NODE_REPEAT:
		return shape_of_repeat(node, cuttable);
	case NODE_CAPTURE:
	case NODE_ATOMIC:
		return shape_of(node_child(node, 0), cuttable);
	case NODE_LOOK:
		return shape_of_look(node);
	default:
		return shape_unknown();
	}
}

Requirement *
requirement_for_tree(const SyntaxTree *tree, gboolean *sufficient)
{
	Shape shape = shape_of(tree->root, FREE_START | FREE_END);

	*sufficient = !shape.ends && tree->regular;
	if (!*sufficient)
		return shape_to_requirement(shape);
	requirement_free(shape.inside);
	return shape.starts;
}
