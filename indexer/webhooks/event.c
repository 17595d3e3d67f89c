#include "indexer/webhooks/event.h"

#include <openssl/crypto.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/libgit2.h"
#include "common/text/dates.h"
#include "indexer/reviewer/requests.h"

gboolean
event_is_signed(const char *signature, Span body, const char *key)
{
	g_autofree char *digest = g_compute_hmac_for_data(
		G_CHECKSUM_SHA256, (const guchar *)key, strlen(key),
		(const guchar *)body.data, body.size);
	g_autofree char *right = g_strconcat("sha256=", digest, NULL);

	return signature && strlen(signature) == strlen(right) &&
	       CRYPTO_memcmp(signature, right, strlen(right)) == 0;
}

static json_t *
ignored(const char *why)
{
	return json_pack("{s:s}", "ignored", why);
}

/* As json_unpack(), whose complaint names the member. */
static gboolean
unpack(json_t *payload, GError **error, const char *format, ...)
{
	json_error_t why;
	va_list args;

	va_start(args, format);

	int status = json_vunpack_ex(payload, &why, 0, format, args);

	va_end(args);
	return status == 0 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the payload is not as GitHub sends it: %s", why.text);
}

static gboolean
require(gboolean holds, const char *member, GError **error)
{
	return holds || fail(error, ANNALS_ERROR_INVALID,
			     "the payload has an invalid %s", member);
}

static gboolean
is_sha(const char *text)
{
	return g_regex_match_simple("^[0-9a-f]{40}\\z", text, 0, 0);
}

static gboolean
is_login(const char *text)
{
	return g_regex_match_simple("^[-_a-zA-Z0-9]{1,100}(\\[bot])?\\z", text,
				    0, 0);
}

static json_t *
parse_push(json_t *payload, GError **error)
{
	const char *ref, *before, *after;

	if (!unpack(payload, error, "{s:s,s:s,s:s}", "ref", &ref, "before",
		    &before, "after", &after))
		return NULL;

	/* The time tells a repeated delivery from a push that is made again. */
	return json_pack(
		"{s:s,s:s,s:s,s:s,s:I}", "kind", "push", "ref", ref, "before",
		before, "after", after, "pushed_at",
		(json_int_t)json_get_int(json_object_get(payload, "repository"),
					 "pushed_at"));
}

static json_t *
parse_pull_request(json_t *payload, GError **error)
{
	static const char *const actions[] = { "opened",   "synchronize",
					       "edited",   "closed",
					       "reopened", NULL };
	const char *action, *state, *head, *base, *base_ref, *updated, *title;
	const char *login, *type;
	json_int_t number, user_id;
	gint64 updated_at;
	int is_branch = FALSE;

	if (!unpack(payload, error,
		    "{s:s,s:{s:I,s:s,s:s,s:s,s:{s:s},s:{s:s,s:s},s:{s:s,s:I,s:s}}}",
		    "action", &action, "pull_request", "number", &number,
		    "state", &state, "title", &title, "updated_at", &updated,
		    "head", "sha", &head, "base", "sha", &base, "ref",
		    &base_ref, "user", "login", &login, "id", &user_id, "type",
		    &type))
		return NULL;
	if (!g_strv_contains(actions, action))
		return ignored("this action changes no commits");

	const json_t *pull = json_object_get(payload, "pull_request");

	git_branch_name_is_valid(&is_branch, base_ref);
	if (!require(number > 0 && number <= G_MAXINT, "number", error) ||
	    !require(is_sha(head), "head.sha", error) ||
	    !require(is_sha(base), "base.sha", error) ||
	    !require(is_branch, "base.ref", error) ||
	    !require(is_login(login), "user.login", error) ||
	    !require(date_parse(updated, &updated_at, NULL, NULL), "updated_at",
		     error))
		return NULL;
	return json_pack(
		"{s:s,s:I,s:s,s:b,s:s,s:s,s:s,s:I,s:s,s:s*,s:s,s:I,s:b}",
		"kind", "pull_request", "pull", number, "state", state,
		"merged", json_get_bool(pull, "merged"), "head", head, "base",
		base, "base_ref", base_ref, "updated_at",
		(json_int_t)updated_at, "title", title, "body",
		json_get_text(pull, "body"), "login", login, "user_id", user_id,
		"is_bot", g_str_equal(type, "Bot"));
}

/* An entry is a role, or a login after "@", so no login can pose as a role. */
static gboolean
is_allowed(const char *login, const char *role)
{
	g_auto(GStrv) entries =
		g_strsplit_set(config_text("ANNALS_GITHUB_ALLOWED"), ", ", -1);

	for (char **entry = entries; *entry; entry++)
		if (**entry == '@' ?
			    !g_ascii_strcasecmp(*entry + 1, login) :
			    **entry && !g_ascii_strcasecmp(*entry, role))
			return TRUE;
	return FALSE;
}

static json_t *
parse_comment(json_t *payload, GError **error)
{
	const char *action, *body, *role, *login, *type;
	json_int_t number, id;

	if (!unpack(payload, error, "{s:s,s:{s:I},s:{s:I,s:s,s:s,s:{s:s,s:s}}}",
		    "action", &action, "issue", "number", &number, "comment",
		    "id", &id, "body", &body, "author_association", &role,
		    "user", "login", &login, "type", &type) ||
	    !require(number > 0 && number <= G_MAXINT, "number", error))
		return NULL;

	Span rest = span_of(body);
	g_autofree char *word = span_dup(span_take_word(&rest));
	g_autofree char *argument = span_dup(span_trim(rest));

	if (!g_str_equal(action, "created") ||
	    !json_object_get(json_object_get(payload, "issue"), "pull_request"))
		return ignored("it is no new comment on a pull request");
	if (*word != '/' || !(g_str_equal(word, "/cancel") ||
			      g_strv_contains(review_task_names, word + 1)))
		return ignored("the comment begins with no command");
	if (g_str_equal(type, "Bot"))
		return ignored("the comment is a robot's");
	if (!is_allowed(login, role))
		return ignored("its author is not in ANNALS_GITHUB_ALLOWED");
	return json_pack("{s:s,s:I,s:I,s:s,s:s,s:s}", "kind", "command", "pull",
			 number, "comment_id", id, "login", login, "command",
			 word + 1, "argument", argument);
}

json_t *
event_parse(const char *name, Span body, GError **error)
{
	static const struct {
		const char *name;
		json_t *(*parse)(json_t *payload, GError **error);
	} events[] = {
		{ "push", parse_push },
		{ "pull_request", parse_pull_request },
		{ "issue_comment", parse_comment },
	};
	const char *ours = config_text("ANNALS_GITHUB_REPOSITORY");
	const char *repository;
	json_error_t why;
	g_autoptr(json_t) payload =
		json_loadb(body.data, body.size, JSON_ALLOW_NUL, &why);

	if (!name)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the request has no X-GitHub-Event header");
	if (!payload)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"the payload is not JSON at byte %d\n"
			"hint: Set the webhook's content type to application/json.",
			why.position);
	for (gsize i = 0; i < G_N_ELEMENTS(events); i++) {
		if (!g_str_equal(name, events[i].name))
			continue;
		if (!unpack(payload, error, "{s:{s:s}}", "repository",
			    "full_name", &repository))
			return NULL;
		return g_ascii_strcasecmp(repository, ours) == 0 ?
			       events[i].parse(payload, error) :
			       ignored("it is not about ANNALS_GITHUB_REPOSITORY");
	}
	return ignored("this kind of event asks for no work");
}

gboolean
event_store(Db *db, const json_t *event, gboolean *is_new, GError **error)
{
	static const char sql[] =
		"INSERT INTO webhook_events AS e (key, kind, pull, fields)"
		" SELECT encode(sha256(convert_to(f::text, 'UTF8')), 'hex'),"
		"        f ->> 'kind', (f ->> 'pull')::integer, f"
		"   FROM CAST($1 AS jsonb) f"
		" ON CONFLICT (key) DO UPDATE SET state = 'waiting', received_at = now()"
		"  WHERE e.state = 'failed' RETURNING id";
	g_autoptr(GString) text = g_string_new(NULL);

	json_write(text, event, JSON_REPAIRED);

	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_text(text->str)), error);

	*is_new = PQntuples(rows) > 0;
	return rows != NULL;
}
