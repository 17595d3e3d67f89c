#include "indexer/mail/authors/identity.h"

#include <xxhash.h>

#include "common/db/ids.h"

/* An address with more is a list's or a robot's, and proves nothing. */
#define MAX_NAMES_OF_PERSON 3

/* Every two words of a name make a key, so only the first few count. */
#define MAX_WORDS 8

#define NOBODY G_MAXUINT32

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
	Identity *identities; /* a copy: a borrowed address is taken away */
	guint32 count;
	const Bitset *mapped;
	GPtrArray *names; /* as fold_name() gives them */
	Disjoint *groups;
} People;

static int
compare_words(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A word of another script stays as it is. */
static char *
without_accents(const char *word)
{
	g_autofree char *plain = g_str_to_ascii(word, "C");

	return g_strdup(strchr(plain, '?') ? word : plain);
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

		g_autofree char *plain = without_accents(*word);
		if (folded->len > 0)
			g_string_append_c(folded, ' ');
		g_string_append(folded, plain);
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

/* Whether the user name has a word of the name, as "areed@" has "Reed". */
static gboolean
fits_address(const People *people, guint32 i)
{
	g_auto(GStrv) words = g_strsplit(people->names->pdata[i], " ", -1);
	g_autofree char *user = fold_user(people->identities[i].address);

	for (char **word = words; *word; word++)
		if (strlen(*word) > 2 ? strstr(user, *word) != NULL :
					(g_str_has_prefix(user, *word) ||
					 g_str_has_suffix(user, *word)))
			return TRUE;
	return FALSE;
}

/*
 * Two names are variants of one if they begin alike, as after a marriage, or
 * share a word and another word's initial, as "Dave Reed" and "Reed, David" do.
 */
static void
join_variants(People *people, GHashTable *keys, guint32 i)
{
	const Identity *identity = &people->identities[i];
	g_auto(GStrv) words =
		g_str_tokenize_and_fold(identity->name, NULL, NULL);
	guint count = MIN(g_strv_length(words), MAX_WORDS);

	for (guint w = 0; w < count; w++) {
		g_autofree char *word = without_accents(words[w]);

		for (guint other = 0; word[1] && other < count; other++) {
			g_autofree char *beside = without_accents(words[other]);

			if (other != w || w == 0)
				join_by_key(people, keys,
					    g_strdup_printf(
						    "%s %c", word,
						    other == w ? '^' : *beside),
					    i);
		}
	}
}

/*
 * Of those who share an address, the ones whose names can tell people apart. A
 * nickname cannot, nor can a name in another script than the others'.
 */
static Ids *
find_telling(const People *people, const Ids *sharers)
{
	g_autoptr(Ids) latin = ids_new();
	g_autoptr(Ids) others = ids_new();

	for (guint n = 0; n < sharers->len; n++) {
		guint32 i = ids_data(sharers)[n];

		if (has_full_name(people, i))
			ids_add(g_str_is_ascii(people->names->pdata[i]) ?
					latin :
					others,
				i);
	}
	return latin->len > 0 ? g_steal_pointer(&latin) :
				g_steal_pointer(&others);
}

static gboolean
is_mapped(const People *people, guint32 i)
{
	return people->mapped && bitset_has(people->mapped, i);
}

/*
 * Joins those of one address who are one person, and returns whose it is: the
 * one whom it is named after, or else the only one. NOBODY if that is unknown.
 */
static guint32
join_owner(People *people, const Ids *telling, GHashTable *named_after)
{
	g_autoptr(GHashTable) keys = keys_new();
	guint32 owner = NOBODY, first = ids_data(telling)[0];

	for (guint n = 0; n < telling->len; n++) {
		guint32 i = ids_data(telling)[n];

		if (!fits_address(people, i))
			continue;
		if (owner != NOBODY)
			disjoint_join(people->groups, i, owner);
		owner = i;
	}
	for (guint n = 0; n < telling->len; n++) {
		guint32 i = ids_data(telling)[n];

		/* Whoever has an address of their own is no variant. */
		if (owner == NOBODY || fits_address(people, i) ||
		    !g_hash_table_contains(named_after,
					   people->names->pdata[i]))
			join_variants(people, keys, i);
	}
	for (guint n = 1; owner == NOBODY && n < telling->len; n++)
		if (disjoint_find(people->groups, ids_data(telling)[n]) !=
		    disjoint_find(people->groups, first))
			return NOBODY;
	return owner != NOBODY ? owner : first;
}

/*
 * Mail from one address is mostly one person's. But a list may put its own
 * address on everybody's mail, and whoever sends another's patch may put that
 * person's name on it. Such a borrowed address says nothing about the sender.
 */
static void
join_sharers(People *people, const Ids *sharers, GHashTable *named_after)
{
	g_autoptr(Ids) telling = find_telling(people, sharers);
	g_autoptr(GHashTable) keys = keys_new();
	gboolean is_shared = telling->len > 1, has_mapped = FALSE;
	guint32 owner = is_shared ? join_owner(people, telling, named_after) :
				    ids_data(sharers)[0];

	for (guint n = 0; n < sharers->len; n++)
		has_mapped |= is_mapped(people, ids_data(sharers)[n]);
	if (owner == NOBODY && has_mapped) {
		owner = ids_data(sharers)[0];
		is_shared = FALSE;
	}
	for (guint n = 0; n < sharers->len; n++) {
		guint32 i = ids_data(sharers)[n];

		if (owner == NOBODY)
			join_by_key(people, keys,
				    g_strdup(people->names->pdata[i]), i);
		else if (!is_shared || is_mapped(people, i) ||
			 !ids_contain(telling, i))
			disjoint_join(people->groups, i, owner);
	}
	for (guint n = 0; owner != NOBODY && n < telling->len; n++)
		if (disjoint_find(people->groups, ids_data(telling)[n]) !=
		    disjoint_find(people->groups, owner))
			people->identities[ids_data(telling)[n]].address = NULL;
}

/* The positions of each address's identities, in order. */
static GHashTable *
list_sharers(const People *people)
{
	GHashTable *by_address = g_hash_table_new_full(
		g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);

	for (guint32 i = 0; i < people->count; i++) {
		char *address = (char *)people->identities[i].address;

		if (!address)
			continue;
		if (!g_hash_table_contains(by_address, address))
			g_hash_table_insert(by_address, address, ids_new());
		ids_add(g_hash_table_lookup(by_address, address), i);
	}
	return by_address;
}

static void
join_by_address(People *people)
{
	g_autoptr(GHashTable) by_address = list_sharers(people);
	g_autoptr(GHashTable) named_after =
		g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter each;
	gpointer sharers;

	for (guint32 i = 0; i < people->count; i++)
		if (people->identities[i].address && fits_address(people, i))
			g_hash_table_add(named_after, people->names->pdata[i]);
	g_hash_table_iter_init(&each, by_address);
	while (g_hash_table_iter_next(&each, NULL, &sharers))
		join_sharers(people, sharers, named_after);
}

/* How many full names each address has had, by the address. */
static GHashTable *
count_full_names(const People *people)
{
	g_autoptr(GHashTable) seen = keys_new();
	GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint32 i = 0; i < people->count; i++) {
		char *address = (char *)people->identities[i].address;

		if (!address || !has_full_name(people, i) ||
		    !g_hash_table_add(seen, g_strconcat(address, "\n",
							people->names->pdata[i],
							NULL)))
			continue;

		guint count =
			GPOINTER_TO_UINT(g_hash_table_lookup(counts, address));

		g_hash_table_insert(counts, address,
				    GUINT_TO_POINTER(count + 1));
	}
	return counts;
}

/* One full name, with the same user name or the same private domain. */
static void
join_by_evidence(People *people)
{
	g_autoptr(GHashTable) keys = keys_new();
	g_autoptr(GHashTable) full_names = count_full_names(people);

	for (guint32 i = 0; i < people->count; i++) {
		const char *address = people->identities[i].address;
		const char *at = address ? strrchr(address, '@') : NULL;
		const char *name = people->names->pdata[i];

		if (!at || !has_full_name(people, i) ||
		    GPOINTER_TO_UINT(g_hash_table_lookup(full_names, address)) >
			    MAX_NAMES_OF_PERSON)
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
identities_group(const Identity *identities, guint32 count,
		 const Bitset *mapped)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_full(count, g_free);
	g_autofree Identity *copy =
		g_memdup2(identities, count * sizeof *identities);
	People people = { copy, count, mapped, names, disjoint_new(count) };

	for (guint32 i = 0; i < count; i++)
		g_ptr_array_add(names, fold_name(identities[i].name));
	join_by_address(&people);
	join_by_evidence(&people);
	join_by_name(&people);
	return people.groups;
}
