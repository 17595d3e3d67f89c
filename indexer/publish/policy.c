#include "indexer/publish/policy.h"

#include "common/config/config.h"
#include "common/error.h"
#include "indexer/webhooks/pulls.h"

#define MAX_EMBARGO_HOURS 8760

const char *const channel_names[] = {
	"maildir",	"sendmail",	 "patchwork", "github_review",
	"github_check", "github_status", NULL
};

static void
policy_free(gpointer data)
{
	Policy *policy = data;

	for (int i = 0; i < CHANNEL_KINDS; i++)
		g_free(policy->channels[i]);
	g_free(policy->list);
	g_free(policy->from_name);
	g_free(policy->from_address);
	g_strfreev(policy->to);
	g_strfreev(policy->opted_out);
	g_free(policy->web_url);
	g_free(policy);
}

gboolean
is_plain_address(const char *text)
{
	return g_regex_match_simple(
		"^[a-z0-9_][-a-z0-9_.+=']*@[a-z0-9][-a-z0-9.]*\\z", text,
		G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean
expect(gboolean holds, const char *what, GError **error)
{
	return holds || fail(error, ANNALS_ERROR_INVALID, "must be %s", what);
}

static gboolean
read_bool(gboolean *flag, const char *value, GError **error)
{
	return expect(config_parse_bool(value, flag), "true or false", error);
}

/* One that was misread would match nobody, and its sender would get mail. */
static gboolean
is_sender(const char *text)
{
	return g_regex_match_simple(
		strchr(text, '@') ? "^[\\w*][-\\w*.+=']*@[-\\w*.]+\\z" :
				    "^[\\w*][^\"<>;#]*(?<=[\\w*.)\\]])\\z",
		text, 0, 0);
}

static gboolean
read_list(GStrv *list, const char *value, gboolean (*is_valid)(const char *),
	  const char *what, GError **error)
{
	g_strfreev(*list);
	*list = g_regex_split_simple("\\s*,\\s*", value, 0, 0);
	for (char **item = *list; *item; item++)
		if (!is_valid(*item))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"must be %s, with commas between them, not \"%s\"",
				what, *item);
	return TRUE;
}

static gboolean
read_from(Policy *policy, const char *value, GError **error)
{
	const char *open = strrchr(value, '<');

	if (open && g_str_has_suffix(value, ">")) {
		g_autofree char *name = g_strndup(value, open - value);

		policy->from_name = config_unquote(name);
		policy->from_address = g_strndup(open + 1, strlen(open) - 2);
	}
	return expect(
		policy->from_address && is_plain_address(policy->from_address),
		"a name and an address, as Review <review@example.org>", error);
}

static gboolean
read_channel(Policy *policy, ChannelKind kind, const char *value,
	     GError **error)
{
	gboolean is_github = kind >= CHANNEL_GITHUB_REVIEW;
	gboolean is_on = TRUE;

	if (is_github != g_str_equal(policy->list, PULLS_LIST))
		return fail(error, ANNALS_ERROR_INVALID, "%s [" PULLS_LIST "]",
			    is_github ? "belongs under" : "is not for");
	if (is_github && !read_bool(&is_on, value, error))
		return FALSE;
	if (is_on)
		policy->channels[kind] = g_strdup(value);
	return is_github ||
	       (kind == CHANNEL_PATCHWORK ?
			expect(*value, "a project's name in Patchwork", error) :
			expect(g_path_is_absolute(value), "an absolute path",
			       error));
}

static gboolean
read_key(Policy *policy, const char *key, const char *value, GError **error)
{
	for (ChannelKind kind = 0; kind < CHANNEL_KINDS; kind++)
		if (g_str_equal(key, channel_names[kind]))
			return read_channel(policy, kind, value, error);
	if (g_str_equal(key, "from"))
		return read_from(policy, value, error);
	if (g_str_equal(key, "to"))
		return read_list(&policy->to, value, is_plain_address,
				 "bare addresses", error);
	if (g_str_equal(key, "to_author"))
		return read_bool(&policy->to_author, value, error);
	if (g_str_equal(key, "opted_out"))
		return read_list(&policy->opted_out, value, is_sender,
				 "bare addresses, names or logins", error);
	if (g_str_equal(key, "embargo_hours"))
		return expect(
			g_ascii_string_to_unsigned(
				value, 10, 0, MAX_EMBARGO_HOURS,
				&policy->embargo_hours, NULL),
			"a number from 0 to " G_STRINGIFY(MAX_EMBARGO_HOURS),
			error);
	if (!g_str_equal(key, "web_url"))
		return fail(error, ANNALS_ERROR_INVALID,
			    "is no key of a policy\n"
			    "hint: docs/publishing.md lists the keys.");
	policy->web_url =
		g_strndup(value, strlen(value) - g_str_has_suffix(value, "/"));
	return expect(
		g_regex_match_simple("^https?://[^\\s<>]+\\z", value, 0, 0),
		"an http or https URL", error);
}

static gboolean
check_mail(const Policy *policy, GError **error)
{
	int channels = !!policy->channels[CHANNEL_MAILDIR] +
		       !!policy->channels[CHANNEL_SENDMAIL];

	if (channels > 1)
		return fail(error, ANNALS_ERROR_INVALID,
			    "has both maildir and sendmail");
	return channels == 0 ||
	       (policy->from_address && (*policy->to || policy->to_author)) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "needs from, and to or to_author, for its mail");
}

/* GKeyFile would let a second opted_out line silently replace the first. */
static gboolean
read_group(Policy *policy, GKeyFile *file, GError **error)
{
	g_auto(GStrv) keys =
		g_key_file_get_keys(file, policy->list, NULL, NULL);

	for (char **key = keys; *key; key++) {
		g_autofree char *written =
			g_key_file_get_value(file, policy->list, *key, NULL);

		config_drop_comment(written);

		g_autofree char *value = config_unquote(written);

		if (!expect(!g_strv_contains((const char **)key + 1, *key),
			    "given once", error) ||
		    !expect(g_utf8_validate(value, -1, NULL), "UTF-8", error) ||
		    !read_key(policy, *key, value, error)) {
			g_prefix_error(error, "%s ", *key);
			return FALSE;
		}
	}
	return check_mail(policy, error);
}

GPtrArray *
policies_load(const char *path, GError **error)
{
	g_autoptr(GPtrArray) policies =
		g_ptr_array_new_with_free_func(policy_free);
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autoptr(GError) failure = NULL;
	g_auto(GStrv) lines = config_read_lines(path, &failure);
	g_autofree char *text = lines ? g_strjoinv("\n", lines) : NULL;

	if (!text ||
	    !g_key_file_load_from_data(file, text, strlen(text), 0, &failure))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "ANNALS_PUBLISH_POLICY \"%s\": %s", path,
				 failure->message);

	g_auto(GStrv) lists = g_key_file_get_groups(file, NULL);

	for (char **list = lists; *list; list++) {
		Policy *policy = g_new0(Policy, 1);

		policy->list = g_strdup(*list);
		policy->to = g_new0(char *, 1);
		policy->opted_out = g_new0(char *, 1);
		g_ptr_array_add(policies, policy);
		if (!read_group(policy, file, error)) {
			g_prefix_error(error, "%s: [%s] ", path, *list);
			return NULL;
		}
	}
	return g_steal_pointer(&policies);
}
