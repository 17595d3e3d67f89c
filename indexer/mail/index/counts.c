#include "indexer/mail/index/counts.h"

#include "indexer/mail/index/pairs.h"

#define FIRST_SLOTS 1024

/* An open hash table, at most half full. Keys are hashes already. */
typedef struct {
	WordCount *slots;
	guint32 mask, used;
	WordPairs pairs;
} Table;

static inline WordCount *
find_slot(const Table *table, WordKey key)
{
	guint32 at = (guint32)key & table->mask;

	while (table->slots[at].key && table->slots[at].key != key)
		at = (at + 1) & table->mask;
	return &table->slots[at];
}

static void
grow(Table *table)
{
	guint32 size = (table->mask + 1) * 4;
	Table larger = { g_new0(WordCount, size), size - 1, table->used,
			 table->pairs };

	for (guint32 i = 0; i <= table->mask; i++)
		if (table->slots[i].key)
			*find_slot(&larger, table->slots[i].key) =
				table->slots[i];
	g_free(table->slots);
	*table = larger;
}

/* "field" is one of the masks of a posting's uses. */
static inline void
count_key(Table *table, WordKey key, guint field)
{
	if (table->used > table->mask / 2)
		grow(table);

	WordCount *slot = find_slot(table, key);
	table->used += !slot->key;
	slot->key = key;
	if ((slot->uses & field) != field)
		slot->uses += field & -field;
}

static guint32
count_text(Table *table, const char *text, guint field)
{
	WordScan scan = words_scan(text, strlen(text));
	guint32 words = 0;

	for (const WordKeys *word; (word = words_next(&scan)); words++) {
		/* The own words are in the body too. */
		if (field != USES_OWN)
			word_pairs_add(&table->pairs, word->key);
		count_key(table, word->key, field);
		for (const WordKey *part = word->parts; *part; part++)
			count_key(table, *part, field);
	}
	return words;
}

/* The names of a diff in the body have been counted there. */
static guint32
count_name(Table *table, const MailPatch *patch, const char *name)
{
	if (patch->body_offset < 0)
		return count_text(table, name, USES_ANYWHERE);
	word_pairs_add_text(&table->pairs, name);
	return 0;
}

/* In the order of SQL_ALL_TEXT, since a phrase may run from one to the next. */
static guint32
count_files(Table *table, const MailMessage *message)
{
	guint32 words = 0;

	for (guint i = 0; i < message->attachments->len; i++) {
		const MailAttachment *file = message->attachments->pdata[i];

		words += count_text(table, file->filename, USES_ANYWHERE);
		if (file->text)
			words += count_text(table, file->text, USES_ANYWHERE);
	}
	for (guint i = 0; i < message->patches->len; i++) {
		const MailPatch *patch = message->patches->pdata[i];

		words += count_name(table, patch, patch->filename);
		for (char **path = patch->paths; *path; path++)
			words += count_name(table, patch, *path);
	}
	return words;
}

WordCounts
word_counts(const MailMessage *message)
{
	Table table = { .slots = g_new0(WordCount, FIRST_SLOTS),
			.mask = FIRST_SLOTS - 1 };
	WordCounts counts = { 0 };
	WordKey whole_subject = words_whole_key(message->subject_key);

	/* A reply did not choose its subject, so it is as good as quoted. */
	count_text(&table, message->subject,
		   message->is_reply ? USES_ANYWHERE : USES_SUBJECT);
	if (whole_subject && !message->is_reply)
		count_key(&table, whole_subject, USES_SUBJECT);
	counts.own_words = count_text(&table, message->body_clean, USES_OWN);
	counts.all_words = count_text(&table, message->body, USES_ANYWHERE);
	counts.all_words += count_files(&table, message);
	counts.pairs = word_pairs_finish(&table.pairs);

	counts.words = g_new(WordCount, table.used + 1);
	for (guint32 i = 0; i <= table.mask; i++)
		if (table.slots[i].key)
			counts.words[counts.distinct++] = table.slots[i];
	g_free(table.slots);
	return counts;
}
