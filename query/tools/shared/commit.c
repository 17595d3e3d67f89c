#include "query/tools/shared/commit.h"

#include "query/code/presence.h"
#include "query/review/posted.h"

Store *
store_open_with_series(ToolCall *call, GError **error)
{
	Store *store = store_open(call->db, STORE_LIVE, error);

	if (store)
		overlays_allow(store, overlay_of_post, call);
	return store;
}

void
answer_put_overlay(json_t *result, const char *key, const Revision *revision)
{
	const Overlay *overlay = revision->overlay;

	if (!overlay)
		return;

	json_t *object = json_put_object(result, key);

	json_put_text(object, "message_id", overlay->message_id);
	json_put_text(object, "base_by", overlay->base_by);
	json_put_int(object, "parts",
		     overlay->patches->len - overlay->prerequisites);
	if (overlay->prerequisites > 0)
		json_put_int(object, "prerequisites", overlay->prerequisites);
	for (guint i = 0; i < overlay->merged->len; i++)
		json_append_to(object, "merged",
			       json_text(overlay->merged->pdata[i]));
}

json_t *
answer_head(Store *store, const Revision *revision, GError **error)
{
	const Ref *base = revision->base;
	const Ref *branch = revision_branch(store, revision, error);
	g_autoptr(Commit) commit =
		branch ? store_commit(store, revision->commit, error) : NULL;

	if (!commit)
		return NULL;

	json_t *head = json_object();
	json_put_text(head, "repo", store->repo);
	if (!branch->version && !branch->alias && base && base->version &&
	    base->commit == commit->id)
		json_put_text(head, "version", base->version);
	else if (g_str_equal(branch->name, store->main_branch))
		json_put_text(head, "version", branch->name);
	else if (branch->version)
		json_put_text(head, "version", branch->version);
	json_put_text(head, "ref",
		      base && base->commit == commit->id ? base->name :
							   commit->branch);
	json_put_text(head, "sha", commit->sha);
	answer_put_overlay(head, "patch", revision);
	return head;
}

json_t *
answer_sha(Store *store, CommitId commit)
{
	char hex[SHA_HEX_SIZE];

	return json_text(sha_to_hex(
		graph_node(store_graph(store, NULL), commit)->sha, hex));
}

json_t *
answer_commit(const Commit *commit)
{
	json_t *object = json_object();

	json_put_text(object, "sha", commit->sha);
	json_put_date(object, "date", commit->time);
	json_put_text(object, "branch", commit->branch);
	json_put_text(object, "subject", commit->subject);
	return object;
}

json_t *
answer_commit_by(const Commit *commit)
{
	json_t *object = answer_commit(commit);

	json_put_text(object, "author", commit->author);
	return object;
}

void
answer_put_refs(json_t *item, const Refs *refs, const Bitset *set)
{
	Releases releases = releases_among(refs, set);

	bitset_foreach(i, set, refs->count)
		if (!refs->refs[i].is_tag)
			json_append_to(item, "branches",
				       json_text(refs->refs[i].name));
	if (releases.count > 0) {
		json_t *object = json_put_object(item, "releases");

		json_put_text(object, "first", releases.first->name);
		json_put_text(object, "last", releases.last->name);
		json_put_int(object, "count", releases.count);
	}
}

void
note_unreadable(ToolCall *call, const Store *store)
{
	if (store->unreadable_blobs > 0)
		tool_note(
			call,
			"The indexed clone lacked %u of the history's file versions, which cannot be searched. list_files marks them as unreadable.",
			store->unreadable_blobs);
}

void
print_commit_line(Printer *out, const json_t *commit)
{
	const char *author = json_get_text(commit, "author");

	print_format(out, STYLE_ID, "%.12s", json_get_text(commit, "sha"));
	print_format(out, STYLE_FAINT, " %s %s ", json_get_text(commit, "date"),
		     author ? author : json_get_text(commit, "branch"));
	print_format(out, STYLE_PLAIN, "%s\n",
		     json_get_text(commit, "subject"));
}
