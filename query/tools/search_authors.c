/*
 * query/tools/search_authors.c - the search_authors tool
 */
#include "query/tools/shared/extracts.h"

static void
push_match(json_t *authors, const Roster *roster, const Person *person)
{
	json_t *author = json_push_object(authors);

	put_person(author, person);

	json_t *others = json_put_array(author, "other_names");
	for (int row = person->first_row; row < person->end_row; row++) {
		const char *name = db_get_text(roster->names, row, ROSTER_NAME);

		if (!g_str_equal(name, person->name))
			json_array_append_new(others, json_text(name));
	}
}

static json_t *
search_authors_run(ToolCall *call, GError **error)
{
	MailScope scope;

	if (!mail_scope_read(&scope, call, error))
		return NULL;

	g_autoptr(Roster) roster =
		roster_find(call, &scope, tool_arg_text(call, "query"), error);
	if (!roster)
		return NULL;

	g_autoptr(json_t) result = json_object();
	Page page = page_of(call, roster->people->len);

	page_put(call, result, page);

	json_t *authors = json_put_array(result, "authors");
	for (gint64 i = page.offset; i < page.offset + page.count; i++)
		push_match(authors, roster,
			   &g_array_index(roster->people, Person, i));
	if (!extracts_count_positions(authors, call->db, scope.until, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
search_authors_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		     const json_t *result)
{
	const json_t *authors = json_object_get(result, "authors"), *author;
	gsize i;

	json_array_foreach(authors, i, author) {
		const json_t *others = json_object_get(author, "other_names");

		print_person(out, author);
		if (json_array_size(others) > 0) {
			print_format(out, STYLE_PLAIN, "  also ");
			print_names(out, STYLE_PLAIN, others);
			print_format(out, STYLE_PLAIN, "\n");
		}
	}
	if (json_array_size(authors) == 0)
		print_aside(out, "no author matches");
	print_next_page(out, result);
}

static const ToolParam search_authors_params[] = {
	{ .name = "query",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .help = "A name or a part of one. Case, accents and small slips do not matter." },
	PAGE_PARAMS("authors", 10, 50),
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool search_authors_tool = {
	.name = "search_authors",
	.summary = "Find the people on the lists by name.",
	.description =
		"Gives the ids that other tools take as an author, where a name is ambiguous.",
	.example = "annals search-authors lindqvarn",
	.params = search_authors_params,
	.result = PAGE_FIELDS " authors:[{" PERSON_FIELDS
			      " other_names:[str] positions:int}]",
	.lists = (const ToolList[]){ { "authors.other_names", NAMES_PER_PAGE },
				     { 0 } },
	.paging = PAGED("authors"),
	.run = search_authors_run,
	.print = search_authors_print,
};
