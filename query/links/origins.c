#include "query/links/origins.h"

#include "query/code/revision.h"

static Tree *
main_tree_at(Store *store, gint64 time)
{
	Revision revision;

	return revision_of_branch_at(store, store->main_branch, time, &revision,
				     NULL) ?
		       store_tree(store, revision.commit, NULL) :
		       NULL;
}

Origins
origins_open(Db *db, gint64 sent_at, gint64 until)
{
	Origins origins = { .store = store_open(db, STORE_LIVE, NULL),
			    .until = until };

	if (origins.store) {
		origins.posted = main_tree_at(origins.store, sent_at);
		origins.latest = main_tree_at(origins.store, until);
	}
	return origins;
}
