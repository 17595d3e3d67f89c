/*
 * indexer/links/named_commits.c - what a commit's message says of the commits
 * that it names
 *
 * Each sentence is first made plain. It goes on one line, and "@" stands for a
 * SHA, or a list of them, with the word "commit" and any quoted subject:
 *
 *	Commits 1a2b3c4 ("Add a fan") and 5d6e7f8 forgot the guard.
 *	@ forgot the guard
 *
 * The phrases below are then matched against the text on either side of an "@".
 */
#include "indexer/links/named_commits.h"

#include "indexer/phrase.h"

#define MIN_SHA_DIGITS 7
#define MAX_SHA_DIGITS 64

/* How far from a SHA words can bear on it, and how long a subject can be. */
#define REACH 200

/* clang-format off */

/* Up to "count" words, none of them another commit. */
#define WORDS(count) "(?:[^ @]+ ){0," #count "}?"

#define FAULT \
	"(?:oversight|thinko|typo|bug|mistake|omission|fall-?out|regression" \
	"|breakage|left-?over|defect|flaw|blunder|brain ?fade)s?"
#define SYMPTOM \
	"(?:issue|problem|leak|crash|failure|race|deadlock|overflow|corruption" \
	"|(?:warning|error)(?! (?:mess|code|hand|rep|check|path)))(?:e?s)?"
#define BY_MISTAKE \
	"(?:accidentall?y|inadverte[nd]t?ly|mistakenly|incorrectly|wrongly" \
	"|erroneously|unintentionally|misguidedly|improperly|carelessly" \
	"|foolishly|hastily|by (?:mistake|accident))"
#define SLIPPED \
	"(?:broke|breaks|forgot|neglected|missed|overlooked|omitted|botched" \
	"|failed to|" BY_MISTAKE ")"
#define PERHAPS_PARENTHESIS " ?\\(?(?:(?:by|in) )?$"

/* What comes before the commit. */

static Phrase fixes_trailer = { .pattern = "^fixes: ?$" };

static Phrase reverts = { .pattern =
	"\\breverts?(?: \"?$|: | the following \\w+: )"
	"|\\breverts? @.*\\b(?:including|fix-?ups|follow-?ups?|along with) $"
};

static Phrase reverts_part = { .pattern =
	"\\b(?:reverts?|undo(?:es)?) " WORDS(3) "(?:parts?|portions?|sides?|most"
	"|some|half|changes?|bits?|hunks?) " WORDS(3) "(?:of|in|from|by)(?: $|: )"
	"|\\b(?:a|partial) revert of $"
};

static Phrase in_part = { .pattern = "\\b(?:partial|partly|mostly|largely)" };

static Phrase doubts_revert = { .pattern =
	"(?:\\b(?:could|would|might|should|may|if|not|than|instead)|n't)\\b"
	".*\\b(?:revert|undo)"
};

/* The commit is a model, a remedy or a witness. */
static Phrase credits = { .pattern =
	"\\b(?:(?:similar(?:ly)?|same|analogous(?:ly)?|akin) " WORDS(5) "(?:to|as|in)"
	"|(?:similar(?:ly)? to|like|as in|as with|cf) " WORDS(3)
	"|(?:un)?like|as|see(?: also)?|per|e\\.g\\.?,?|example,?|mirrors"
	"|before|prior to|until|back-?(?:port|patch)(?: of)?|picked from"
	"|(?:fixed|repaired|corrected|solved|addressed|reverted|exposed|revealed"
	"|uncovered|caught|found|noted|mentioned|described|shown) " WORDS(3) "(?:in|by|with)"
	"|(?:a|the|my|bug) ?fix (?:in|from)"
	"|(?:not|\\w+n't|never) " WORDS(2) "(?:caused|introduced|broken|" FAULT ") \\w+"
	"):? ?\\(?$"
};

static Phrase blames = { .pattern =
	"\\b(?:" FAULT " (?:in|from|of|with|since|by)"
	"|" FAULT ",? " WORDS(6) "(?:introduced|added|made|created|dat(?:es|ing)) "
	WORDS(4) "(?:in|by|with|to)"
	"|(?:" FAULT "|" SYMPTOM ") (?:was |were )?introduced"
	"|" SYMPTOM " " WORDS(3) "(?:introduced|caused|created|induced|c[ao]me in) (?:in|by|with)"
	"|(?:fix|repair|address)\\w* " WORDS(4) SYMPTOM " (?:in|from|with|of)"
	"|introduced (?:this|the) " FAULT " " WORDS(6) "in"
	"|(?:^|paste |an |my )error in"
	"|(?:broken|forgotten|lost|fat-fingered|" SLIPPED ") " WORDS(4) "(?:in|by|since)"
	"|(?:I|we) (?:\\w+ )?" SLIPPED " " WORDS(10) "in"
	"|bisect(?:ed|s|ing|ion)? " WORDS(3) "to"
	"|broke with|(?:wrong|incorrect|buggy) since"
	"|should have been " WORDS(3) "(?:in|by|of|with)"
	"|^fix(?:es|ed)?|(?:this|it) fixes|fix-?ups? (?:for|to|of)|fix(?:es)? for"
	"):?" PERHAPS_PARENTHESIS
};

/* The commit does what the rest of the sentence tells. */
static Phrase acts = { .pattern =
	"(?:^|[]:;,] |\\b(?:but|and|because|however|that) )(?:both )?$"
	"|^(?:(?:but|however|unfortunately),? )?(?:in|with) $"
};

/* The code in question, or its trouble, dates from the commit. */
static Phrase dates = { .pattern =
	"\\b(?:(?:introduced|added|new|c[ao]me in|caused|triggered) " WORDS(2) "(?:in|by|with)"
	"|(?:was|were) introduced|due to|dat(?:es|ing) " WORDS(2) "to):?" PERHAPS_PARENTHESIS
	"|(?:^|] |\\b(?:but|fail|broken|raised|around)\\w* )(?:since|after):? $"
};

/* The same of what the subject has just called a fault. */
static Phrase dates_subject = { .pattern =
	"^(?:(?:this|it) was )?(?:introduced|caused) (?:in|by|with):? $"
};

/* What comes after the commit. */

static Phrase is_at_fault = { .pattern =
	"^\\)?,? (?:which |that |and )?(?:(?:I|we|has|had|have|also|[a-z]+ly) )*"
	"(?:" SLIPPED "|was (?:wrong|incorrect|incomplete|buggy|broken|supposed)"
	"|(?:introduced|caused|causes|contained|had|has) " WORDS(3) "(?:" FAULT "|" SYMPTOM "))\\b"
	"|^'s (?:failure|" FAULT ")"
};

/* The same, further into a sentence in which it acts. */
static Phrase acts_wrongly = { .pattern =
	"^[^@]*?(?:\\b(?:but|and|however,?|which|that) "
	"(?:(?:I|we|it|this|also|then|[a-z]+ly) )*" SLIPPED "\\b"
	"|\\bbut " WORDS(6) "(?:(?:did|was|were)(?: not|n't) (?:\\w+ly )?"
	"(?:update|adjust|handle|account|remove|add|check|consider|get|do)"
	"|forgotten|missed))"
	"|^ (?:did|had)(?: not|n't) "
};

static Phrase is_remedy = { .pattern =
	"^\\)?,? (?:which |that )?(?:(?:has|had|have|already) )*"
	"(?:fix(?:e[sd])?|repaired|corrected|solved|addressed|exposed|revealed"
	"|uncovered|showed|shows|proved|did (?:this|the same))\\b"
};

/*
 * Without quotation marks, a subject is told from a remark by its "area: ", or
 * by the date that "git log --pretty=reference" adds.
 */
static Phrase bare_subject = { .pattern = ": |,\\s+\\d{4}-\\d\\d-\\d\\d$" };

/* What the subject says, after any "area: ". */

#define AREA "^(?:[^:]{1,40}: )*"

static Phrase announces_fix = { .pattern =
	AREA "(?:(?:re-?|hopefully )?fix|repair|correct|unbreak|restore|prevent"
	"|(?:add|remove) (?:missing|bogus|incorrect|wrong|stray))|\\bto fix\\b"
};

static Phrase adds_test = { .pattern =
	AREA "(?:add|new|introduce)\\w* " WORDS(3) "(?:tests?|test-?cases?|reproducer)"
	"(?: cases?| coverage)?(?: for| of| that| to (?:check|cover|verify)|\\.?$)"
};

/* clang-format on */

static gboolean
is_sha(Span word)
{
	gboolean has_letter = FALSE;

	for (gsize i = 0; i < word.size; i++) {
		if (!byte_in(word.data[i], "0123456789abcdef"))
			return FALSE;
		has_letter |= word.data[i] > '9';
	}
	/* A date or a count is as long as a short SHA. */
	return word.size >= MIN_SHA_DIGITS + (has_letter ? 0 : 2) &&
	       word.size <= MAX_SHA_DIGITS;
}

/*
 * Takes off the subject that follows a SHA, as in 1234567 ("Fix it"). It is not
 * what the sentence says.
 */
static void
skip_subject(Span *text)
{
	static const char *const marks[][2] = {
		{ "(\"", "\")" }, { "\"", "\"" }, { "('", "')" }, { "(", ")" }
	};
	Span rest = span_head(span_trim_start(*text), REACH);

	/* That mark closes the subject in which the SHA itself stands. */
	if (span_starts(*text, "\""))
		return;
	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
		const char *end = span_take(&rest, marks[i][0]) ?
					  span_find(rest, marks[i][1]) :
					  NULL;

		if (end && (marks[i][1][0] != ')' ||
			    phrase_is_in(&bare_subject,
					 span_between(rest.data, end)))) {
			*text = span_between(end + strlen(marks[i][1]),
					     span_end(*text));
			return;
		}
	}
}

/*
 * Takes the end of a sentence off, if the text begins with one: a stop, a blank
 * line that follows no colon, or the line break before a trailer.
 */
static gboolean
take_end(Span *text, Span plain)
{
	Span next = span_from(*text, 1);
	gboolean ends = FALSE;

	if (span_starts(*text, "."))
		ends = g_ascii_isspace(span_at(next, 0)) &&
		       !span_ends(plain, "e.g") && !span_ends(plain, "i.e");
	else if (span_starts(*text, "\n\n"))
		ends = !span_ends(span_trim_end(plain), ":");
	else if (span_starts(*text, "\n"))
		ends = g_ascii_isupper(span_at(next, 0)) &&
		       span_last(span_take_word(&next)) == ':';
	if (ends)
		*text = span_from(*text, 1);
	return ends;
}

/* Takes off the end of "plain" what only introduces a SHA. */
static void
drop_introduction(GString *plain)
{
	static const char *const words[] = { "commit",	  "commits",  "the",
					     "following", "my",	      "recent",
					     "git",	  "upstream", NULL };
	Span text = span_trim_end(span_of_string(plain));
	gboolean has_colon = span_ends(text, ":");

	for (text.size -= has_colon;; text = span_trim_end(text)) {
		Span word = span_from(text, text.size);

		while (word.data > text.data && word.size < REACH &&
		       !byte_in(word.data[-1], " ("))
			word = span_between(word.data - 1, span_end(text));
		if (!span_is_any_nocase(word, words) &&
		    !span_ends(word, "/commit/"))
			break;
		text.size -= word.size;
		g_string_truncate(plain, text.size);
	}

	/* The colon of "reverts these commits:" announces a list. */
	if (has_colon && plain->len && plain->str[plain->len - 1] == ' ' &&
	    !span_ends(text, ":"))
		g_string_append(g_string_truncate(plain, text.size), ": ");
}

/* Appends an "@", unless the SHA goes on with a list. Returns where it is. */
static gsize
append_commit(GString *plain)
{
	static const char *const joints[] = {
		"", ",", "and", ", and", "/", NULL
	};

	drop_introduction(plain);

	Span near = span_from(span_of_string(plain),
			      plain->len - MIN(plain->len, sizeof("@ , and ")));
	const char *last = memrchr(near.data, '@', near.size);

	for (const char *const *joint = joints; last && *joint; joint++)
		if (span_is(span_trim(span_between(last + 1, span_end(near))),
			    *joint))
			return g_string_truncate(plain, last + 1 - plain->str)
				       ->len -
			       1;
	return g_string_append_c(plain, '@')->len - 1;
}

typedef enum {
	SAYS_NOTHING,
	SAYS_ORIGIN, /* some code is from that commit */
	SAYS_TOPIC,  /* what the subject speaks of is */
	SAYS_FAULT,
	SAYS_TRAILER,
	SAYS_REVERT,
} Claim;

typedef struct {
	Span prefix;
	gsize at; /* of its "@" in the plain sentence */
	Claim claim;
} Naming;

static Claim
claim_of(Span sentence, gsize at, gboolean is_subject)
{
	Span lead = span_head(sentence, at);
	Span before = span_from(lead, at - MIN(at, REACH));
	Span after = span_head(span_from(sentence, at + 1), REACH);
	Span opening = span_head(lead, REACH);

	if (phrase_is_in(&fixes_trailer, before))
		return SAYS_TRAILER;

	/* Those are the words of the commit that is reverted. */
	if (is_subject && span_starts(sentence, "Revert \""))
		return SAYS_NOTHING;
	if (!phrase_is_in(&doubts_revert, before)) {
		/* A list can be longer than REACH. */
		if (phrase_is_in(&reverts, before) ||
		    (opening.size < at && phrase_is_in(&reverts, opening)))
			return span_starts(after, "'s") ||
					       phrase_is_in(&in_part, opening) ?
				       SAYS_FAULT :
				       SAYS_REVERT;
		if (phrase_is_in(&reverts_part, before))
			return SAYS_FAULT;
	}
	if (phrase_is_in(&credits, before))
		return SAYS_NOTHING;

	gboolean is_actor = phrase_is_in(&acts, before);

	if (is_actor && phrase_is_in(&acts_wrongly, after))
		return SAYS_FAULT;
	if (phrase_is_in(&blames, before))
		return SAYS_FAULT;
	if (phrase_is_in(&is_remedy, after))
		return SAYS_NOTHING;
	if (phrase_is_in(&is_at_fault, after))
		return SAYS_FAULT;
	if (is_subject || phrase_is_in(&dates_subject, before))
		return SAYS_TOPIC;
	return is_actor || phrase_is_in(&dates, before) ? SAYS_ORIGIN :
							  SAYS_NOTHING;
}

/* Takes a sentence off, and adds its SHAs to "namings". */
static void
take_sentence(Span *text, gboolean is_subject, GString *plain, GArray *namings)
{
	guint first = namings->len;

	g_string_truncate(plain, 0);
	while (text->size && !take_end(text, span_of_string(plain))) {
		char byte = text->data[0];

		if (!is_name_byte(byte)) {
			*text = span_from(*text, 1);
			if (!g_ascii_isspace(byte) && byte != '@')
				g_string_append_c(plain, byte);
			else if (plain->len &&
				 plain->str[plain->len - 1] != ' ')
				g_string_append_c(plain, ' ');
			continue;
		}

		Naming naming = { .prefix = span_take_name(text) };

		if (!is_sha(naming.prefix)) {
			g_string_append_len(plain, naming.prefix.data,
					    (gssize)naming.prefix.size);
			continue;
		}
		naming.at = append_commit(plain);
		g_array_append_val(namings, naming);
		skip_subject(text);
	}
	for (guint i = first; i < namings->len; i++) {
		Naming *naming = &g_array_index(namings, Naming, i);

		naming->claim =
			claim_of(span_of_string(plain), naming->at, is_subject);
	}
}

static gboolean
has_sha(Span text)
{
	for (; text.size; text = span_from(text, 1))
		if (is_name_byte(text.data[0]) && is_sha(span_take_name(&text)))
			return TRUE;
	return FALSE;
}

/*
 * A fix that blames no commit outright is taken to mend the one whose code it
 * speaks of, if there is just one. Returns that, or NULL.
 */
static const Naming *
sole_origin(const GArray *namings)
{
	const Naming *all = (const Naming *)namings->data, *origin = NULL;

	for (guint i = 0; i < namings->len; i++) {
		if (all[i].claim == SAYS_NOTHING)
			continue;
		if (all[i].claim >= SAYS_FAULT ||
		    (origin &&
		     span_compare(span_head(origin->prefix, MIN_SHA_DIGITS),
				  span_head(all[i].prefix, MIN_SHA_DIGITS))))
			return NULL;
		if (!origin || all[i].claim > origin->claim)
			origin = &all[i];
	}
	return origin;
}

GArray *
named_commits_find(Span message, gboolean is_merge)
{
	GArray *named = g_array_new(FALSE, FALSE, sizeof(NamedCommit));

	if (!has_sha(message))
		return named;

	g_autoptr(GArray) namings = g_array_new(FALSE, FALSE, sizeof(Naming));
	g_autoptr(GString) plain = g_string_new(NULL);
	Span subject = span_head(span_first_line(message), REACH);
	gboolean can_fix = !is_merge && !phrase_is_in(&adds_test, subject);

	while (message.size)
		take_sentence(&message, message.data == subject.data, plain,
			      namings);

	const Naming *origin = phrase_is_in(&announces_fix, subject) ?
				       sole_origin(namings) :
				       NULL;

	for (guint i = 0; i < namings->len; i++) {
		const Naming *naming = &g_array_index(namings, Naming, i);
		NamedCommit commit = { naming->prefix, "mentions", FALSE };

		if (naming->claim == SAYS_REVERT)
			commit.kind = "reverts";
		else if (naming->claim == SAYS_TRAILER ||
			 (can_fix &&
			  (naming->claim == SAYS_FAULT || naming == origin)))
			commit.kind = "fixes";
		commit.needs_common_file =
			naming == origin && naming->claim == SAYS_ORIGIN;
		g_array_append_val(named, commit);
	}
	return named;
}
