#include "indexer/reviews/kinds.h"

#include "indexer/mail/parse/clean.h"
#include "indexer/phrase.h"
#include "indexer/reviews/sender.h"
#include "indexer/reviews/tags.h"
#include "indexer/robot.h"

/* People say these things early and briefly. The rest may be a log. */
#define MAX_SENTENCES 40
#define MAX_SENTENCE_BYTES 400

/* clang-format off */

#define SERIES "(?:series|patch[ -]?(?:set|series)|patches|set|version|v\\d+)"
#define BRANCH \
	"(?:the |my |our )?(?:(?:\\S+ )?(?:devel|master|main|\\S*next|for-\\S+)\\b" \
	"|(?:\\S+ ){1,2}(?:branch|tree|queue)\\b|v?\\d+\\.\\d+)"
#define GIVE_UP "(?:ignor|disregard|discard|dropp?|withdraw|retract|abandon)(?:e|ing)?"

static Phrase applied = { .pattern =
	"^(?:(?:thanks|thank you|ok|great|lgtm|looks good|and|now|all|both|patch"
	"|" SERIES ")[,:]? )*(?:applied|merged|queued|picked up)"
	"(?: now| it| both| all| them)?(?:[,.!]|$| (?:and )?(?:thank|push)| with\\b| as\\b)"
};

/* From the author, a bare "Applied." is about a reviewer's advice. */
static Phrase applied_to_branch = { .pattern =
	"\\b(?:applied|merged|queued|pushed|added|committed)(?: \\S+){0,4}? "
	"(?:to|into|in|for) " BRANCH
	"|^(?:(?:thanks|ok|and)[,:]? )*(?:pushed|committed)(?:[,.!]|$| (?:with|and|as)\\b)"
};

/* As robots say it. A person may be telling what they tested. */
static Phrase was_applied = { .pattern =
	"^this (?:patch|series) was applied to\\b(?!.*\\b(?:test|fail))|\\bcommit has been merged into\\b"
};

static Phrase not_yet_applied = { .pattern =
	"\\b(?:not|no|never|if|once|when|until|before|after|should|could|can|will|would"
	"|be|being|gets?|needs?|was|were|please|that|which|tested|locally|fails?)\\b|n't\\b|'ll\\b|\\?"
};

static Phrase only_some_parts = { .pattern =
	"\\b(?:first|except|only|this (?:one|patch))\\b|\\bpatch(?:es)? #?\\d"
	"|^\\d+(?:[-,/ ]|and)"
};

static Phrase gives_up_series = { .pattern =
	"\\b" GIVE_UP " (?:this|these|my|the(?! v)) (?:whole |entire |v\\d+ |rfc )?" SERIES "\\b"
	"|\\b" SERIES " (?:is|are|can be) (?:withdrawn|ignored|dropped|discarded)\\b"
};

static Phrase gives_up_patch = { .pattern =
	"\\b" GIVE_UP " (?:this|the|my) (?:v\\d+ |rfc )?(?:patch|rfc)\\b"
	"|\\bpatch (?:is|can be) (?:withdrawn|ignored|dropped|discarded)\\b"
	"|\\bself[ -]?nac?k\\b|^withdrawn\\b|\\b(?:withdraw|retract)(?:ing)? (?:this|it)\\b"
};

/* Further down a thread, "this" is a line or the mail before. */
static Phrase gives_up_this = { .pattern =
	"(?:^|\\b(?:please|pls|just|so|can|let'?s)\\b,? |, )" GIVE_UP
	"(?: this(?: one)?| it)?(?: for now)?(?:[,.!]| -|$)"
};

static Phrase not_given_up = { .pattern =
	"\\b(?:if|unless|whether|either|should|could|might|may|(?:fine|ok|happy) to)\\b"
	"|(?:\\bnot|n't) " GIVE_UP "|\\bI can\\b|\\?"
};

/* A whole sentence that asks for nothing. */
static Phrase assent = { .pattern =
	"^(?:(?:hi|hello|hey|dear)(?: [\\w.-]+){0,2}[,!:] ?)?"
	"(?:(?:ah|oh|ok|okay|yes|yep|yeah|right|sure|indeed|agreed?|ack|\\+1|lgtm|great|nice|cool"
	"|awesome|alright|absolutely|really|that's(?: fair)?|you(?:'re| are) right|very much"
	"|perfect|good|fine|now|then|too|overall|otherwise|and|so|this|that|it|all|both|these"
	"|the|whole|for|patch|" SERIES "|change|fix|one|is|are|to me|by me|with me|from me"
	"|looks?|seems?|sounds?|reasonable|correct|sane|makes sense|works|fair enough|i see"
	"|i agree|got it|understood|never ?mind|no objections?|(?:good|nice) (?:catch|work|cleanup)"
	"|(?:feel free to|you can|please) add(?: my)?|sorry for the noise"
	"|thanks?(?: you)?(?: a lot)?(?: for(?: [\\w-]+){1,5})?)(?:[ ,.!:)-]++|$))*+$"
};

/* What keeps a reply with a tag from being a plain approval. */
static Phrase request = { .pattern =
	"\\?|\\b(?:nits?|nitpicks?|typos?|should|shouldn't|could|please(?! add)|however|except"
	"|but|though|although|instead|maybe|perhaps|prefer|suggest|missing|needs? to|minor"
	"|rather|confusing|can you|have to|questions?|comments? (?:below|inline)|inlined|be (?:better|nice|good))\\b|\\bs/\\S+/"
};

/* clang-format on */

static void
end_sentence(GPtrArray *sentences, GString *sentence)
{
	if (sentence->len > 0)
		g_ptr_array_add(sentences, g_strndup(sentence->str,
						     MIN(sentence->len,
							 MAX_SENTENCE_BYTES)));
	g_string_truncate(sentence, 0);
}

static LinePlace
place_of(const Span *lines, guint at, guint count)
{
	for (guint i = at + 1; i < count; i++)
		if (lines[i].size)
			return LINE_WITHIN;
	return at > 0 && !lines[at - 1].size ? LINE_LAST_APART : LINE_LAST;
}

/* The sender's own, without tags and sign-offs, each on one line. */
static GPtrArray *
read_sentences(const ReplyText *reply)
{
	g_autoptr(GArray) own = clean_lines(reply->body);
	g_autoptr(GString) sentence = g_string_new(NULL);
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	const Span *lines = (const Span *)own->data;

	for (guint i = 0; i < own->len && sentences->len < MAX_SENTENCES; i++) {
		Span line = lines[i];

		if (!line.size || line_is_tag(line) ||
		    line_is_sign_off(line,
				     i > 0 ? place_of(lines, i, own->len) :
					     LINE_WITHIN,
				     reply->sender)) {
			end_sentence(sentences, sentence);
			continue;
		}
		for (Span word; (word = span_take_word(&line)).size;) {
			if (sentence->len > 0)
				g_string_append_c(sentence, ' ');
			g_string_append_len(sentence, word.data,
					    (gssize)word.size);
			if (byte_in(span_last(word), ".?!"))
				end_sentence(sentences, sentence);
		}
	}
	end_sentence(sentences, sentence);
	return sentences;
}

static gboolean
says_applied(const ReplyText *reply, Span sentence)
{
	return ((!reply->is_from_author && phrase_is_in(&applied, sentence)) ||
		phrase_is_in(&applied_to_branch, sentence)) &&
	       !phrase_is_in(&not_yet_applied, sentence);
}

/* To drop one part of several is not to withdraw the series. */
static gboolean
says_withdrawn(const ReplyText *reply, Span sentence)
{
	return reply->is_from_author &&
	       (phrase_is_in(&gives_up_series, sentence) ||
		(!reply->is_on_part &&
		 (phrase_is_in(&gives_up_patch, sentence) ||
		  (reply->is_direct &&
		   phrase_is_in(&gives_up_this, sentence))))) &&
	       !phrase_is_in(&not_given_up, sentence);
}

static ReplyKind
kind_of_review(const ReplyText *reply, const GPtrArray *sentences)
{
	static const char *const approvals[] = { "Reviewed-by", "Acked-by",
						 "Tested-by", NULL };
	g_autoptr(GArray) tags =
		review_tags_find(reply->body, reply->has_patch);
	gboolean approves = FALSE;

	for (guint i = 0; i < tags->len; i++) {
		const ReviewTag *tag = &g_array_index(tags, ReviewTag, i);

		if (tag->is_conditional)
			return REPLY_COMMENT;
		approves |= g_strv_contains(approvals, tag->key);
	}
	for (guint i = 0; i < sentences->len; i++) {
		Span sentence = span_of(sentences->pdata[i]);

		if (approves ? phrase_is_in(&request, sentence) :
			       !phrase_is_in(&assent, sentence))
			return REPLY_COMMENT;
	}
	return reply->has_patch ? REPLY_COMMENT : REPLY_APPROVAL;
}

/* Some test every series, and nobody answers them. */
static ReplyKind
kind_of_notice(const GPtrArray *sentences)
{
	for (guint i = 0; i < sentences->len; i++)
		if (phrase_is_in(&was_applied, span_of(sentences->pdata[i])))
			return REPLY_ACCEPTANCE;
	return REPLY_NOTICE;
}

ReplyKind
reply_kind(const ReplyText *reply)
{
	g_autoptr(GPtrArray) sentences = read_sentences(reply);

	if (sender_is_robot(reply->sender))
		return kind_of_notice(sentences);
	for (guint i = 0; i < sentences->len; i++) {
		Span sentence = span_of(sentences->pdata[i]);

		if (says_applied(reply, sentence) &&
		    !(reply->is_on_part &&
		      phrase_is_in(&only_some_parts, sentence)))
			return REPLY_ACCEPTANCE;
		if (says_withdrawn(reply, sentence))
			return REPLY_WITHDRAWAL;
	}
	return reply->is_from_author ? REPLY_ANSWER :
				       kind_of_review(reply, sentences);
}

const char *
reply_kind_name(ReplyKind kind)
{
	static const char *const names[] = {
		[REPLY_COMMENT] = "comment",
		[REPLY_APPROVAL] = "approval",
		[REPLY_ACCEPTANCE] = "acceptance",
		[REPLY_WITHDRAWAL] = "withdrawal",
		[REPLY_ANSWER] = "answer",
		[REPLY_NOTICE] = "notice",
	};

	return names[kind];
}
