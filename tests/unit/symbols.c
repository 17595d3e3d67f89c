/*
 * What an outline says beyond where definitions are, which is in outline.c.
 */
#include "query/symbols/compare.h"
#include "query/symbols/hunk.h"

#define BODY                                                                   \
	"(int a)\n{\n\tif (a > limit)\n\t\tfail(a, \"too many\");\n\treturn a * size + 1;\n}\n"

typedef struct {
	const char *name, *path, *text, *want;
} Case;

/* Each mention of "it": Call, Use, declaration (P) or Definition. */
static const Case roles[] = {
	{ "call", "a.c", "int it(void);\nint it(void) { return it(); }\n",
	  "PDC" },
	{ "not-code", "a.c",
	  "#include <it.h>\n/* it() */ // it()\nchar *s = \"it()\";\n", "" },
	{ "table", "a.c", "struct ops ops = { .insert = it };\n", "U" },
	{ "pointer", "a.c",
	  "void f(void) { int (*it)(void); (*it)(); o->it(); (*o->it)(); }\n",
	  "UCCC" },
	{ "local-prototype", "a.c",
	  "void f(void) {\n\tchar *it(int);\n\tx = y * it(2);\n}\n", "PC" },
	{ "macro", "a.c", "#define A() it(1)\n#if defined(it)\n#endif\n",
	  "CU" },
	{ "for-compiler", "a.c",
	  "#pragma it(1)\nint a __attribute__((it(8)));\n", "UU" },
	{ "next-line", "a.c", "void f(void) { it /* why */\n(1); }\n", "C" },
	{ "perl", "a.pl", "sub it { }\nit 'a';\n$it = \\&it; # it()\n", "DCU" },
	{ "python", "a.py", "def it():\n    '''it()'''\n    it(it)\n", "DCU" },
	{ "shell", "a.sh", "it() { :; }\nit a | it\necho it \"$(it)\"\n",
	  "DCCUC" },
	{ "go-raw-string", "a.go", "var a = `\\` + it() + `it()`\n", "C" },
	{ "rust-raw-string", "a.rs", "f(r\"\\\", it(), \"it()\");\n", "C" },
	{ "sql", "a.sql",
	  "SELECT it(1), 'it()'; -- it()\nINSERT INTO it (a);\n", "CU" },
};

static char *
roles_of(const Case *c)
{
	g_auto(Outline) outline = { 0 };
	GString *got = g_string_new(NULL);

	outline_init(&outline, span_of(c->text),
		     language_of(c->path, span_of("")));
	for (guint i = 0; i < outline.mentions->len; i++) {
		const Mention *mention = outline_mention(&outline, i);

		if (mention_is(&outline, mention, span_of("it")))
			g_string_append_c(got, "CUPD"[mention->role]);
	}
	return g_string_free(got, FALSE);
}

/* Each definition's kind, name, signature and comment. */
static const Case definitions[] = {
	{ "both-arms", "a.c",
	  "#ifdef A\nint it(int a)\n#else\nint it(long a)\n#endif\n{\n}\n",
	  "function it: int it(int a)\nfunction it: int it(long a)\n" },
	{ "uneven-arms", "a.c",
	  "void a(void)\n{\n#if A\n\tif (x) {\n#else\n\tif (y) {\n#endif\n\t}\n}\nvoid b(void) { }\n",
	  "function a: void a(void)\nfunction b: void b(void)\n" },
	{ "attributes", "a.c",
	  "static __printf(1, 2) int __init it(char *s, ...)\n\t__acquires(lock)\n{\n}\n",
	  "function it: static __printf(1, 2) int __init it(char *s, ...) __acquires(lock)\n" },
	{ "syscall", "a.c", "SYSCALL_DEFINE1(close, int, fd)\n{\n}\n",
	  "function sys_close: SYSCALL_DEFINE1(close, int, fd)\n" },
	{ "by-macro", "a.c", "static DEFINE_MUTEX(it);\nEXPORT_SYMBOL(it);\n",
	  "variable it: static DEFINE_MUTEX(it)\n" },
	{ "postgres", "a.c",
	  "PG_MODULE_MAGIC;\n/* Why. */\nPG_FUNCTION_INFO_V1(it);\nDatum\nit(PG_FUNCTION_ARGS)\n{\n}\n",
	  "function it: Datum it(PG_FUNCTION_ARGS) /* Why. */\n" },
	{ "members", "a.c",
	  "struct s {\n\tint a, b : 2; /* bits */\n\tunion { void (*f)(int); };\n};\n",
	  "type s: struct s { ... }\nmember a: int a /* bits */\nmember b: int a, b : 2 /* bits */\nmember f: void (*f)(int)\n" },
	{ "file-comment", "a.c", "/* a.c */\n\nint it(void) { }\n",
	  "function it: int it(void)\n" },
};

static char *
definitions_of(const Case *c)
{
	g_auto(Outline) outline = { 0 };
	GString *got = g_string_new(NULL);

	outline_init(&outline, span_of(c->text),
		     language_of(c->path, span_of("")));
	for (guint i = 0; i < outline.definitions->len; i++) {
		const Definition *next = outline_definition(&outline, i);
		g_autofree char *signature =
			definition_signature(&outline, next);

		g_string_append_printf(
			got, "%s %.*s: %s", definition_kind_names[next->kind],
			(int)next->name.size, next->name.data, signature);
		if (next->comment.size > 0)
			g_string_append_printf(got, " %.*s",
					       (int)next->comment.size,
					       next->comment.data);
		g_string_append_c(got, '\n');
	}
	return g_string_free(got, FALSE);
}

/* The old text, a form feed, and the new text. */
static const Case comparisons[] = {
	{ "reordered", "a.c",
	  "int a" BODY "int b" BODY "\fint b" BODY "int a" BODY, "" },
	{ "rewrapped", "a.c", "int a(int b) { }\n\fint\na(int  b) { }\n",
	  "changed a;" },
	{ "signature", "a.c", "int a(int b) { }\n\fint a(long b) { }\n",
	  "changed a signature;" },
	{ "renamed", "a.c", "int a" BODY "int z;\n\fint z;\nint b" BODY,
	  "renamed b signature;" },
	{ "unlike", "a.c", "int a" BODY "\fvoid b(void) { exit(0); }\n",
	  "removed a;added b;" },
	{ "small-in-place", "a.c", "enum { A, B, C };\n\fenum { A, X, C };\n",
	  "renamed X signature;" },
	{ "small-elsewhere", "a.c", "enum { A, B, C };\n\fenum { A, C, X };\n",
	  "removed B;added X;" },
	{ "one-arm", "a.c",
	  "#if A\nint a(void) { }\n#else\nint a(int b) { }\n#endif\n\fint a(int b) { }\n",
	  "removed a;" },
};

static char *
comparison_of(const Case *c)
{
	const char *feed = strchr(c->text, '\f');
	g_autoptr(DefinitionDiff) diff = definition_diff_new(G_MAXUINT);
	g_auto(Outline) old = { 0 };
	g_auto(Outline) new = { 0 };
	GString *got = g_string_new(NULL);

	outline_init(&old, span_between(c->text, feed), LANGUAGE_C);
	outline_init(&new, span_of(feed + 1), LANGUAGE_C);
	definition_diff_add(diff, c->path, &old, c->path, &new);

	const GArray *changes = definition_diff_finish(diff);
	for (guint i = 0; i < changes->len; i++) {
		const DefinitionChange *change =
			&g_array_index(changes, DefinitionChange, i);

		g_string_append_printf(
			got, "%s %s%s;",
			definition_status_names[definition_status(change)],
			(change->new ? change->new : change->old)->name,
			signature_changed(change) ? " signature" : "");
	}
	return g_string_free(got, FALSE);
}

/* The function of each line of a hunk, or "-". */
static const Case hunks[] = {
	{ "heading", "a.c",
	  "@@ -5,2 +5,2 @@ it(Relation rel, int\n \tfor_each(a, b) {\n-\t\tx;\n+\t\ty;\n",
	  "it it it" },
	{ "next-function", "a.c",
	  "@@ -5,5 +5,6 @@ static int a(void)\n out:\n }\n \n int b(void)\n {\n+\tx;\n",
	  "a a - b b b" },
	{ "renamed", "a.c", "@@ -5,2 +5,2 @@\n-int a(void)\n+int b(void)\n {\n",
	  "a b b" },
	{ "struct", "a.h", "@@ -5 +5,2 @@ struct a {\n \tint b;\n+\tint c;\n",
	  "- -" },
	{ "label", "a.c", "@@ -5 +5,2 @@ out:\n \tx;\n+\ty;\n", "- -" },
	{ "python", "a.py", "@@ -5 +5,2 @@ def it(a):\n     x\n+    y\n",
	  "it it" },
	{ "prose", "a.txt", "@@ -5 +5,2 @@ it(a)\n \tx\n+\ty\n", "- -" },
};

static char *
hunk_functions_of(const Case *c)
{
	g_autofree char *text = g_strdup_printf("--- a/%s\n+++ b/%s\n%s",
						c->path, c->path, c->text);
	g_autoptr(ParsedPatch) patch = patch_parse(span_of(text), NULL);
	GString *got = g_string_new(NULL);

	for (guint i = 0; i < patch->line_count; i++) {
		g_autofree char *name = hunk_function(c->path, patch->hunks, i);

		g_string_append_printf(got, "%s%s", i ? " " : "",
				       name ? name : "-");
	}
	return g_string_free(got, FALSE);
}

typedef struct {
	const Case *c;
	char *(*run)(const Case *c);
} Test;

static void
check_case(gconstpointer data)
{
	const Test *test = data;
	g_autofree char *got = test->run(test->c);

	g_assert_cmpstr(got, ==, test->c->want);
}

static void
add_cases(const char *group, const Case *cases, gsize count,
	  char *(*run)(const Case *c))
{
	for (const Case *c = cases; c < cases + count; c++) {
		g_autofree char *name =
			g_strdup_printf("/%s/%s", group, c->name);
		Test test = { c, run };

		g_test_add_data_func_full(name, g_memdup2(&test, sizeof test),
					  check_case, g_free);
	}
}

/* A keyword of one language is a plain name in another. */
static const Case keywords[] = {
	{ "go", "a.go", "if (a) { w.Done(); c.Do(); done() }",
	  "a w Done c Do done" },
	{ "python", "a.py", "if not (a): local(); p.then()", "a local p then" },
	{ "shell", "a.sh", "until a; do local b; my; done", "a b my" },
	{ "sql", "a.sql", "a IN (done())", "a done" },
};

static char *
mentions_of(const Case *c)
{
	g_auto(Outline) outline = { 0 };
	GString *got = g_string_new(NULL);

	outline_init(&outline, span_of(c->text),
		     language_of(c->path, span_of("")));
	for (guint i = 0; i < outline.mentions->len; i++) {
		Span name =
			mention_name(&outline, outline_mention(&outline, i));

		g_string_append_printf(got, "%s%.*s", i > 0 ? " " : "",
				       (int)name.size, name.data);
	}
	return g_string_free(got, FALSE);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	add_cases("role", roles, G_N_ELEMENTS(roles), roles_of);
	add_cases("definition", definitions, G_N_ELEMENTS(definitions),
		  definitions_of);
	add_cases("compare", comparisons, G_N_ELEMENTS(comparisons),
		  comparison_of);
	add_cases("keyword", keywords, G_N_ELEMENTS(keywords), mentions_of);
	add_cases("hunk", hunks, G_N_ELEMENTS(hunks), hunk_functions_of);
	return g_test_run();
}
