#include "query/symbols/outline.h"

/* The lines of the definition of "it" count from 1; 0 if there is none. */
static const struct {
	const char *name, *text;
	guint32 first, last;
} cases[] = {
	{ "/c/postgres",
	  "/* it */\nstatic int\nit(int a,\n   int b)\n{\n\tif (a)\n\t{\n\t}\n}\n\n",
	  2, 9 },
	{ "/c/git", "int x;\nstatic char *it(void)\n{\n\treturn 0;\n}\n", 2,
	  5 },
	{ "/c/old-style", "int\nit(a)\n\tint a;\n{\n}\n", 1, 5 },
	{ "/c/crlf", "int\r\nit(void)\r\n{\r\n}\r\n", 1, 4 },
	{ "/c/extern", "extern int it(void) {\n\treturn 0;\n}\n", 1, 3 },
	{ "/c/one-line-body",
	  "int it(void)\n{ return 0; }\nint other(void)\n{\n}\n", 1, 2 },
	{ "/c/after-prototype", "int it(void);\n\nint it(void)\n{\n}\n", 3, 5 },
	{ "/c/function-before-macro", "#define it() 0\n\nint it(void) { }\n", 3,
	  3 },
	{ "/c/macro", "#  define it(a) \\\n\t(a)\nint x;\n", 1, 2 },
	{ "/c/macro-in-body",
	  "int it(void)\n{\n#define A do { \\\n} while (0)\n}\n", 1, 5 },
	{ "/c/typedef-convention", "typedef BOOL (WINAPI * it) (HANDLE);\n", 1,
	  1 },
	{ "/c/struct", "struct it {\n\tint a;\n};\n", 1, 3 },
	{ "/c/typedef", "typedef struct\n{\n\tint a;\n} it;\n", 1, 4 },
	{ "/c/typedef-pointer", "typedef int (*it) (int a,\n\tint b);\n", 1,
	  2 },
	{ "/c/typedef-function", "typedef int it(struct x *a);\n", 1, 1 },
	{ "/c/typedef-parenthesized", "typedef void(it)(int a);\n", 1, 1 },
	{ "/c/catalog", "CATALOG(pg_x,1,X)\n{\n\tOid oid;\n} it;\n", 1, 4 },
	{ "/c/table", "static struct {\n\tint a;\n} it[] = {\n\t{ 1 },\n};\n",
	  1, 5 },
	{ "/c/variable", "static const char *it[] = {\n\t\"a\",\n};\n", 1, 3 },
	{ "/c/struct-variable", "struct thing it;\n", 1, 1 },
	{ "/c/enumerator",
	  "typedef enum\n{\n\tother, /* ; */\n\tit = 2\n} E;\n", 4, 4 },
	{ "/c/no-initializer", "enum e all[] = {\n\tit,\n};\n", 0, 0 },
	{ "/c/no-prototype", "extern int it(void);\nextern int it;\n", 0, 0 },
	{ "/c/no-forward", "struct it;\n", 0, 0 },
	{ "/c/no-call", "void f(void)\n{\n\tit(1);\n\tint it = 2;\n}\n", 0, 0 },
	{ "/c/no-longer-name", "int item(void)\n{\n}\n", 0, 0 },
	{ "/perl/sub", "sub it\n{\n\tif (1) {\n\t}\n}\n1;\n", 1, 5 },
	{ "/perl/no-use", "use it;\nuse constant it => 1;\npackage it;\n", 0,
	  0 },
	{ "/py/def", "def it(a,\n       b\n):\n    x\n\n    y\n\nz\n", 1, 6 },
	{ "/py/braces", "def it(a={}):\n    x\n    y\n", 1, 3 },
	{ "/py/method",
	  "class A:\n    async def it(self):\n        x\n    def b(self):\n", 2,
	  3 },
	{ "/py/class", "class it(A):\n    x\ny\n", 1, 2 },
	{ "/py/braces-in-long-heading",
	  "def it(a={},\n       b=1):\n    x\ny\n", 1, 3 },
	{ "/py/braces-in-comment", "def it():  # {a}\n    x\n", 1, 2 },
	{ "/py/string-at-margin",
	  "def it():\n    x(\"\"\"\na\n\"\"\")\n    y\nz\n", 1, 5 },
	{ "/py/comment-at-margin", "def it():\n    x\n# a\n    y\n# b\nz\n", 1,
	  4 },
	{ "/py/type-parameters", "def it[T](a: T):\n    x\n", 1, 2 },
	{ "/py/no-longer-name", "def it\xc3\xa9():\n    x\n", 0, 0 },
	{ "/go/struct", "type it struct {\n\ta int\n}\n", 1, 3 },
	{ "/go/plain-type", "type it int\nfunc a() {\n}\n", 1, 1 },
	{ "/go/long-heading",
	  "func (p *P) it(\n\ta interface{},\n) error {\n\tx()\n}\n", 1, 5 },
	{ "/go/slashes-in-string",
	  "func it() string { return \"a://b\" }\nfunc a() {\n}\n", 1, 1 },
	{ "/rs/visibility", "pub(crate) const fn it() {\n}\n", 1, 2 },
	{ "/rs/extern", "pub extern \"C\" fn it() {\n}\n", 1, 2 },
	{ "/rs/where",
	  "fn it<T>(\n    a: T,\n)\nwhere\n    T: Copy,\n{\n    x();\n}\n", 1,
	  8 },
	{ "/rs/generic-struct", "struct it<T> {\n    a: T,\n}\n", 1, 3 },
	{ "/rs/tuple-struct", "struct it(u8);\nfn a() {\n}\n", 1, 1 },
	{ "/rs/trait", "pub trait it {\n    fn a();\n}\n", 1, 3 },
	{ "/rs/no-declaration",
	  "trait A {\n    fn it();\n    fn b() {\n    }\n}\n", 0, 0 },
	{ "/perl/defined-or", "sub it { $a // 1 }\nsub b {\n}\n", 1, 1 },
	{ "/sh/glob", "it() { rm a/*; }\nb() {\n}\n", 1, 1 },
	{ "/sql/slashes-in-string",
	  "CREATE TABLE it (a text DEFAULT 'a://b');\nb;\n", 1, 1 },
	{ "/sh/function", "it () {\n\techo ${a}\n}\n", 1, 3 },
	{ "/sh/nested", "a () {\n\tit() {\n\t\tb\n\t}\n}\n", 2, 4 },
	{ "/sh/no-argument", "test_atom head it=1\n", 0, 0 },
	{ "/sql/function",
	  "CREATE OR REPLACE FUNCTION s.it() AS $$\n  a;\n$$;\nb;\n", 1, 3 },
	{ "/sql/tagged-quote",
	  "create function it() as $f$\n $$;\n '{';\n$f$;\nb;\n", 1, 4 },
	{ "/sql/next-line",
	  "CREATE FUNCTION\n  it(a int)\nAS 'x'; -- why\nb;\n", 1, 3 },
	{ "/sql/if-not-exists",
	  "CREATE TEMP TABLE IF NOT EXISTS it (\n a int\n);\n", 1, 3 },
};

/* A case's name begins with its language. */
static Language
language_of_case(const char *name)
{
	g_autofree char *path = g_strdup_printf(
		"a.%.*s", (int)strcspn(name + 1, "/"), name + 1);

	return language_of(path, span_of(""));
}

static void
check_case(gconstpointer index)
{
	const char *text = cases[GPOINTER_TO_SIZE(index)].text;
	g_auto(Outline) outline = { 0 };

	outline_init(&outline, span_of(text),
		     language_of_case(cases[GPOINTER_TO_SIZE(index)].name));

	const Definition *found = outline_find(&outline, "it");
	g_assert_cmpuint(found ? found->start + 1 : 0, ==,
			 cases[GPOINTER_TO_SIZE(index)].first);
	g_assert_cmpuint(found ? found->end : 0, ==,
			 cases[GPOINTER_TO_SIZE(index)].last);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, GSIZE_TO_POINTER(i),
				     check_case);
	return g_test_run();
}
