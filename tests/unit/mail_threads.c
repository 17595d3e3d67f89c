/*
 * The threading rules, each at its edge, and in every order of arrival.
 */
#include "common/text/dates.h"
#include "indexer/mail/threads/graph.h"

/*
 * A message is "NAME DAY SUBJECT [REFERENCE...]". A subject that begins with
 * "re:" is a reply, "v2:" gives a version, and "other:" is on another list.
 */
typedef struct {
	const char *name;
	const char *messages[6];
	const char *want; /* the threads, each oldest first */
} Case;

static const Case cases[] = {
	{ "/threads/chain", { "a 1 x", "b 2 re:x a", "c 3 re:x b" }, "abc" },
	{ "/threads/same-subject", { "a 1 x", "b 2 x" }, "a b" },
	{ "/threads/missing-parent", { "b 2 re:x a", "c 3 re:y a" }, "bc" },
	{ "/threads/loop", { "a 1 re:x b", "b 2 re:x a" }, "ab" },
	{ "/threads/bridge", { "a 1 x", "b 2 y", "c 3 re:y a b" }, "abc" },
	{ "/topic/at-30-days", { "a 1 x", "b 31 y a" }, "a b" },
	{ "/topic/at-29-days", { "a 1 x", "b 30 y a" }, "ab" },
	{ "/topic/reply", { "a 1 x", "b 99 re:y a" }, "ab" },
	{ "/topic/same-key", { "a 1 x", "b 99 x a" }, "ab" },
	{ "/topic/version", { "a 1 x", "b 99 v2:y a" }, "ab" },
	{ "/topic/parent-missing", { "a 1 x", "c 99 y a b" }, "ac" },
	{ "/topic/replies-follow",
	  { "a 1 x", "b 99 y a", "c 100 re:y a b", "d 101 re:x a" },
	  "ad bc" },
	{ "/topic/references-skip-it",
	  { "a 1 x", "b 99 y a", "c 100 re:y a b", "d 101 re:y a c" },
	  "a bcd" },
	{ "/headerless/joins", { "a 1 x", "b 61 re:x" }, "ab" },
	{ "/headerless/too-late", { "a 1 x", "b 62 re:x" }, "a b" },
	{ "/headerless/kept-active",
	  { "a 1 x", "b 50 re:z a", "c 100 re:x" },
	  "abc" },
	{ "/headerless/later-mail-is-no-activity",
	  { "a 1 x", "b 100 re:x", "c 101 re:x a" },
	  "ac b" },
	{ "/headerless/newest-opener",
	  { "a 1 x", "b 2 x", "c 3 re:x" },
	  "a bc" },
	{ "/headerless/each-other", { "a 1 re:x", "b 2 re:x" }, "ab" },
	{ "/headerless/no-opener", { "b 1 re:x a", "c 2 re:x" }, "b c" },
	{ "/headerless/other-list", { "a 1 other:x", "b 2 re:x" }, "a b" },
};

static ThreadNode *
node_new(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	const char *colon = strchr(words[2], ':');
	const char *key = colon ? colon + 1 : words[2];
	ThreadNode *node = g_new(ThreadNode, 1);

	*node = (ThreadNode){
		.message_id = g_strdup(words[0]),
		.references = g_strdupv(words + 3),
		.lists = g_strsplit(
			g_str_has_prefix(words[2], "other:") ? "other" : "dev",
			" ", -1),
		.sent_at =
			g_ascii_strtoll(words[1], NULL, 10) * SECONDS_PER_DAY,
		.subject_key = g_strdup(key),
		.topic_hash = g_str_hash(key),
		.is_reply = g_str_has_prefix(words[2], "re:"),
		.has_version = g_str_has_prefix(words[2], "v2:"),
	};
	return node;
}

static GPtrArray *
nodes_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)thread_node_free);
}

static char *
describe(GPtrArray *nodes)
{
	g_autofree Disjoint *groups = thread_graph_group(nodes);
	GString *text = g_string_new(NULL);

	for (guint32 first = 0; first < nodes->len; first++) {
		if (first > 0 && disjoint_find(groups, first) == first)
			g_string_append_c(text, ' ');
		for (guint32 i = first; i < nodes->len; i++)
			if (disjoint_find(groups, i) == first)
				g_string_append(text,
						((ThreadNode *)nodes->pdata[i])
							->message_id);
	}
	return g_string_free(text, FALSE);
}

static void
check_case(gconstpointer data)
{
	const Case *c = data;

	for (int round = 0; round < 20; round++) {
		g_autoptr(GPtrArray) nodes = nodes_new();

		for (const char *const *message = c->messages; *message;
		     message++)
			g_ptr_array_insert(
				nodes,
				g_test_rand_int_range(0, (int)nodes->len + 1),
				node_new(*message));

		g_autofree char *got = describe(nodes);
		g_assert_cmpstr(got, ==, c->want);
	}
}

static void
check_long_chain(void)
{
	g_autoptr(GPtrArray) nodes = nodes_new();

	g_ptr_array_add(nodes, node_new("root 1 x"));
	g_ptr_array_add(nodes, node_new("0 99 y root"));
	for (int i = 50000; i > 0; i--) {
		g_autofree char *text =
			g_strdup_printf("%d 100 re:y root %d", i, i - 1);

		g_ptr_array_add(nodes, node_new(text));
	}

	g_autofree Disjoint *groups = thread_graph_group(nodes);
	for (guint32 i = 0; i < nodes->len; i++)
		g_assert_cmpuint(disjoint_find(groups, i), ==, MIN(i, 1));
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, &cases[i], check_case);
	g_test_add_func("/topic/chain-of-50000", check_long_chain);
	return g_test_run();
}
