#include "indexer/mail/authors/identity.h"

#include <xxhash.h>

/* An address with more is a list's or a robot's, and proves nothing. */
#define MAX_NAMES_OF_PERSON 3

/* Where strangers share a domain. */
static const char *const providers[] = {
	"126.com",     "163.com",	 "aol.com",    "fastmail.com",
	"foxmail.com", "gmail.com",	 "gmx.de",     "gmx.net",
	"hotmail.com", "googlemail.com", "icloud.com", "live.com",
	"mail.ru",     "outlook.com",	 "proton.me",  "protonmail.com",
	"qq.com",      "web.de",	 "yahoo.com",  "yandex.ru",
	NULL,
};

typedef struct {
	const Identity *identities;
	guint32 count;
	GPtrArray *names; /* as fold_name() gives them */
	Disjoint *groups;
} People;

static int
compare_words(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* "Ashgrove, Linus K." becomes "ashgrove linus". */
static char *
fold_name(const char *name)
{
	g_auto(GStrv) words = g_str_tokenize_and_fold(name, NULL, NULL);
	GString *folded = g_string_new(NULL);

	qsort(words, g_strv_length(words), sizeof *words, compare_words);
	for (char **word = words; *word; word++) {
		if (strlen(*word) == 1)
			continue;

		g_autofree char *plain = g_str_to_ascii(*word, "C");
		if (folded->len > 0)
			g_string_append_c(folded, ' ');
		g_string_append(folded, strchr(plain, '?') ? *word : plain);
	}
	if (folded->len == 0)
		g_string_append(folded, name);
	return g_string_free(folded, FALSE);
}

static gint64
key_of(const char *text)
{
	return text ? (gint64)(XXH3_64bits(text, strlen(text)) | 1) : 0;
}

IdentityKeys
identity_keys(const Identity *identity)
{
	g_autofree char *name = fold_name(identity->name);

	return (IdentityKeys){ key_of(name), key_of(identity->address) };
}

/* "j.doe+lists@example.org" becomes "jdoe". */
static char *
fold_user(const char *address)
{
	GString *user = g_string_new(NULL);

	for (const char *c = address; *c && *c != '@' && *c != '+'; c++)
		if (!g_ascii_ispunct(*c))
			g_string_append_c(user, *c);
	return g_string_free(user, FALSE);
}

/* A local part that stands in for a name has no space. */
static gboolean
has_full_name(const People *people, guint32 i)
{
	return strchr(people->identities[i].name, ' ') &&
	       strchr(people->names->pdata[i], ' ');
}

static GHashTable *
keys_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Joins those that bring the same key, which it takes over. */
static void
join_by_key(People *people, GHashTable *keys, char *key, guint32 i)
{
	gpointer other = NULL;

	if (g_hash_table_lookup_extended(keys, key, NULL, &other))
		disjoint_join(people->groups, i, GPOINTER_TO_UINT(other));
	g_hash_table_insert(keys, key, GUINT_TO_POINTER(i));
}

static void
join_by_address(People *people)
{
	g_autoptr(GHashTable) keys = keys_new();

	for (guint32 i = 0; i < people->count; i++)
		if (people->identities[i].address)
			join_by_key(people, keys,
				    g_strdup(people->identities[i].address), i);
}

/* By the position of each identity, while only addresses are joined. */
static guint *
count_full_names(const People *people)
{
	g_autoptr(GHashTable) seen = keys_new();
	guint *counts = g_new0(guint, people->count + 1);

	for (guint32 i = 0; i < people->count; i++) {
		guint32 group = disjoint_find(people->groups, i);

		if (has_full_name(people, i) &&
		    g_hash_table_add(
			    seen,
			    g_strdup_printf("%u %s", group,
					    (char *)people->names->pdata[i])))
			counts[group]++;
	}
	for (guint32 i = 0; i < people->count; i++)
		counts[i] = counts[disjoint_find(people->groups, i)];
	return counts;
}

/* One full name, with the same user name or the same private domain. */
static void
join_by_evidence(People *people)
{
	g_autoptr(GHashTable) keys = keys_new();
	g_autofree guint *full_names = count_full_names(people);

	for (guint32 i = 0; i < people->count; i++) {
		const char *address = people->identities[i].address;
		const char *at = address ? strrchr(address, '@') : NULL;
		const char *name = people->names->pdata[i];

		if (!at || !has_full_name(people, i) ||
		    full_names[i] > MAX_NAMES_OF_PERSON)
			continue;

		g_autofree char *user = fold_user(address);
		join_by_key(people, keys, g_strconcat(name, "\n", user, NULL),
			    i);
		if (!g_strv_contains(providers, at + 1))
			join_by_key(people, keys,
				    g_strconcat(name, "\n", at, NULL), i);
	}
}

/* Without an address, a sender is the only person of that name, if any. */
static void
join_by_name(People *people)
{
	g_autoptr(GHashTable) owners = keys_new();
	g_autoptr(GHashTable) shared =
		g_hash_table_new(g_str_hash, g_str_equal);

	for (guint32 i = 0; i < people->count; i++) {
		char *name = people->names->pdata[i];
		gpointer group =
			GUINT_TO_POINTER(disjoint_find(people->groups, i));
		gpointer other = NULL;

		if (!people->identities[i].address)
			continue;
		if (!g_hash_table_lookup_extended(owners, name, NULL, &other))
			g_hash_table_insert(owners, g_strdup(name), group);
		else if (other != group)
			g_hash_table_add(shared, name);
	}
	for (guint32 i = 0; i < people->count; i++) {
		const char *name = people->names->pdata[i];

		if (people->identities[i].address)
			continue;
		if (g_hash_table_remove(shared, name))
			g_hash_table_remove(owners, name);
		join_by_key(people, owners, g_strdup(name), i);
	}
}

Disjoint *
identities_group(const Identity *identities, guint32 count)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_full(count, g_free);
	People people = { identities, count, names, disjoint_new(count) };

	for (guint32 i = 0; i < count; i++)
		g_ptr_array_add(names, fold_name(identities[i].name));
	join_by_address(&people);
	join_by_evidence(&people);
	join_by_name(&people);
	return people.groups;
}
