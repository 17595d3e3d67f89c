/*
 * indexer/mail/input/mbox.c - the messages of a file: an mbox, or just one
 */
#include <sys/stat.h>

#include "common/text/utf8.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/input/reader.h"
#include "indexer/mail/input/separator.h"
#include "indexer/mail/parse/date.h"

#define HEAD_BYTES 65536

typedef struct {
	ItemReader reader;
	char *name; /* the path, in UTF-8 */
	Window *window;
	gint64 modified_at;
	gboolean is_started, is_done, is_empty, is_unescaped;
	gboolean is_single;  /* its name or place says so */
	gboolean of_commits; /* written by git format-patch */
} Mbox;

static char *
origin_of(const Mbox *mbox)
{
	return g_strdup_printf("%s:%zu", mbox->name, window_line(mbox->window));
}

static MailItem *
give_up(Mbox *mbox, const char *why)
{
	mbox->is_done = TRUE;
	return mail_item_problem(MAIL_ITEM_BAD_FILE, g_strdup(mbox->name), "%s",
				 why);
}

static MailItem *
skip_oversized(Mbox *mbox, gsize size)
{
	MailItem *item = mail_item_problem(MAIL_ITEM_BAD_FILE, origin_of(mbox),
					   "the message is larger than %zu MiB",
					   ENTRY_MAX_BYTES >> 20);

	for (;;) {
		window_skip(mbox->window, size - 1);
		size = separator_find(mbox->window, FALSE, HEAD_BYTES);
		if (size <= HEAD_BYTES)
			break;
	}
	window_skip(mbox->window, size);
	return item;
}

static MailItem *
read_from_mbox(Mbox *mbox)
{
	gsize size =
		separator_find(mbox->window, mbox->of_commits, ENTRY_MAX_BYTES);
	Span all = window_peek(mbox->window, size + 1);
	Span text = span_head(all, size);
	Separator separator = { 0 };

	if (size > ENTRY_MAX_BYTES)
		return skip_oversized(mbox, size);

	/* A part of a message would stand in the way of the whole one later. */
	if (size == all.size && window_problem(mbox->window))
		return give_up(mbox, window_problem(mbox->window));
	if (!size)
		return NULL;
	if (span_starts(text, "From "))
		separator = separator_parse(text);

	MailItem *item = mail_item_new(MAIL_ITEM_MESSAGE, origin_of(mbox));

	item->raw = mbox->is_unescaped ? entry_verbatim(text) : entry_raw(text);
	if (!separator.is_commit)
		item->arrived_at =
			separator.is_exact ?
				separator.time :
				mail_date_last_resort(
					entry_without_separator(text),
					separator.time);
	window_skip(mbox->window, size);
	return item;
}

static MailItem *
read_single(Mbox *mbox)
{
	Span text = window_peek(mbox->window, ENTRY_MAX_BYTES + 1);

	if (window_problem(mbox->window))
		return give_up(mbox, window_problem(mbox->window));
	if (text.size > ENTRY_MAX_BYTES)
		return give_up(mbox, "it is too large for one message");

	MailItem *item = mail_item_new(MAIL_ITEM_MESSAGE, g_strdup(mbox->name));

	text = entry_without_separator(text);
	item->raw = g_bytes_new(text.data, text.size);
	item->arrived_at = mail_date_last_resort(text, mbox->modified_at);
	mbox->is_done = TRUE;
	return item;
}

/* What does not begin as mail may be an mbox under a stray line or two. */
static MailItem *
read_past_junk(Mbox *mbox, Span head)
{
	gboolean is_html = span_starts(head, "<");
	gsize size =
		is_html ? 0 : separator_find(mbox->window, FALSE, HEAD_BYTES);

	if (window_problem(mbox->window))
		return give_up(mbox, window_problem(mbox->window));
	if (is_html)
		return give_up(
			mbox,
			"it is not mail, but HTML or XML\n"
			"hint: A download may have given a login or error page.");
	if (size > HEAD_BYTES ||
	    size == window_peek(mbox->window, size + 1).size)
		return give_up(
			mbox,
			"it is not mail: it begins with neither a \"From \" line nor a header\n"
			"hint: Give mbox or .eml files, maildirs or public-inbox repositories.");
	window_skip(mbox->window, size);
	return mail_item_problem(MAIL_ITEM_UNREADABLE, g_strdup(mbox->name),
				 "what comes before line %zu is not mail",
				 window_line(mbox->window));
}

static MailItem *
read_first(Mbox *mbox)
{
	Span all = window_peek(mbox->window, HEAD_BYTES), head = all;

	span_take(&head, UTF8_BOM);
	head = span_trim_start(head);
	window_skip(mbox->window, head.data - all.data);
	if (mbox->is_empty)
		return mail_item_problem(MAIL_ITEM_UNREADABLE,
					 g_strdup(mbox->name), "it is empty");
	if (!head.size)
		return read_from_mbox(mbox);

	Headers headers = headers_of_message(head);
	gboolean has_separator = span_starts(head, "From ");
	int fields = headers_count_essential(&headers);

	if (fields < (has_separator || mbox->is_single ? 1 : 2))
		return read_past_junk(mbox, head);
	if (mbox->is_single || (!has_separator && !strstr(mbox->name, "mbox")))
		return read_single(mbox);
	mbox->of_commits = has_separator && separator_parse(head).is_commit;
	return read_from_mbox(mbox);
}

static MailItem *
mbox_next(ItemReader *reader)
{
	Mbox *mbox = (Mbox *)reader;

	if (mbox->is_done)
		return NULL;
	if (mbox->is_started)
		return read_from_mbox(mbox);
	mbox->is_started = TRUE;
	return read_first(mbox);
}

static void
mbox_close(ItemReader *reader)
{
	Mbox *mbox = (Mbox *)reader;

	window_close(mbox->window);
	g_free(mbox->name);
	g_free(mbox);
}

ItemReader *
mbox_open(const char *path, gboolean in_maildir, gboolean is_unescaped)
{
	Mbox *mbox = g_new0(Mbox, 1);
	struct stat status;

	mbox->reader = (ItemReader){ mbox_next, mbox_close };
	mbox->name = g_utf8_make_valid(path, -1);
	mbox->window = window_open(path);
	mbox->is_unescaped = is_unescaped;
	mbox->is_single = in_maildir || g_str_has_suffix(path, ".eml") ||
			  g_str_has_suffix(path, ".EML");
	if (stat(path, &status) == 0) {
		mbox->modified_at = status.st_mtime;
		mbox->is_empty = S_ISREG(status.st_mode) && !status.st_size;
	}
	return &mbox->reader;
}
