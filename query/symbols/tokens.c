#include "query/symbols/tokens.h"

#define MAX_SUBSTITUTIONS 16

/* Bounds the search for a delimiter, which keeps the work linear. */
#define MAX_DELIMITER_BYTES 64

typedef struct {
	Span text;
	Language language;
	GArray *tokens;

	const char *at;
	const char *end; /* of the text, or of the SQL function's body */
	guint32 line;
	bool starts_line, is_indented, in_directive;

	Span here_word;	 /* ends the here-document that the next line begins */
	Span body_quote; /* the "$tag$" that is at "end" */

	/* For each "$( within a shell's string, its open parentheses. */
	guint parentheses[MAX_SUBSTITUTIONS];
	guint substitutions;
} Lexer;

static inline Span
rest_of(const Lexer *lexer)
{
	return span_between(lexer->at, lexer->end);
}

/* The text of a token before this one, counting back from 1; or nothing. */
static Span
earlier(const Lexer *lexer, guint back)
{
	const GArray *tokens = lexer->tokens;

	return back > tokens->len ?
		       span_of("") :
		       token_text(lexer->text,
				  &g_array_index(tokens, Token,
						 tokens->len - back));
}

static char
byte_before(const Lexer *lexer)
{
	if (lexer->at == lexer->text.data)
		return '\n';
	return lexer->at[-1];
}

static void
emit(Lexer *lexer, TokenKind kind, gsize size)
{
	Token token = { .offset = (guint32)(lexer->at - lexer->text.data),
			.size = (guint32)size,
			.line = lexer->line,
			.kind = kind,
			.starts_line = lexer->starts_line,
			.is_indented = lexer->is_indented };
	const char *end = lexer->at + size;

	if (kind == TOKEN_PUNCTUATION && size == 1)
		token.mark = *lexer->at;
	if (token.mark == '#' && token.starts_line && !lexer->in_directive &&
	    lexer->language <= LANGUAGE_C)
		token.starts_directive = lexer->in_directive = true;
	token.in_directive = lexer->in_directive;
	g_array_append_val(lexer->tokens, token);

	if (kind == TOKEN_STRING || kind == TOKEN_COMMENT)
		for (const char *at = lexer->at;
		     (at = memchr(at, '\n', end - at)); at++)
			lexer->line++;
	lexer->at = end;
	lexer->starts_line = false;
}

/* Emits a token unless its size is 0, and returns whether it did. */
static gboolean
take(Lexer *lexer, TokenKind kind, gsize size)
{
	if (size > 0)
		emit(lexer, kind, size);
	return size > 0;
}

/* The sizes of comments and strings. One that never ends takes all there is. */

static gsize
line_size(Span text)
{
	return span_first_line(text).size;
}

static gsize
size_through(Span text, gsize from, Span closer)
{
	Span rest = span_from(text, from);
	const char *found =
		memmem(rest.data, rest.size, closer.data, closer.size);

	return found ? (gsize)(found - text.data) + closer.size : text.size;
}

/* A line, with those that backslashes join to it. */
static gsize
continued_line_size(Span text)
{
	Span rest = text, line = span_take_line(&rest);

	while (span_last(line) == '\\' && rest.size > 0)
		line = span_take_line(&rest);
	return span_end(line) - text.data;
}

/* Through "closer", unless a backslash comes before it. */
static gsize
escaped_size(Span text, gsize from, const char *closer, gboolean spans_lines)
{
	for (gsize at = from; at < text.size; at++) {
		char byte = text.data[at];

		if (byte == '\\')
			at += span_starts(span_from(text, at + 1), "\r\n") ? 2 :
									     1;
		else if (byte == '\n' && !spans_lines)
			return at;
		else if (byte == *closer &&
			 span_starts(span_from(text, at), closer))
			return at + strlen(closer);
	}
	return text.size;
}

/* The byte before "from" opens it. */
static gsize
quoted_size(Span text, gsize from, gboolean spans_lines)
{
	return escaped_size(text, from, (char[]){ text.data[from - 1], '\0' },
			    spans_lines);
}

/* 0 for an apostrophe in prose, and for a lifetime in Rust. */
static gsize
character_size(Span text, gsize from, gsize most)
{
	gsize size = quoted_size(span_head(text, from + most), from, FALSE);

	return size > from && text.data[size - 1] == '\'' ? size : 0;
}

/* Through the line that is just "word", or that starts with it. */
static gsize
size_through_line(Span text, Span word, gboolean is_prefix)
{
	for (Span rest = text; rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (span_compare(is_prefix ? span_head(line, word.size) :
					     span_trim(line),
				 word) == 0)
			return span_end(line) - text.data;
	}
	return text.size;
}

static gboolean
take_block_comment(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	if (!span_starts(rest, "/*"))
		return FALSE;
	if (lexer->language != LANGUAGE_UNKNOWN)
		return take(lexer, TOKEN_COMMENT,
			    size_through(rest, 2, span_of("*/")));

	/* In prose it is as likely a glob, which nothing closes. */
	gsize size = 2;
	while (size < rest.size && rest.data[size] != '\n' &&
	       !(size > 3 && span_ends(span_head(rest, size), "*/")))
		size++;
	return take(lexer, TOKEN_COMMENT, size);
}

static gboolean
take_slash_comment(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	return span_starts(rest, "//") ?
		       take(lexer, TOKEN_COMMENT,
			    lexer->language == LANGUAGE_C ?
				    continued_line_size(rest) :
				    line_size(rest)) :
		       take_block_comment(lexer);
}

/* How many of these letters stand before a quote, as in u8"text"; or 0. */
static gsize
prefix_size(Span text, const char *letters)
{
	gsize size = 0;

	while (size < 3 && byte_in(span_at(text, size), letters))
		size++;
	return byte_in(span_at(text, size), "\"'") ? size : 0;
}

/* C++'s R"tag(text)tag". */
static gsize
raw_string_size(Span text, gsize from)
{
	const char *open = span_find(
		span_head(span_from(text, from), MAX_DELIMITER_BYTES), "(");
	if (!open)
		return quoted_size(text, from, FALSE);

	g_autofree char *closer = g_strdup_printf(
		")%.*s\"", (int)(open - text.data - from), text.data + from);
	return size_through(text, from, span_of(closer));
}

/* Whether the last two tokens are "#" and this word. */
static gboolean
follows_directive(const Lexer *lexer, const char *word)
{
	return lexer->in_directive && span_is(earlier(lexer, 1), word) &&
	       g_array_index(lexer->tokens, Token, lexer->tokens->len - 2)
		       .starts_directive;
}

static gboolean
take_c(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	gsize prefix = 0;

	if (lexer->in_directive &&
	    (follows_directive(lexer, "error") ||
	     follows_directive(lexer, "warning")) &&
	    *rest.data != '/')
		return take(lexer, TOKEN_STRING, continued_line_size(rest));

	switch (*rest.data) {
	case '/':
		return take_slash_comment(lexer);
	case '<':
		return follows_directive(lexer, "include") &&
		       take(lexer, TOKEN_STRING,
			    escaped_size(rest, 1, ">", FALSE));
	case 'L':
	case 'R':
	case 'U':
	case 'u':
		prefix = prefix_size(rest, "LRUu8");
		break;
	default:
		break;
	}

	if (rest.data[prefix] == '\'')
		return take(lexer, TOKEN_STRING,
			    character_size(rest, prefix + 1, 12));
	if (rest.data[prefix] != '"')
		return FALSE;
	return take(lexer, TOKEN_STRING,
		    prefix > 0 && rest.data[prefix - 1] == 'R' ?
			    raw_string_size(rest, prefix + 1) :
			    quoted_size(rest, prefix + 1, FALSE));
}

/* Whether a value comes next, so that a slash opens a pattern. */
static gboolean
expects_operand(const Lexer *lexer)
{
	static const char *const words[] = { "if",  "unless", "while", "and",
					     "or",  "not",    "split", "grep",
					     "map", "return", "when",  "until",
					     NULL };
	Span last = earlier(lexer, 1);

	return last.size == 0 || byte_in(span_last(last), "(,=~!&|?:;{\n") ||
	       span_is_any_nocase(last, words);
}

static gboolean
take_javascript(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	char byte = *rest.data;

	return take_slash_comment(lexer) ||
	       ((byte_in(byte, "\"'`") ||
		 (byte == '/' && expects_operand(lexer))) &&
		take(lexer, TOKEN_STRING, quoted_size(rest, 1, byte == '`')));
}

/* A backslash escapes nothing in a raw string. */
static gboolean
take_go(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	if (*rest.data == '`')
		return take(lexer, TOKEN_STRING,
			    size_through(rest, 1, span_of("`")));
	return byte_in(*rest.data, "\"'") ?
		       take(lexer, TOKEN_STRING, quoted_size(rest, 1, FALSE)) :
		       take_slash_comment(lexer);
}

static gboolean
take_rust(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	if (span_starts(rest, "r#\""))
		return take(lexer, TOKEN_STRING,
			    size_through(rest, 3, span_of("\"#")));
	if (span_starts(rest, "r\""))
		return take(lexer, TOKEN_STRING,
			    size_through(rest, 2, span_of("\"")));
	if (*rest.data == '\'')
		return take(lexer, TOKEN_STRING,
			    character_size(rest, 1,
					   span_at(rest, 1) == '\\' ? 12 : 2));
	return *rest.data == '"' ?
		       take(lexer, TOKEN_STRING, quoted_size(rest, 1, TRUE)) :
		       take_slash_comment(lexer);
}

static gboolean
take_python(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	gsize prefix = prefix_size(rest, "rbfuRBFU");
	char quote = rest.data[prefix];
	const char triple[] = { quote, quote, quote, '\0' };

	if (quote == '#')
		return take(lexer, TOKEN_COMMENT, line_size(rest));
	if (!byte_in(quote, "\"'"))
		return FALSE;
	return take(lexer, TOKEN_STRING,
		    span_starts(span_from(rest, prefix), triple) ?
			    escaped_size(rest, prefix + 3, triple, TRUE) :
			    quoted_size(rest, prefix + 1, FALSE));
}

/* Unlike in "$#" and "${name#prefix}". */
static gboolean
take_hash_comment(Lexer *lexer)
{
	return *lexer->at == '#' && byte_in(byte_before(lexer), " \t\n;") &&
	       take(lexer, TOKEN_COMMENT, line_size(rest_of(lexer)));
}

static gboolean
take_tcl(Lexer *lexer)
{
	return *lexer->at == '"' ? take(lexer, TOKEN_STRING,
					quoted_size(rest_of(lexer), 1, FALSE)) :
				   take_hash_comment(lexer);
}

/* Takes <<WORD, <<-'WORD' and the like, and remembers the word. */
static gboolean
take_here_word(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	if (byte_before(lexer) == '<' || !span_take(&rest, "<<"))
		return FALSE;
	rest = span_from(rest, byte_in(span_at(rest, 0), "-~"));

	gboolean is_spaced = span_take(&rest, " ");
	gboolean is_quoted = byte_in(span_at(rest, 0), "\"'");
	rest = span_from(rest, is_quoted || span_starts(rest, "\\"));

	/* Otherwise it shifts a number. */
	Span word = span_head(rest, identifier_size(rest));
	if (word.size == 0 || g_ascii_isdigit(*word.data) ||
	    (is_spaced && !is_quoted &&
	     (lexer->language == LANGUAGE_PERL || g_ascii_islower(*word.data))))
		return FALSE;

	rest = span_from(rest, word.size);
	if (is_quoted && !byte_in(span_at(rest, 0), "\"'"))
		return FALSE;
	lexer->here_word = word;
	return take(lexer, TOKEN_STRING, rest.data + is_quoted - lexer->at);
}

/* "$name", or one of the special variables such as $# and $". */
static gboolean
take_variable(Lexer *lexer, const char *specials)
{
	Span name = span_from(rest_of(lexer), 1);
	gsize size = identifier_size(name);

	if (size == 0 && *lexer->at == '$' &&
	    byte_in(span_at(name, 0), specials))
		size = 1;
	return size > 0 && take(lexer, TOKEN_NAME, size + 1);
}

/* The commands of a "$(" within a string are code. The string goes on later. */
static gboolean
take_shell_string(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	gsize size = 1;

	for (; size < rest.size && rest.data[size] != '"'; size++)
		if (rest.data[size] == '\\') {
			size++;
		} else if (span_starts(span_from(rest, size), "$(") &&
			   lexer->substitutions < MAX_SUBSTITUTIONS) {
			lexer->parentheses[lexer->substitutions++] = 0;
			size--;
			break;
		}
	return take(lexer, TOKEN_STRING, MIN(size + 1, rest.size));
}

static gboolean
take_shell(Lexer *lexer)
{
	guint *open = lexer->substitutions > 0 ?
			      &lexer->parentheses[lexer->substitutions - 1] :
			      NULL;

	switch (*lexer->at) {
	case '\'':
		return take(lexer, TOKEN_STRING,
			    size_through(rest_of(lexer), 1, span_of("'")));
	case '"':
		return take_shell_string(lexer);
	case '(':
		if (open)
			++*open;
		return FALSE;
	case ')':
		if (!open || --*open > 0)
			return FALSE;
		lexer->substitutions--;
		return take_shell_string(lexer);
	case '$':
		return take_variable(lexer, "#?$!@*");
	default:
		return take_hash_comment(lexer) || take_here_word(lexer);
	}
}

/* Through the partner of the delimiter that is before "from". Brackets nest. */
static gsize
delimited_size(Span text, gsize from)
{
	static const char opening[] = "([{<", closing[] = ")]}>";
	char open = text.data[from - 1];
	guint depth = 1;

	if (!byte_in(open, opening))
		return quoted_size(text, from, TRUE);

	char close = closing[strchr(opening, open) - opening];
	for (gsize at = from; at < text.size; at++) {
		if (text.data[at] == '\\')
			at++;
		else if (text.data[at] == open)
			depth++;
		else if (text.data[at] == close && --depth == 0)
			return at + 1;
	}
	return text.size;
}

/* Perl's q{text}, m/pattern/, s/pattern/text/ and their kin. */
static gboolean
take_quote_operator(Lexer *lexer)
{
	static const char *const words[] = { "q", "qq", "qw", "qr", "qx",
					     "m", "s",	"tr", "y",  NULL };
	Span rest = rest_of(lexer),
	     word = span_head(rest, identifier_size(rest));
	gsize from = word.size + (span_at(rest, word.size) == ' ') + 1;
	char open = span_at(rest, from - 1);

	if (!span_is_any_nocase(word, words) || !g_ascii_islower(*word.data) ||
	    !byte_in(open,
		     from == word.size + 1 ? "/([{<!|#'\"@%~:,^" : "/([{") ||
	    byte_in(byte_before(lexer), "-&:") ||
	    span_is(earlier(lexer, 1), "->") ||
	    span_is(earlier(lexer, 1), "sub"))
		return FALSE;

	gsize size = delimited_size(rest, from);
	if (byte_in(*word.data, "sty") && size < rest.size) {
		Span next = span_trim_start(span_from(rest, size));

		if (!byte_in(open, "([{<"))
			size = delimited_size(rest, size);
		else if (next.size > 0)
			size = delimited_size(rest, next.data + 1 - rest.data);
	}
	return take(lexer, TOKEN_STRING,
		    size + identifier_size(span_from(rest, size)));
}

static gboolean
take_perl(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	char byte = *rest.data;

	if (byte_before(lexer) == '\n' && byte == '=' &&
	    g_ascii_isalpha(span_at(rest, 1)))
		return take(lexer, TOKEN_COMMENT,
			    size_through_line(rest, span_of("=cut"), TRUE));
	if (byte_before(lexer) == '\n' &&
	    (span_starts(rest, "__END__") || span_starts(rest, "__DATA__")))
		return take(lexer, TOKEN_COMMENT, rest.size);
	if (byte == '#')
		return take(lexer, TOKEN_COMMENT, line_size(rest));
	if (byte_in(byte, "$@%"))
		return take_variable(lexer, "#\"'`/");
	if (byte_in(byte, "\"'`"))
		return take(lexer, TOKEN_STRING, quoted_size(rest, 1, TRUE));
	if (byte == '/' && byte_before(lexer) != '/' &&
	    expects_operand(lexer)) {
		gsize size = quoted_size(rest, 1, TRUE);

		return take(lexer, TOKEN_STRING,
			    size + identifier_size(span_from(rest, size)));
	}
	return take_here_word(lexer) || take_quote_operator(lexer);
}

/*
 * What "$tag$" quotes is code if it is the body of a function, else a string.
 */
static gboolean
take_dollar_quote(Lexer *lexer)
{
	Span rest = rest_of(lexer);
	Span quote = span_head(rest, identifier_size(span_from(rest, 1)) + 2);

	if (quote.size < 2 || span_last(quote) != '$')
		return FALSE;

	gsize size = size_through(rest, quote.size, quote);
	if (lexer->body_quote.size > 0 || size < 2 * quote.size ||
	    !(span_is_nocase(earlier(lexer, 1), "as") ||
	      span_is_nocase(earlier(lexer, 1), "do")))
		return take(lexer, TOKEN_STRING, size);

	if (span_compare(
		    span_head(span_from(rest, size - quote.size), quote.size),
		    quote) == 0) {
		lexer->body_quote = quote;
		lexer->end = rest.data + size - quote.size;
		return take(lexer, TOKEN_PUNCTUATION, quote.size);
	}
	return take(lexer, TOKEN_STRING, size);
}

static gboolean
take_sql(Lexer *lexer)
{
	Span rest = rest_of(lexer);

	if (span_starts(rest, "--"))
		return take(lexer, TOKEN_COMMENT, line_size(rest));
	if (span_starts_nocase(rest, "e'"))
		return take(lexer, TOKEN_STRING, quoted_size(rest, 2, TRUE));
	if (*rest.data == '\'')
		return take(lexer, TOKEN_STRING,
			    size_through(rest, 1, span_of("'")));
	if (*rest.data == '"')
		return take(lexer, TOKEN_STRING, quoted_size(rest, 1, FALSE));
	return *rest.data == '$' ? take_dollar_quote(lexer) :
				   take_block_comment(lexer);
}

/* Takes a comment, a string, or whatever else the language has of its own. */
static inline gboolean
take_particular(Lexer *lexer)
{
	switch (lexer->language) {
	case LANGUAGE_UNKNOWN:
	case LANGUAGE_C:
		return take_c(lexer);
	case LANGUAGE_PERL:
		return take_perl(lexer);
	case LANGUAGE_PYTHON:
		return take_python(lexer);
	case LANGUAGE_SHELL:
		return take_shell(lexer);
	case LANGUAGE_SQL:
		return take_sql(lexer);
	case LANGUAGE_JAVASCRIPT:
		return take_javascript(lexer);
	case LANGUAGE_GO:
		return take_go(lexer);
	case LANGUAGE_RUST:
		return take_rust(lexer);
	case LANGUAGE_TCL:
		return take_tcl(lexer);
	}
	g_assert_not_reached();
}

/* As C's preprocessor reads one: 0x1fUL, 1.5e-3 and 1'000. */
static gsize
number_size(const Lexer *lexer)
{
	Span rest = rest_of(lexer);
	gsize size = 1;

	for (;; size++) {
		char byte = span_at(rest, size), next = span_at(rest, size + 1);

		if (!is_name_byte(byte) &&
		    !(byte == '.' && g_ascii_isdigit(next)) &&
		    !(byte == '\'' && lexer->language == LANGUAGE_C &&
		      g_ascii_isxdigit(next)) &&
		    !(byte_in(byte, "+-") && g_ascii_isdigit(next) &&
		      byte_in(rest.data[size - 1], "eE")))
			return size;
	}
}

static gsize
operator_size(Span rest)
{
	char byte = *rest.data, next = span_at(rest, 1);

	switch (byte) {
	case '\\':
		/* What is escaped opens no string and no comment. */
		return g_ascii_ispunct(next) ? 2 : 1;
	case '.':
		return span_starts(rest, "...") ? 3 : 1;
	case '<':
	case '>':
		if (next == byte)
			return span_at(rest, 2) == '=' ? 3 : 2;
		return 1 + (next == '=');
	case '-':
	case '=':
		return 1 + (next == byte || next == '=' || next == '>');
	case '+':
	case '&':
	case '|':
		return 1 + (next == byte || next == '=');
	case ':':
	case '#':
		return 1 + (next == byte);
	case '*':
	case '/':
	case '%':
	case '^':
	case '!':
		return 1 + (next == '=');
	default:
		return 1;
	}
}

/* Moves past the newline at "at". */
static void
start_line(Lexer *lexer)
{
	lexer->at++;
	lexer->line++;
	lexer->starts_line = true;
	lexer->is_indented = byte_in(span_at(rest_of(lexer), 0), " \t");
}

static void
end_line(Lexer *lexer)
{
	start_line(lexer);
	lexer->in_directive = false;
	if (lexer->here_word.size > 0)
		take(lexer, TOKEN_STRING,
		     size_through_line(rest_of(lexer), lexer->here_word,
				       FALSE));
	lexer->here_word.size = 0;
}

static void
take_tokens(Lexer *lexer)
{
	while (lexer->at < lexer->end) {
		Span rest = rest_of(lexer);
		char byte = *rest.data;

		if (byte == '\n') {
			end_line(lexer);
		} else if (g_ascii_isspace(byte)) {
			lexer->at++;
		} else if (byte == '\\' && (span_starts(rest, "\\\n") ||
					    span_starts(rest, "\\\r\n"))) {
			lexer->at = span_find(rest, "\n");
			start_line(lexer);
		} else if (take_particular(lexer)) {
			continue;
		} else if (g_ascii_isdigit(byte)) {
			emit(lexer, TOKEN_NUMBER, number_size(lexer));
		} else if (span_starts(rest, "\xef\xbb\xbf")) {
			/* A byte order mark must not hide a directive. */
			lexer->at += 3;
		} else if (continues_name(byte)) {
			emit(lexer, TOKEN_NAME, identifier_size(rest));
		} else {
			emit(lexer, TOKEN_PUNCTUATION, operator_size(rest));
		}
	}
}

GArray *
tokenize(Span text, Language language)
{
	Lexer lexer = { .text = text,
			.language = language,
			.tokens = g_array_sized_new(FALSE, FALSE, sizeof(Token),
						    text.size / 8),
			.at = text.data,
			.starts_line = true,
			.is_indented = byte_in(span_at(text, 0), " \t") };

	while (text.size > 0 && lexer.at < span_end(text)) {
		lexer.end = span_end(text);
		take(&lexer, TOKEN_PUNCTUATION, lexer.body_quote.size);
		lexer.body_quote.size = 0;
		take_tokens(&lexer);
	}
	return lexer.tokens;
}
