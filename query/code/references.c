/*
 * query/code/references.c - a tree of callers or callees
 *
 * It grows breadth first, so that a cut takes off its farthest parts.
 */
#include "query/code/references.h"

#define MAX_NAMES_PER_LINE 20

typedef struct Node Node;

/* A reference, and the function that the tree goes on to after it. */
typedef struct {
	Reference reference;
	const Node *next;
} Edge;

/* A name whose references are wanted. */
struct Node {
	const char *name;
	const TreeEntry *asking;
	guint depth;
	Language language;  /* that it must be in, unless it is the root */
	gboolean is_member; /* it was called as "thing->name()" in C or C++ */
	GArray *edges;
};

typedef struct {
	SourceSearch *search;
	const ReferenceQuery *query;
	References *result;
	GPtrArray *nodes;  /* in the order in which they are followed */
	GHashTable *known; /* a key for each of them */
	guint edge_count;

	/* Of the node at hand. */
	Node *node;
	Symbols *symbols; /* the root's are the result's */
	GArray *candidates;

	/* For callees: the names of one file's private definitions. */
	const TreeEntry *private_file;
	GHashTable *private_names;
} Walk;

/* A reference, with what is needed to go on from it. */
typedef struct {
	Reference reference;
	Language language;
	gboolean leads_to_private; /* a function of its own file */
	gboolean is_member;
} Candidate;

static void
node_free(gpointer node)
{
	g_array_unref(((Node *)node)->edges);
	g_free(node);
}

/* "home" is its file, if it is private. */
static char *
key_of(const Node *node, const TreeEntry *home)
{
	return g_strconcat(node->is_member ? "." : "", node->name, " ",
			   home ? home->name : "", NULL);
}

/* NULL if it is in the tree already. */
static const Node *
add_node(Walk *walk, Node node, const TreeEntry *home)
{
	if (!g_hash_table_add(walk->known, key_of(&node, home)))
		return NULL;
	node.edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_ptr_array_add(walk->nodes, g_memdup2(&node, sizeof node));
	return walk->nodes->pdata[walk->nodes->len - 1];
}

static const char *
keep_name(const Walk *walk, Span name)
{
	g_autofree char *copy = span_dup(name);

	return g_string_chunk_insert_const(walk->result->names, copy);
}

/* A line is listed once, however often it has the name in one role. */
static gboolean
is_repeat(const GArray *candidates, const Reference *next)
{
	for (guint i = candidates->len;
	     i-- > 0 && candidates->len - i < MAX_NAMES_PER_LINE;) {
		const Reference *earlier =
			&g_array_index(candidates, Candidate, i).reference;

		if (earlier->entry != next->entry ||
		    earlier->line != next->line)
			break;
		if (earlier->name == next->name &&
		    earlier->role == next->role &&
		    earlier->function == next->function)
			return TRUE;
	}
	return FALSE;
}

/* They are gathered once, as a function may call all that its file defines. */
static gboolean
is_private_name(Walk *walk, const TreeEntry *entry, const Outline *outline,
		const char *name)
{
	if (walk->private_file != entry) {
		walk->private_file = entry;
		g_hash_table_remove_all(walk->private_names);
		for (guint i = 0; i < outline->definitions->len; i++) {
			const Definition *next = outline_definition(outline, i);

			if (definition_is_private(next, entry->name))
				g_hash_table_add(walk->private_names,
						 span_dup(next->name));
		}
	}
	return g_hash_table_contains(walk->private_names, name);
}

static void
add_candidate(Walk *walk, const TreeEntry *entry, const Outline *outline,
	      const Mention *mention)
{
	if (!(walk->query->roles & 1u << mention->role))
		return;

	Span name = mention_name(outline, mention);
	Span before = span_head(outline->text, mention->offset);
	const Definition *function = outline_function_at(outline, name.data);
	const Definition *other =
		function ? NULL : outline_definition_at(outline, name.data);
	const char *kept = keep_name(walk, name);
	gboolean leads_to_private =
		walk->node->depth < walk->query->depth &&
		(walk->query->goes_to_callees ?
			 is_private_name(walk, entry, outline, kept) :
			 function &&
				 definition_is_private(function, entry->name));
	Candidate next = { { entry, mention->offset, mention->line,
			     mention->role, walk->node->depth, kept,
			     function ? keep_name(walk, function->name) : NULL,
			     other ? keep_name(walk, other->name) : NULL },
			   outline->language,
			   leads_to_private,
			   outline->language == LANGUAGE_C &&
				   (span_ends(before, "->") ||
				    span_ends(before, ".")) };

	if (!is_repeat(walk->candidates, &next.reference))
		g_array_append_val(walk->candidates, next);
}

static gboolean
is_chosen(const Walk *walk, const TreeEntry *entry)
{
	const PathFilter *filter = walk->search->filter;

	return !filter || filter_matches(filter, entry->name);
}

static gboolean
fits_language(const Node *node, const Source *source)
{
	return node->depth == 1 || source->outline.language == node->language;
}

/* Whether a file has a private definition of the name. "from" is its first. */
static gboolean
has_own(const Symbols *symbols, guint from)
{
	for (guint i = from; symbols->list && i < symbols->list->len; i++)
		if (definition_is_private(symbols_at(symbols, i)->definition,
					  symbols_at(symbols, i)->entry->name))
			return TRUE;
	return FALSE;
}

static void
read_callers(const TreeEntry *entry, Source *source, gpointer data)
{
	Walk *walk = data;
	const Node *node = walk->node;
	const Outline *outline = &source->outline;
	Span name = span_of(name_without_scope(node->name));
	guint first = walk->symbols->list ? walk->symbols->list->len : 0;

	if (!fits_language(node, source))
		return;
	symbols_add_from(walk->symbols, node->name, entry, source);
	if (!is_chosen(walk, entry) || (node->asking && entry != node->asking &&
					has_own(walk->symbols, first)))
		return;
	for (guint i = 0; i < outline->mentions->len; i++)
		if (mention_is(outline, outline_mention(outline, i), name))
			add_candidate(walk, entry, outline,
				      outline_mention(outline, i));
}

static void
read_definitions(const TreeEntry *entry, Source *source, gpointer data)
{
	Walk *walk = data;

	if (fits_language(walk->node, source))
		symbols_add_from(walk->symbols, walk->node->name, entry,
				 source);
}

/* Reads the files that matter: only the asking one, if the name is its own. */
static gboolean
read_files(Walk *walk, SourceFunc func, GError **error)
{
	const Node *node = walk->node;
	SourceSearch everywhere = *walk->search;

	if (node->asking) {
		g_auto(Symbols) own = { 0 };
		g_autoptr(Source) source = source_of_file(
			everywhere.store, source_id(node->asking), error);

		if (!source)
			return FALSE;
		symbols_add_from(&own, node->name, node->asking, source);
		if (has_own(&own, 0)) {
			func(node->asking, source, walk);
			return TRUE;
		}
	}

	everywhere.filter = NULL;
	gboolean read =
		sources_with_name(&everywhere, node->name, func, walk, error);
	walk->search->cut_short = everywhere.cut_short;
	return read;
}

static void
add_callees_of(Walk *walk, const Symbol *symbol)
{
	const Outline *outline = &symbol->source->outline;
	const Definition *definition = symbol->definition;
	gboolean is_root = walk->node->depth == 1;

	/* A variable may be asked for, such as a table of functions. */
	if (!is_chosen(walk, symbol->entry) ||
	    !definition_is_named(definition, walk->node->name) ||
	    definition->kind > (is_root ? DEFINES_VARIABLE : DEFINES_MACRO) ||
	    (walk->node->is_member && definition->scope.size == 0))
		return;
	for (guint i = outline_mention_from(outline,
					    span_end(definition->written)),
		   end = outline_mention_from(outline,
					      span_end(definition->text));
	     i < end; i++)
		add_candidate(walk, symbol->entry, outline,
			      outline_mention(outline, i));
}

/* The function that the tree goes on to after a candidate, if that is new. */
static const Node *
node_after(Walk *walk, const Candidate *candidate, const Candidate *following)
{
	const Reference *reference = &candidate->reference;
	Node next = { .asking = reference->entry,
		      .depth = reference->depth + 1,
		      .language = candidate->language };

	if (next.depth > walk->query->depth ||
	    reference->role == ROLE_DECLARATION)
		return NULL;
	if (walk->query->goes_to_callees) {
		next.name =
			reference->role == ROLE_CALL ? reference->name : NULL;
		next.is_member = candidate->is_member;
	} else if (!following ||
		   following->reference.entry != reference->entry ||
		   following->reference.function != reference->function) {
		/* All that one function has of the name stays together. */
		next.name = reference->function;
	}
	return next.name ?
		       add_node(walk, next,
				candidate->leads_to_private ? reference->entry :
							      NULL) :
		       NULL;
}

static gboolean
follow(Walk *walk, Node *node, Symbols *symbols, GError **error)
{
	GArray *candidates = g_array_set_size(walk->candidates, 0);
	gboolean to_callees = walk->query->goes_to_callees;

	walk->node = node;
	walk->symbols = symbols;
	if (!read_files(walk, to_callees ? read_definitions : read_callers,
			error))
		return FALSE;
	symbols_rank(walk->symbols, node->name, node->asking);
	for (guint i = 0; to_callees && i < walk->symbols->list->len; i++)
		add_callees_of(walk, symbols_at(walk->symbols, i));

	/* Recursion must not bring the root in again, under another key. */
	for (guint i = 0; node->depth == 1 && i < walk->symbols->list->len; i++)
		g_hash_table_add(
			walk->known,
			key_of(node, symbols_at(walk->symbols, i)->entry));

	const Candidate *all = (const Candidate *)candidates->data;
	for (guint i = 0; i < candidates->len; i++) {
		Edge edge = { all[i].reference,
			      node_after(walk, &all[i],
					 i + 1 < candidates->len ? &all[i + 1] :
								   NULL) };

		g_array_append_val(node->edges, edge);
	}
	walk->edge_count += candidates->len;
	return TRUE;
}

static void
list_depth_first(const Node *node, GArray *list)
{
	for (guint i = 0; i < node->edges->len; i++) {
		const Edge *edge = &g_array_index(node->edges, Edge, i);

		g_array_append_val(list, edge->reference);
		if (edge->next)
			list_depth_first(edge->next, list);
	}
}

gboolean
references_find(SourceSearch *search, const ReferenceQuery *query,
		References *references, GError **error)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
	g_autoptr(GHashTable) known =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) candidates =
		g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_autoptr(GHashTable) private_names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(Symbols) others = { 0 };
	Walk walk = { .search = search,
		      .query = query,
		      .result = references,
		      .nodes = nodes,
		      .known = known,
		      .candidates = candidates,
		      .private_names = private_names };

	references->list = g_array_new(FALSE, FALSE, sizeof(Reference));
	references->unfollowed = g_array_new(FALSE, FALSE, sizeof(Unfollowed));
	references->names = g_string_chunk_new(4096);

	const Node *root = add_node(&walk,
				    (Node){ .name = query->name,
					    .asking = query->asking,
					    .depth = 1 },
				    NULL);
	for (guint i = 0; i < nodes->len; i++) {
		Node *node = nodes->pdata[i];

		search->cut_short |= i > 0 && tool_out_of_time(search->call);
		if (i > 0 && (i >= MAX_TREE_FUNCTIONS || search->cut_short ||
			      walk.edge_count >= MAX_TREE_REFERENCES))
			g_array_append_val(
				references->unfollowed,
				((Unfollowed){ node->name, node->asking,
					       node->depth }));
		else if (!follow(&walk, node,
				 i == 0 ? &references->symbols : &others,
				 error))
			return FALSE;
		symbols_clear(&others);
	}
	list_depth_first(root, references->list);
	return TRUE;
}

void
references_clear(References *references)
{
	g_clear_pointer(&references->list, g_array_unref);
	g_clear_pointer(&references->unfollowed, g_array_unref);
	g_clear_pointer(&references->names, g_string_chunk_free);
	symbols_clear(&references->symbols);
}
