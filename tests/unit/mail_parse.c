/*
 * tests/unit/mail_parse.c - what the parser makes of each mailer's habits
 *
 * A case is a few lines of a message and one aspect of the result, as text.
 */
#include "common/error.h"
#include "common/profile.h"
#include "common/text/dates.h"
#include "indexer/mail/parse/message.h"

/* Of two fields the first counts, so these are put after a case's own. */
#define DEFAULTS "Date: Mon, 3 Mar 2025 10:00:00 +0000\nMessage-ID: <1@x.org>\n"
#define HUNK "@@ -1 +1 @@\n-a\n+b\n"
#define DIFF "--- a/src/x.c\n+++ b/src/x.c\n" HUNK
#define MIXED "Content-Type: multipart/mixed; boundary=b\n"
#define TEXT(charset) "Content-Type: text/plain; charset=" charset "\n"
#define FILE_NAMED(name) "--b\nContent-Disposition: attachment; " name "\n\n"

typedef struct {
	const char *header, *body, *want;
} Case;

typedef void (*Aspect)(const MailMessage *message, GString *out);

static MailRules *rules;

/* Goes on, so that one run shows every case that fails. */
#define report(...) (g_test_message(__VA_ARGS__), g_test_fail())

static MailMessage *
parse(const char *header, const char *body)
{
	g_autofree char *raw = g_strconcat(header, DEFAULTS "\n", body, NULL);
	g_autoptr(GError) error = NULL;
	MailMessage *message = mail_parse(rules, raw, strlen(raw), 0, &error);

	g_assert_no_error(error);
	return message;
}

static void
check_cases(const Case *cases, gsize count, Aspect aspect)
{
	for (const Case *c = cases; c < cases + count; c++) {
		g_autoptr(MailMessage) message = parse(c->header, c->body);
		g_autoptr(GString) got = g_string_new(NULL);

		aspect(message, got);
		if (!g_str_equal(g_strchomp(got->str), c->want))
			report("%s%s: got \"%s\", not \"%s\"", c->header,
			       c->body, got->str, c->want);
	}
}

#define CHECK(cases, aspect) check_cases(cases, G_N_ELEMENTS(cases), aspect)

static const char *
or_dash(const char *text)
{
	return text ? text : "-";
}

static void
show_sender(const MailMessage *message, GString *out)
{
	g_string_printf(out, "%s|%s", message->from_name,
			or_dash(message->from_address));
}

static void
test_senders(void)
{
	static const Case cases[] = {
		{ "From: Reed, Ann <Ann@X.org>\n", "", "Reed, Ann|ann@x.org" },
		{ "From: \"Ann \\\"Q\\\" Reed\" <a@x.org>\n", "",
		  "Ann \"Q\" Reed|a@x.org" },
		{ "From: Ann Reed (Acme) <a@x.org>\n", "",
		  "Ann Reed (Acme)|a@x.org" },
		{ "From: <a@x.org> (Ann Reed)\n", "", "Ann Reed|a@x.org" },
		{ "From: Ann Reed a@x.org\n", "", "Ann Reed|a@x.org" },
		{ "From: Ann <a@x.org>, Bo <b@x.org>\n", "", "Ann|a@x.org" },
		{ "From: \"Ann Reed <a@x.org>\n", "", "Ann Reed|a@x.org" },
		{ "From: \"Ann <a@x.org>\" <a@x.org>\n", "", "Ann|a@x.org" },
		{ "From: \"=?utf-8?q?Zo=C3=A9?=\" <z@x.org>\n", "",
		  "Zoé|z@x.org" },
		{ "From: =?utf-8?q?Reed,_Ann_<a@x.org>?= <a@x.org>\n", "",
		  "Reed, Ann|a@x.org" },
		{ "From: ann en x.org (Ann)\n", "", "Ann|ann@x.org" },
		{ "From: ann at x.org\n", "", "ann|ann@x.org" },
		{ "From: Ann van B.\n", "", "Ann van B.|-" },
		{ "From: Ann <ann@x.org.INVALID>\n", "", "Ann|ann@x.org" },
		{ "From: Ann via dev <dev@x.org>\n", "", "Ann|-" },
		{ "From: \"Ann (via Forum)\" <dev@x.org>\n", "", "Ann|-" },
		{ "From: Ann via dev <dev@x.org>\nCc: Bo <b@x.org>, Ann <a@x.org>\n",
		  "", "Ann|a@x.org" },
		{ "From: \"ann@y.org via dev\" <dev@x.org>\n", "",
		  "ann|ann@y.org" },
		{ "From: Ann <dev@x.org>\nList-Post: <mailto:dev@x.org>\nReply-To: Ann <a@x.org>\n",
		  "", "Ann|a@x.org" },
		{ "From: Ann Reed <dev@x.org>\nList-Id: <dev.x.org>\n", "",
		  "Ann Reed|-" },
		{ "From: Ann <Dev@x.org>\nX-BeenThere: dev@x.org\n", "",
		  "Ann|-" },
		{ "From: Ann <dev@x.org>\nX-Mailing-List: dev@x.org\n", "",
		  "Ann|-" },
		{ "From: Ann <v@x.org>\nX-Mailing-List: dev@x.org\n", "",
		  "Ann|v@x.org" },
		{ "From: Ann via dev <no@x.org>\nList-Id: <dev.x.org>\nReply-To: Ann <dev@x.org>\n",
		  "", "Ann|-" },
		{ "From: \"Ann [via Forum]\" <dev@x.org>\n", "", "Ann|-" },
		{ "From: dev On Behalf Of Ann <dev@x.org>\n", "", "Ann|-" },
		{ "From: Ann Reed at Example.org <a@x.org>\n", "",
		  "Ann Reed at Example.org|a@x.org" },
		{ "From: Zo\xe9 <z@x.org>\n", "", "Zoé|z@x.org" },
		{ "Sender: Ann <a@x.org>\n", "", "Ann|a@x.org" },
		{ "", "", "unknown|-" },
	};

	CHECK(cases, show_sender);
}

static void
show_subject(const MailMessage *message, GString *out)
{
	g_string_printf(out, "%s%s|%s|%d/%d", message->is_reply ? "re " : "",
			message->subject_key, or_dash(message->subject_version),
			message->subject_part, message->subject_total);
}

static void
test_subjects(void)
{
	static const Case cases[] = {
		{ "Subject: [HACKERS] RE[2]: AW : Big  Locks (fwd)\n", "",
		  "re big locks|-|-1/-1" },
		{ "Subject: 回复：锁\n", "", "re 锁|-|-1/-1" },
		{ "Subject: [Fwd: [dev] Locks]\n", "", "locks|-|-1/-1" },
		{ "Subject: Report: locks\n", "", "report: locks|-|-1/-1" },
		{ "Subject: [RFC][PATCHv3 for-5.15 03/12] io: x\n", "",
		  "io: x|3|3/12" },
		{ "Subject: Locks, v12\n", "", "locks, v12|12|-1/-1" },
		{ "Subject: =?utf-8?q?caf=C3?=\n =?UTF-8?b?qQ?= x\n", "",
		  "café x|-|-1/-1" },
		{ "Subject: a=?latin1*fr?Q?=E9 b?==?koi8-r?B?wQ==?=\n", "",
		  "aé bа|-|-1/-1" },
		{ "Subject: =?utf-8?b?YWJjww==?= =?utf-8?b?qQ==?=\n", "",
		  "abcé|-|-1/-1" },
		{ "Subject: =?iso-8859-1?q?it=92s?= =?utf-8?q?_cut_sh\n", "",
		  "it’s cut sh|-|-1/-1" },
		{ "Subject: =?uhc?q?a=A2=E8?=\n", "", "a¢è|-|-1/-1" },
		{ "Subject: 1 =? 2 =?x\n", "", "1 =? 2 =?x|-|-1/-1" },
		{ "Subject: badly\nfolded\nTo: b@x.org\n", "",
		  "badly folded|-|-1/-1" },
	};

	CHECK(cases, show_subject);
}

static void
test_prefixes(void)
{
	static const Case cases[] = {
		{ "Subject: [PATCH v2 1/3] x\n", "", "x|2|1/3" },
		{ "Subject: [PATCH 1/3 V2] x\n", "", "x|2|1/3" },
		{ "Subject: [v2,net,1/3] x\n", "", "x|2|1/3" },
		{ "Subject: [PATCH 1 of 3 v2] x\n", "", "x|2|1/3" },
		{ "Subject: [PATCH 1 / 3] x\n", "", "x|-|1/3" },
		{ "Subject: [v2PATCH12/15] x\n", "", "x|2|12/15" },
		{ "Subject: [PATCH-v2] x\n", "", "x|2|-1/-1" },
		{ "Subject: [RFCv5 1/8] x\n", "", "x|5|1/8" },
		{ "Subject: [PATCHSET v2b 0/3] x\n", "", "x|2b|0/3" },
		{ "Subject: [PATCH v2-resend] x\n", "", "x|2|-1/-1" },
		{ "Subject: [PATCH version 2] x\n", "", "x|2|-1/-1" },
		{ "Subject: [PATCH, take #3] x\n", "", "x|3|-1/-1" },
		{ "Subject: [RESEND (v2) PATCH] x\n", "", "x|2|-1/-1" },
		{ "Subject: [PATCH v1.1 1/2] x\n", "", "x|1.1|1/2" },
		{ "Subject: [PATCH 3/2] x\n", "", "x|-|3/2" },
		{ "Subject: [dev:123] [PATCH] [v2] [2/3] x\n", "", "x|2|2/3" },
		{ "Subject: [PATCH [net] v2 2/3] x\n", "", "x|2|2/3" },
		{ "Subject: [[PATCH v2] 2/3] x\n", "", "x|2|2/3" },
		{ "Subject: [PATCH [net v2 2/3] x\n", "", "x|2|2/3" },
		{ "Subject: [PATCH v2] 2/3] x\n", "", "x|2|2/3" },
		{ "Subject: PATCH v2: x\n", "", "x|2|-1/-1" },
		{ "Subject: RESEND: [PATCH 6/6 V3] x\n", "", "x|3|6/6" },
		{ "Subject: [Patch 2/2]: x\n", "", "x|-|2/2" },
		{ "Subject: [PATCH] v3: x\n", "", "x|3|-1/-1" },
		{ "Subject: [PATCH v4l-utils] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH v4l2 v3d v850 v8-engine v3] x\n", "",
		  "x|3|-1/-1" },
		{ "Subject: [PATCH v4l] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH 5.10/5.15] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH 5.4/5.10 1/2] x\n", "", "x|-|1/2" },
		{ "Subject: [PATCH v6.1 v2] x\n", "", "x|2|-1/-1" },
		{ "Subject: [PATCH v2 v6.1] x\n", "", "x|2|-1/-1" },
		{ "Subject: [PATCH v6.6] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH v29.4] x\n", "", "x|29.4|-1/-1" },
		{ "Subject: [PATCH v5.10] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH v6.1.y] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH stable v6.1] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH for v17] x\n", "", "x|-|-1/-1" },
		{ "Subject: [PATCH v6.4-rc1 v5] x\n", "", "x|5|-1/-1" },
		{ "Subject: [BUG][v6.1] x\n", "", "x|-|-1/-1" },
		{ "Subject: [2024/01/05] x\n", "", "x|-|-1/-1" },
		{ "Subject: Re [PATCH v5] x\n", "", "re x|5|-1/-1" },
		{ "Subject: RFC: x\n", "", "rfc: x|-|-1/-1" },
		{ "Subject: [PATCH] x (v2)\n", "", "x (v2)|2|-1/-1" },
		{ "Subject: [PATCH 2/3] x (v2)\n", "", "x (v2)|-|2/3" },
		{ "Subject: [PATCH 0/2] Use protocol v2\n", "",
		  "use protocol v2|-|0/2" },
		{ "Subject: [PATCH 0/2] Fixes (v6.17)\n", "",
		  "fixes (v6.17)|-|0/2" },
		{ "Subject: Fixes for v6.17\n", "", "fixes for v6.17|-|-1/-1" },
	};

	CHECK(cases, show_subject);
}

static void
show_lineage(const MailMessage *message, GString *out)
{
	for (char **id = message->supersedes; id && *id; id++)
		g_string_append_printf(out, "%s ", *id);
	for (char **id = message->based_on; id && *id; id++)
		g_string_append_printf(out, "needs %s ", *id);
	if (message->change_id)
		g_string_append_printf(out, "change %s", message->change_id);
}

#define URL "https://lists.x.org/r/"

static void
test_lineage(void)
{
	static const Case cases[] = {
		{ "", "v1: " URL "a@x.org", "a@x.org" },
		{ "",
		  "- Link to v2: " URL "b%40x.org/T/#u\n- Link to v1: " URL
		  "a@x.org/",
		  "b@x.org a@x.org" },
		{ "", "Changes since the RFC:\n  " URL "a@x.org", "a@x.org" },
		{ "",
		  "It is faster. The previous version is at <" URL "a@x.org>.",
		  "a@x.org" },
		{ "",
		  "Changes since v1 [2]:\n\n[1] " URL "b@x.org\n[2] " URL
		  "a@x.org",
		  "a@x.org" },
		{ "", "Link: " URL "a@x.org # v1", "a@x.org" },
		{ "", "Supersedes: <a@x.org> b@x.org", "a@x.org b@x.org" },
		{ "", "Based-on: <a@x.org>\nBased-on: " URL "b@x.org/",
		  "needs a@x.org needs b@x.org" },
		{ "", DIFF "prerequisite-message-id: a@x.org",
		  "needs a@x.org" },
		{ "", "> Based-on: <a@x.org>", "" },
		{ "", "Link: " URL "a@x.org", "" },
		{ "", "It depends on v3 of the timers:\n" URL "a@x.org", "" },
		{ "", "Based on v2: " URL "a@x.org", "" },
		{ "", "v2: " URL "b@x.org\n" URL "a@x.org", "b@x.org" },
		{ "", "> v1: " URL "a@x.org", "" },
		{ "", "v1: ann@x.org", "" },
		{ "", "prerequisite-change-id: 20240101-a-1f", "" },
		{ "Supersedes: <a@x.org>\n", "", "a@x.org" },
		{ "Subject: Re: x\n", "v1: " URL "a@x.org", "" },
		{ "", DIFF " v1: " URL "a@x.org\n---\nchange-id: 20240101-a-1f",
		  "change 20240101-a-1f" },
	};

	CHECK(cases, show_lineage);
}

static void
show_patch_count(const MailMessage *message, GString *out)
{
	g_string_printf(out, "%u", message->patches->len);
}

static void
test_cover_diffs(void)
{
	static const Case cases[] = {
		{ "Subject: [PATCH 0/2] x\n", "In all:\n" DIFF, "0" },
		{ "Subject: x\n", "Interdiff against v1:\n" DIFF, "0" },
		{ "Subject: Re: [PATCH 0/2] x\n", "Or so:\n" DIFF, "1" },
		{ "Subject: [PATCH v2] x\n",
		  "Why.\n---\nInterdiff against v1:\n  --- a/y.c\n  +++ b/y.c\n  @@ -1 +1 @@\n  -a\n  +b\n\n" DIFF,
		  "1" },
	};

	CHECK(cases, show_patch_count);
}

static void
show_date(const MailMessage *message, GString *out)
{
	char buffer[DATE_SIZE];

	g_string_assign(out, date_format_time(message->sent_at, buffer));
}

static void
test_dates(void)
{
	static const Case cases[] = {
		{ "Date: 5 Jan 99 9:07 METDST\n", "", "1999-01-05T07:07:00Z" },
		{ "Date: Wed, 5 Jan 00 09:07:01\n JST\n", "",
		  "2000-01-05T00:07:01Z" },
		{ "Date: Wed Jan  5 09:07:01 EST 2000\n", "",
		  "2000-01-05T14:07:01Z" },
		{ "Date: Monday, January 5, 2004 9:07\n", "",
		  "2004-01-05T09:07:00Z" },
		{ "Date: 05-Jan-2004 09:07:01 +200\n", "",
		  "2004-01-05T07:07:01Z" },
		{ "Date: 2004-01-05 09:07:01 -03:30\n", "",
		  "2004-01-05T12:37:01Z" },
		{ "Date: 5 Jan 99 9:07 MET DST\n", "", "1999-01-05T07:07:00Z" },
		{ "Date: 5 Jan 99 9:07 +0300 MET DST\n", "",
		  "1999-01-05T06:07:00Z" },
		{ "Date: 5 Jan 2004 9:07 GMT+2\n", "", "2004-01-05T07:07:00Z" },
		{ "Date: 5 Jan 2004 9:07 -03\n", "", "2004-01-05T12:07:00Z" },
		{ "Date: 5 Jan 2004 9:07+0100\n", "", "2004-01-05T08:07:00Z" },
		{ "Date: 5 Jan 2004 9:07 -0030(X)\n", "",
		  "2004-01-05T09:37:00Z" },
		{ "Date: Monday, January 5, 2004 9:07 PM\n", "",
		  "2004-01-05T21:07:00Z" },
		{ "Date: 5 Jan 2004 12:07 AM EST\n", "",
		  "2004-01-05T05:07:00Z" },
		{ "Date: 1/15/2004 09:07\n", "", "2004-01-15T09:07:00Z" },
		{ "Date: Tue, 6 Jan 2004 09:07:01 +0100 (EST)\n", "",
		  "2004-01-06T08:07:01Z" },
		{ "Date: 5 Jan 100 09:07\nReceived: by x;5 Jan 2000 10:00 +0000\n",
		  "", "2000-01-05T10:00:00Z" },
		{ "Date: 05.01.2004 09:07\nReceived: by x; 5 Jan 2004 10:00 +0000\n",
		  "", "2004-01-05T10:00:00Z" },
		{ "Date: 1 Jan 1970 00:00\nReceived: by x; 1 May 2004 10:00\n",
		  "", "2004-05-01T10:00:00Z" },
		{ "Date: 1 Jan 2002 00:00\nReceived: by x; 1 May 2004 10:00\n",
		  "", "2004-05-01T10:00:00Z" },
	};

	CHECK(cases, show_date);
}

static void
show_ids(const MailMessage *message, GString *out)
{
	g_autofree char *ancestors = g_strjoinv(" ", message->references);

	g_string_printf(out, "%s|%s", message->message_id, ancestors);
}

static void
test_ids(void)
{
	static const Case cases[] = {
		{ "Message-ID: <<a\n b@x>>\n", "", "ab@x|" },
		{ "Message-ID: a@x (by relay)\n", "", "a@x|" },
		{ "Message-ID: <caf\xe9@x>\n", "", "caf%E9@x|" },
		{ "In-Reply-To: 2@x\nReferences: 3@x, 2@x\n", "",
		  "1@x.org|3@x 2@x" },
		{ "In-Reply-To: from ann@x.org\n", "", "1@x.org|" },
		{ "In-Reply-To: <2@x>; from <ann@x.org> on Monday\n", "",
		  "1@x.org|2@x" },
		{ "In-Reply-To: Message from Ann <2@x>\n", "", "1@x.org|" },
		{ "In-Reply-To: Ann <ann@x.org>'s message <2@x>\nTo: ann@x.org\n",
		  "", "1@x.org|2@x" },
		{ "In-Reply-To: <2@x> (Ann <ann@x.org>)\n", "", "1@x.org|2@x" },
		{ "References: =?utf-8?q?=3C3@x=3E_=3C2?= =?utf-8?q?@x=3E?=\n",
		  "", "1@x.org|3@x 2@x" },
		{ "References: <3@x> <2\n 2@x> <4@\n", "", "1@x.org|3@x 22@x" },
		{ "References: <2@x> <3@x> <4@x>\nIn-Reply-To: <2@x>\n", "",
		  "1@x.org|4@x 3@x 2@x" },
		{ "References: <ann@x.org> <2@x>\nDate: 1 Jan 1999\n", "",
		  "1@x.org|2@x" },
	};

	CHECK(cases, show_ids);
}

static void
show_body(const MailMessage *message, GString *out)
{
	g_string_assign(out, message->body);
}

static void
test_charsets(void)
{
	static const Case cases[] = {
		{ TEXT("gb2312"), "\xe9\x46\xc1\xaa", "镕联" },
		{ TEXT("gb2312"), "\xc2\xac\xd0\xa1", "卢小" },
		{ TEXT("gb2312"), "已经是", "已经是" },
		{ TEXT("ks_c_5601-1987"), "\xb9\xe6", "방" },
		{ TEXT("x-sjis"), "\x87\x40\x93\xfa", "①日" },
		{ TEXT("big5"), "\xa4\xa4\xa4\xe5", "中文" },
		{ TEXT("euc-jp"), "\xc6\xfc\xcb\xdc", "日本" },
		{ TEXT("iso-2022-jp"), "\033$BF|K\\\033(B \xff", "日本 ?" },
		{ "Content-Transfer-Encoding: base64\n", "//5jAAAAYQBmAOkA",
		  "café" },
		{ TEXT("utf-16le") "Content-Transfer-Encoding: base64\n",
		  "YwBhAGYA6QA=", "café" },
		{ TEXT("shift_jis"), "a\\n", "a\\n" },
		{ TEXT("iso-8859-1"), "café", "café" },
		{ TEXT("cp949"), "a\xa2\xe8", "a㉾" },
		{ TEXT("iso-2022-cn-ext"), "a\x0e", "a\x0e" },
		{ TEXT("utf-8"), "a\xf4\x90\x80\x80", "a����" },
		{ TEXT("utf-7"), "caf+AOk-", "café" },
		{ TEXT("windows-1251"), "\xe4\xe0", "да" },
		{ TEXT("win-1251"), "\xe4\xe0", "да" },
		{ TEXT("cp932"), "\x93\xfa", "日" },
		{ TEXT("Shift-JIS"), "\x93\xfa\\n", "日\\n" },
		{ TEXT("Cp1252"), "café", "café" },
		{ TEXT("ISO8859-1"), "it\x92s", "it’s" },
		{ TEXT("utf-16"), "plain after all", "plain after all" },
		{ TEXT("iso8859_2"), "\xb3", "ł" },
		{ TEXT("iso-8859-2"), "łódź", "łódź" },
		{ TEXT("euc-kr"), "caf\xe9 au lait", "café au lait" },
		{ TEXT("utf-8"), "\xef\xbb\xbfét\xe9\r\r\nx\ry", "ét?\nx\ny" },
	};

	CHECK(cases, show_body);
}

static void
test_layouts(void)
{
	static const Case cases[] = {
		{ "Content-Transfer-Encoding: BASE64\n",
		  "YQ==\nYmM\n-- \nA footer", "abc\n-- \nA footer" },
		{ "Content-Transfer-Encoding: base64\n", "Not encoded, really.",
		  "Not encoded, really." },
		{ "Content-Transfer-Encoding: quoted-printable\n",
		  "a= \r\nb =3d c == d =", "ab = c == d" },
		{ "Content-Transfer-Encoding: base64;\n", "YWJj", "abc" },
		{ "Content-Transfer-Encoding: \"base64\"\n", "YWJj", "abc" },
		{ "Content-Type: text\n", "a", "a" },
		{ "Content-Type: multipart/mixed\n boundary=b\n",
		  "--b\n\na\n--b--", "a" },
		{ "Content-Disposition: inline; filename=x.patch\n", "quilt",
		  "quilt" },
		{ "Content-Type: multipart/mixed\n", "a", "a" },
		{ MIXED, "--b \n\na\n--bb\n--b\nno header\n--b--\nepilogue",
		  "a\n--bb\n\nno header" },
		{ MIXED,
		  "--b\nContent-Type: text/html\n\n<p>a</p>\n--b\n\nfooter\n--b--",
		  "a\n\nfooter" },
		{ "Content-Type: multipart/alternative; boundary=b\n",
		  "--b\n\n \n--b\nContent-Type: text/html\n\nrich\n--b--",
		  "rich" },
		{ "Content-Type: multipart/alternative; boundary=b\n",
		  "--b\nContent-Type: text/html\n\nrich\n--b\n\nplain\n--b--",
		  "plain" },
		{ "Content-Type: multipart/signed; boundary=b=1\n",
		  "--b=1\n\na\n--b=1\nContent-Type: application/pgp-signature\n\nx\n--b=1--",
		  "a" },
		{ MIXED,
		  "--b\nContent-Type: message/rfc822\n\nSubject: s\n\ninner\n--b\n\nouter\n--b--",
		  "outer\n\n---------- Forwarded message ----------\nSubject: s\n\ninner" },
		{ "Content-Type: text/html\n",
		  "<meta charset=koi8-r><title>t</title><div>\xc4\xc1 <b>a</b> <i>b</i> < c</div>"
		  "<blockquote>q<br>r</blockquote><pre>x\n y</pre>",
		  "да a b < c\n\n> q\n> r\n\nx\n y" },
		{ "Content-Type: text/plain; format=Flowed\n",
		  "> a \n> b \nc \n-- \nd", "> a b \nc \n-- \nd" },
		{ "Content-Type: text/plain; format=flowed\n",
		  "--- x\n+++ x\n@@ -1,2 +1,2 @@\n-a \n+b\n  c\n",
		  "--- x\n+++ x\n@@ -1,2 +1,2 @@\n-a \n+b\n c" },
		{ "", "a\nbegin 644 x.txt\n#86)C\n`\nend\nb", "a\nb" },
	};

	CHECK(cases, show_body);
}

#define NO_ADDRESSES                                                                 \
	"A crash at inode.c, or boom at run.sh:12. Look at configure.ac or x.org. "  \
	"The rule at Makefile.in, its twin at meson.build, the node at entry.next. " \
	"It is hosted at x.org, mine at x.org/a, yours at www.x.org; oops at a_b.in"
#define BINARY                                                                 \
	"diff --git a/i@2x.png b/i@2x.png\nGIT binary patch\nliteral 8\nHc<a@b>|Ns9\n"

static void
test_redaction(void)
{
	static const Case cases[] = {
		{ "", "'o'neil@x.co.uk', (zoé@bücher.de); mailto:a@x.org?s",
		  "'[email]', ([email]); mailto:[email]?s" },
		{ "", "+a@x.org\n-b@x.org\n--cc=c@x.org",
		  "+[email]\n-[email]\n--cc=[email]" },
		{ "", "dev-owner+M1=ann=y.org@x.org \"a b\"@x.org",
		  "[email] [email]" },
		{ "", "a@10.0.0.1 a@[10.0.0.1] <1$2/3@host>",
		  "[email] [email] <[email]>" },
		{ "", "请写给a@x.org谢谢", "请写给[email]谢谢" },
		{ "", "a(a)x.org <a at x.org> ?to=a%40x.org",
		  "[email] <[email]> ?to=[email]" },
		{ "", "https://x.org/u?m=a@x.org",
		  "https://x.org/u?m=[email]" },
		{ "", "https://lore.kernel.org/r/1-a@x.org/ b@x.org",
		  "https://lore.kernel.org/r/1-a@x.org/ [email]" },
		{ "", "https://postgr.es/m/1%40x.org",
		  "https://postgr.es/m/1%40x.org" },
		{ "", "https://lore.kernel.org/all/?q=f:a@x.org",
		  "https://lore.kernel.org/all/?q=f:[email]" },
		{ "",
		  "me@box:~$ f@GLIBC_2.2.5 lib@1.2.3 a <@ b> +@app.route at heap.c",
		  "me@box:~$ f@GLIBC_2.2.5 lib@1.2.3 a <@ b> +@app.route at heap.c" },
		{ "Content-Type: text/html\n", "a&#64;x<b>.org</b>",
		  "[email]" },
		{ "", "Ask ann at x.org, a.b at x.co.za or (me at X.Info).",
		  "Ask [email], [email] or ([email])." },
		{ "", "> hang at x.sh wrote:\nan.n at x.rs jan at x.pl",
		  "> [email] wrote:\n[email] [email]" },
		{ "", NO_ADDRESSES, NO_ADDRESSES },
		{ "", "a at x.org\n" DIFF "+b at x.org\n\nc at x.org",
		  "[email]\n" DIFF "+b at x.org\n\n[email]" },
		{ "", BINARY "\n<a@b>", BINARY "\n<[email]>" },
		{ "", "--- a/a@x.org\n+++ b/a@x.org\n" HUNK,
		  "--- a/[email]\n+++ b/[email]\n@@ -1 +1 @@\n-a\n+b" },
	};

	CHECK(cases, show_body);
}

static void
show_bytes(const MailMessage *message, GString *out)
{
	for (guint i = 0; i < message->patches->len; i++)
		g_string_append(
			out, or_dash(((MailPatch *)message->patches->pdata[i])
					     ->bytes));
	g_string_append_c(out, '.');
}

static void
test_posted_bytes(void)
{
	static const Case cases[] = {
		{ "", "Caf\xe9.\n" DIFF, "-." },
		{ "", DIFF "+é\n", "-." },
		{ TEXT("iso-8859-1"), "Caf\xe9.\n" DIFF "+\xe9\n",
		  DIFF "+\xe9\n." },
		{ TEXT("utf-8"), DIFF "+\xe9 zo\xe9@x.org\n",
		  DIFF "+\xe9 [email]\n." },
		{ "", DIFF "+c\r\n+d\re\n", DIFF "+c\r\n+d\re\n." },
		{ "", "--- a/x\r\n+++ b/x\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n",
		  "-." },
		{ "", "--- a/x\r\n+++ b/x\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\r\n",
		  "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\r\n." },
		{ MIXED,
		  "--b\n\n" DIFF "\nOr:\n" DIFF
		  "+\xe9\n" FILE_NAMED("filename=p") DIFF "+\xe8\n--b--",
		  "-" DIFF "+\xe9\n" DIFF "+\xe8." },
	};

	CHECK(cases, show_bytes);
}

static void
show_clean(const MailMessage *message, GString *out)
{
	g_string_assign(out, message->body_clean);
}

static void
test_own_words(void)
{
	static const Case cases[] = {
		{ "",
		  "Hi.\nOn 3 May 2004, Ann\n<a@x.org> wrote:\n[...]\n> q\nA\n\n>> r\n\nB",
		  "Hi.\n\nA\n\nB" },
		{ "", "Ann writes:\n| q\n\nA\n| 1 | 2 |", "A\n| 1 | 2 |" },
		{ "", ">>>>> Ann writes:\n Ann> q\n\ntest=> select",
		  "test=> select" },
		{ "", "Consider this:\n> q", "Consider this:" },
		{ "",
		  "A\n---\n x.c | 2 +-\n 1 file changed\n create mode 1 x\n\n" DIFF
		  "-- \n2.39.0\n\nB",
		  "A\n\nB" },
		{ "", " id | n\n 1  | 2", " id | n\n 1  | 2" },
		{ "", "A\n\n-----Original Message-----\nFrom: B\n\nq", "A" },
		{ "", "A\n________\nFrom: B\nSent: Monday\n\nq", "A" },
		{ "", "-----Original Message-----\nFrom: B\n\n> q\nA", "A" },
		{ "", "----- Original Message -----\n> q\nA\n> r\nB",
		  "A\n\nB" },
		{ "", "A\n-- \nAnn\n----- Mail original -----\n\n| q\nB",
		  "A\n\nB" },
		{ "",
		  "A\n--- Original Message ---\nOn 3 May, B wrote:\n\n> q\nC",
		  "A\n\nC" },
		{ "", "I answer inline.\n\nFrom: B\nSent: Monday\n> q\nA",
		  "I answer inline.\n\nA" },
		{ "", "Yes.\n-----Original Message-----\nFrom: B\n\n> q\nB's",
		  "Yes." },
		{ "", "-----Original Message-----\nFrom: B\n\nB's\n> q\nB's",
		  "" },
		{ "", "A\n-- \nAnn\n\n__________\ndev mailing list\nx", "A" },
		{ "", "A\n--\n1\n2\n3\n4\n5\n6", "A" },
		{ "", "A\n--\n1\n2\n3\n4\n5\n6\n7",
		  "A\n--\n1\n2\n3\n4\n5\n6\n7" },
		{ "",
		  "-----BEGIN PGP SIGNED MESSAGE-----\nHash: x\n\n- - a\n-----BEGIN PGP SIGNATURE-----\nx",
		  "- a" },
	};

	CHECK(cases, show_clean);
}

static void
show_files(const MailMessage *message, GString *out)
{
	for (guint i = 0; i < message->patches->len; i++) {
		const MailPatch *patch = message->patches->pdata[i];

		g_string_append_printf(out, "%s+%u-%u ", patch->filename,
				       patch->added, patch->removed);
	}
	for (guint i = 0; i < message->attachments->len; i++) {
		const MailAttachment *file = message->attachments->pdata[i];

		g_string_append_printf(out, "%s=%.9s ", file->filename,
				       or_dash(file->text));
	}
}

static void
test_files(void)
{
	static const Case cases[] = {
		{ "", DIFF "Only in a: y\n\n" DIFF "\nOr else:\n\n" DIFF,
		  "inline-1+2-2 inline-2+1-1" },
		{ MIXED,
		  FILE_NAMED("filename=x.patch") DIFF FILE_NAMED(
			  "filename=x.patch") DIFF "--b\n\n" DIFF,
		  "inline-1+1-1 x.patch+1-1 x.patch (2)+1-1" },
		{ MIXED,
		  FILE_NAMED(
			  "filename*0*=utf-8''caf%C3;\n filename*1*=%A9.diff")
			  DIFF,
		  "café.diff+1-1" },
		{ MIXED, FILE_NAMED("filename=\"=?utf-8?q?caf=C3=A9?=\"") DIFF,
		  "café+1-1" },
		{ MIXED,
		  FILE_NAMED(
			  "filename=\"=?utf-8?b?YQ==?=\n =?utf-8?b?LmRpZmY=?=\"")
			  DIFF,
		  "a.diff+1-1" },
		{ MIXED, FILE_NAMED("filename=\"caf\xe9?\"") DIFF,
		  "café?+1-1" },
		{ MIXED, FILE_NAMED("filename=my fix.diff") DIFF,
		  "my fix.diff+1-1" },
		{ MIXED, FILE_NAMED("filename=\"C:\\\\tmp\\\\x.diff\"") DIFF,
		  "x.diff+1-1" },
		{ MIXED,
		  "--b\nContent-Type: message/rfc822; name=1.patch\n\nFrom: a\n\n" DIFF,
		  "1.patch+1-1" },
		{ MIXED, FILE_NAMED("size=1") DIFF, "attachment-1+1-1" },
		{ MIXED, FILE_NAMED("filename=old.diff") "3c3\n< a\n---\n> b\n",
		  "old.diff+0-0" },
		{ MIXED, FILE_NAMED("filename=0000-cover.patch") "Words\n--b--",
		  "0000-cover.patch=Words" },
		{ MIXED, FILE_NAMED("filename=regression.diffs") DIFF,
		  "regression.diffs=--- a/src" },
		{ MIXED, FILE_NAMED("filename=t.sh") "patch <<E\n" DIFF,
		  "t.sh=patch <<E" },
		{ MIXED, FILE_NAMED("filename=\"a@x.org\"") "b@x.org\n--b--",
		  "[email]=[email]" },
		{ MIXED, FILE_NAMED("filename=x.png") "\x89PNG\1\2",
		  "x.png=-" },
		{ "", "begin 644 x.txt\n#86)C\n`\nend\n", "x.txt=abc" },
		{ "", "begin 644 x.txt\n#86)\n#86)C\n\nend\n", "x.txt=ab@abc" },
	};

	CHECK(cases, show_files);
}

static void
show_anchors(const MailMessage *message, GString *out)
{
	for (guint i = 0; i < message->anchors->len; i++) {
		MailAnchor anchor =
			g_array_index(message->anchors, MailAnchor, i);

		g_string_append_printf(out, "%c:%s=%s ", anchor.origin[0],
				       anchor.kind, anchor.value);
	}
}

static void
test_anchors(void)
{
	static const Case cases[] = {
		{ "Subject: BUG #1234: cve-2024-12345\n", "bug 1234, bug 2",
		  "s:bug=1234 s:cve=CVE-2024-12345" },
		{ "",
		  "(src/a/b.c:12), ../p/contrib/Makefile, src/a/ lib/x.c\n> doc/q.sgml\n" DIFF,
		  "b:file=src/a/b.c b:file=contrib/Makefile p:file=src/x.c" },
		{ "",
		  "commits ABC1234, def5678 and 1234567; deadbe1 alone, commit defaced",
		  "b:commit=abc1234 b:commit=def5678" },
		{ "", "Run git show abc1234~1 as 1234abc (\"Fix\") did",
		  "b:commit=abc1234 b:commit=1234abc" },
		{ "",
		  "https://x.org/?p=p.git;a=commitdiff;h=1234567 https://x.org/?a=blob;h=abc1234",
		  "b:commit=1234567" },
		{ "",
		  "https://commitfest.postgresql.org/45/4321/ CF entry #77 https://commitfest.postgresql.org/45/",
		  "b:commitfest=4321 b:commitfest=77" },
		{ "",
		  "PG17, PostgreSQL 9.6.2, REL_12_STABLE, REL9_4_1, in v16, pg-20",
		  "b:release=17 b:release=9.6 b:release=12 b:release=9.4 b:release=16 b:release=20" },
		{ "",
		  "PostgreSQL 8.4, PG25, 17 rows, attached v15, the v14 patch, v13-0001",
		  "" },
		{ "Subject: [PATCH v12] x\n", DIFF, "p:file=src/x.c" },
	};

	CHECK(cases, show_anchors);
}

static void
test_series(void)
{
	static const char *const names[][2] = {
		{ "fix-v3.patch", "3/-1" },
		{ "fix_V3.1.diff.gz", "3.1/-1" },
		{ "v2_fix.patch", "2/-1" },
		{ "brin-v05-opclass.patch", "05/-1" },
		{ "on_dup.v3.2013_09_10.patch", "3/-1" },
		{ "fix.patch.v4", "4/-1" },
		{ "fix-20251114.patch", "20251114/-1" },
		{ "fix-20251399.patch", "-/-1" },
		{ "fix-0.12.patch", "0.12/-1" },
		{ "fix-9.0.1.patch", "-/-1" },
		{ "uuidv7.patch", "-/-1" },
		{ "fix-v17.patch", "-/-1" },
		{ "fix-v18-v2.patch", "2/-1" },
		{ "fix-v12.patch", "12/-1" },
		{ "v17-0003-Fix.patch", "17/3" },
		{ "vacuum-0001-Fix.patch", "-/1" },
		{ "fix-v2-0001.patch", "2/1" },
		{ "0002-Fix-v4.patch", "4/2" },
		{ "0001-Drop-protocol-v2-code.patch", "-/1" },
		{ "fix-2013-0910.patch", "-/-1" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *body = g_strdup_printf(
			FILE_NAMED("filename=%s") "%s", names[i][0], DIFF);
		g_autoptr(MailMessage) message = parse(MIXED, body);
		const MailPatch *patch = message->patches->pdata[0];
		g_autofree char *got = g_strdup_printf(
			"%s/%d", or_dash(patch->version), patch->part);

		if (!g_str_equal(got, names[i][1]))
			report("%s: got %s, not %s", names[i][0], got,
			       names[i][1]);
	}
}

static void
test_bare_numbers(void)
{
	static const char *const names[] = { "dp-3.patch",    "part1.diff",
					     "part2.diff",    "down-9.patch",
					     "DP-5.patch.gz", "down-8.patch",
					     "once-2.patch" };
	static const gint64 messages[] = { 1, 1, 1, 1, 2, 2, 2 };
	static const char *const want[] = { "3", NULL, NULL, NULL,
					    "5", NULL, NULL };
	char *versions[G_N_ELEMENTS(names)];

	series_from_thread(names, messages, G_N_ELEMENTS(names), versions);
	for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
		g_assert_cmpstr(versions[i], ==, want[i]);
		g_free(versions[i]);
	}
}

static void
test_chunks(void)
{
	static const int paragraphs[] = { 500, 500, 500, 1000, 900, 4000 };
	static const glong want[] = { 1504, 1000, 900, 1500, 1500, 1000 };
	g_autoptr(GString) body = g_string_new(NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(paragraphs); i++) {
		for (int j = 0; j < paragraphs[i]; j++)
			g_string_append(body, "é");
		g_string_append(body, "\n\n");
	}

	g_autoptr(MailMessage) message = parse("Subject: s\n", body->str);

	g_assert_cmpuint(message->chunks->len, ==, G_N_ELEMENTS(want));
	for (gsize i = 0; i < G_N_ELEMENTS(want); i++) {
		MailChunk chunk = g_array_index(message->chunks, MailChunk, i);

		g_assert_cmpint(
			g_utf8_strlen(message->body_clean + chunk.offset,
				      chunk.length),
			==, want[i]);
	}
}

static void
test_deep_nesting(void)
{
	g_autoptr(GString) body = g_string_new("--b\n");

	for (int depth = 0; depth < 1000; depth++)
		g_string_append_printf(
			body,
			"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n",
			depth, depth);
	g_string_append(body, "\nThe heart of it.");

	g_autoptr(MailMessage) message = parse(MIXED, body->str);

	g_assert_true(g_str_has_suffix(message->body, "The heart of it."));
	g_assert_cmpuint(message->warnings->len, ==, 1);
}

/* Each of these, given to GMime whole, ends the process or takes minutes. */
static void
test_long_fields(void)
{
	static const char *const fields[][3] = {
		{ "Subject: =?", "a", "?q?x?=\n" },
		{ "Subject: ", "=?a?q?x ", "\n" },
		{ "Content-Type: text/plain; name*=", "a", "''x\n" },
		{ "Content-Type: text/plain; name=", "=?a?q?x ", "\n" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		g_autoptr(GString) field = g_string_new(fields[i][1]);

		while (field->len < 16 << 20)
			g_string_append_len(field, field->str,
					    (gssize)field->len);
		g_string_prepend(field, fields[i][0]);
		g_string_append(field, fields[i][2]);

		g_autoptr(MailMessage) message = parse(field->str, "Kept.");

		g_assert_cmpstr(message->body, ==, "Kept.");
	}
}

static void
test_refusals(void)
{
	g_autofree char *huge = g_malloc0(MAIL_MAX_BYTES + 1);
	g_autoptr(GError) too_large = NULL;
	g_autoptr(GError) not_mail = NULL;

	g_assert_null(
		mail_parse(rules, huge, MAIL_MAX_BYTES + 1, 0, &too_large));
	g_assert_error(too_large, ANNALS_ERROR, ANNALS_ERROR_LIMIT);
	g_assert_null(mail_parse(rules, "Words.\n", 7, 0, &not_mail));
	g_assert_error(not_mail, ANNALS_ERROR, ANNALS_ERROR_INVALID);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	rules = mail_rules_new(profile_get("postgresql", NULL));
	g_test_add_func("/mail/senders", test_senders);
	g_test_add_func("/mail/subjects", test_subjects);
	g_test_add_func("/mail/prefixes", test_prefixes);
	g_test_add_func("/mail/lineage", test_lineage);
	g_test_add_func("/mail/cover-diffs", test_cover_diffs);
	g_test_add_func("/mail/dates", test_dates);
	g_test_add_func("/mail/ids", test_ids);
	g_test_add_func("/mail/charsets", test_charsets);
	g_test_add_func("/mail/layouts", test_layouts);
	g_test_add_func("/mail/redaction", test_redaction);
	g_test_add_func("/mail/posted-bytes", test_posted_bytes);
	g_test_add_func("/mail/own-words", test_own_words);
	g_test_add_func("/mail/files", test_files);
	g_test_add_func("/mail/anchors", test_anchors);
	g_test_add_func("/mail/series", test_series);
	g_test_add_func("/mail/bare-numbers", test_bare_numbers);
	g_test_add_func("/mail/chunks", test_chunks);
	g_test_add_func("/mail/deep-nesting", test_deep_nesting);
	g_test_add_func("/mail/long-fields", test_long_fields);
	g_test_add_func("/mail/refusals", test_refusals);
	return g_test_run();
}
