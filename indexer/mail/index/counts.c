#include "indexer/mail/index/counts.h"

#define FIRST_SLOTS 1024

/* An open hash table, at most half full. Keys are hashes already. */
typedef struct {
	WordCount *slots;
	guint32 mask, used;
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
	Table larger = { g_new0(WordCount, size), size - 1, table->used };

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
		count_key(table, word->key, field);
		for (const WordKey *part = word->parts; *part; part++)
			count_key(table, *part, field);
	}
	return words;
}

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

		if (patch->body_offset >= 0)
			continue;
		words += count_text(table, patch->filename, USES_ANYWHERE);
		for (char **path = patch->paths; *path; path++)
			words += count_text(table, *path, USES_ANYWHERE);
	}
	return words;
}

WordCounts
word_counts(const MailMessage *message)
{
	Table table = { g_new0(WordCount, FIRST_SLOTS), FIRST_SLOTS - 1, 0 };
	WordCounts counts = { 0 };
	WordKey whole_subject = words_whole_key(message->subject_key);

	/* A reply did not choose its subject, so it is as good as quoted. */
	count_text(&table, message->subject,
		   message->is_reply ? USES_ANYWHERE : USES_SUBJECT);
	if (whole_subject && !message->is_reply)
		count_key(&table, whole_subject, USES_SUBJECT);
	counts.own_words = count_text(&table, message->body_clean, USES_OWN);
	counts.all_words = count_text(&table, message->body, USES_ANYWHERE) +
			   count_files(&table, message);

	counts.words = g_new(WordCount, table.used + 1);
	for (guint32 i = 0; i <= table.mask; i++)
		if (table.slots[i].key)
			counts.words[counts.distinct++] = table.slots[i];
	g_free(table.slots);
	return counts;
}
