#include "query/tools/shared/unfixed.h"

#include "query/links/unfixed.h"

gboolean
unfixed_put(json_t *result, ToolCall *call, Store *store,
	    const CommitId *commits, guint count, GError **error)
{
	g_autoptr(GArray) found =
		find_unfixed(call, store, commits, count, error);
	json_t *branches = json_put_array(result, "unfixed_branches");

	for (guint i = 0; found && i < found->len; i++) {
		const Unfixed *unfixed = &g_array_index(found, Unfixed, i);
		g_autoptr(Commit) fix =
			store_commit(store, unfixed->fix, error);

		if (!fix)
			return FALSE;

		json_t *branch = json_push_object(branches);

		json_put_text(branch, "branch", unfixed->branch->name);
		json_put(branch, "faulty", answer_sha(store, unfixed->faulty));
		json_put_text(branch, "fix", fix->sha);
		json_put_text(branch, "subject", fix->subject);
		json_put_text(branch, "via",
			      unfixed->is_from_prose ? "prose" : "trailer");
	}
	return found != NULL;
}

const char *
unfixed_remark(const json_t *unfixed)
{
	return json_has_text(unfixed, "via", "prose") ? " (read from prose)" :
							"";
}
