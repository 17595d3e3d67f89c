#include "query/symbols/language.h"

#include "query/symbols/words.h"

#define HEADER_ENDINGS "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "tcc"

static const struct {
	Language language;
	const char *const *endings, *const *interpreters;
} languages[] = {
	{ LANGUAGE_C,
	  WORDS("c", HEADER_ENDINGS, "cc", "cpp", "cxx", "c++", "y", "yy", "l",
		"ll", "pgc", "xs", "m", "mm", "cu", "java", "cs"),
	  WORDS(NULL) },
	{ LANGUAGE_PERL, WORDS("pl", "pm", "perl", "t", "cgi"), WORDS("perl") },
	{ LANGUAGE_PYTHON, WORDS("py", "pyi"), WORDS("python") },
	{ LANGUAGE_SHELL, WORDS("sh", "bash", "zsh", "ksh"),
	  WORDS("sh", "bash", "dash", "zsh", "ksh") },
	{ LANGUAGE_SQL, WORDS("sql"), WORDS(NULL) },
	{ LANGUAGE_JAVASCRIPT, WORDS("js", "mjs", "ts", "php"), WORDS("node") },
	{ LANGUAGE_GO, WORDS("go"), WORDS(NULL) },
	{ LANGUAGE_RUST, WORDS("rs"), WORDS(NULL) },
	{ LANGUAGE_TCL, WORDS("tcl", "awk", "rb"),
	  WORDS("tclsh", "wish", "awk", "ruby") },
};

/* A template such as "config.h.in" is in the language of what it becomes. */
static Span
ending_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	Span name = span_of(slash ? slash + 1 : path);

	if (span_ends(name, ".in"))
		name.size -= strlen(".in");

	const char *dot = memrchr(name.data, '.', name.size);
	return span_between(dot ? dot + 1 : span_end(name), span_end(name));
}

/* "python" for "#!/usr/bin/env python3". */
static Span
interpreter_of(Span text)
{
	Span line = span_first_line(span_head(text, 200));

	if (!span_take(&line, "#!"))
		return span_of("");

	Span program = span_take_word(&line);
	if (span_ends(program, "/env"))
		program = span_take_word(&line);

	const char *slash = memrchr(program.data, '/', program.size);
	if (slash)
		program = span_between(slash + 1, span_end(program));
	while (byte_in(span_last(program), "0123456789."))
		program.size--;
	return program;
}

gboolean
language_needs_text(const char *path)
{
	return ending_of(path).size == 0;
}

Language
language_of(const char *path, Span text)
{
	Span ending = ending_of(path);
	Span interpreter = ending.size ? span_of("") : interpreter_of(text);

	for (gsize i = 0; i < G_N_ELEMENTS(languages); i++)
		if (span_is_any_nocase(ending, languages[i].endings) ||
		    span_is_any_nocase(interpreter, languages[i].interpreters))
			return languages[i].language;
	return LANGUAGE_UNKNOWN;
}

gboolean
path_is_header(const char *path)
{
	return span_is_any_nocase(ending_of(path), WORDS(HEADER_ENDINGS));
}
