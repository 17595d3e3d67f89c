#!/bin/sh
# The check that keeps the source's folders in layers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# refuses TEXT [FILE LINE]...: a tree of those files is refused with that text.
refuses() {
	text=$1
	shift
	cd "$(mktemp -d -p .)"
	while [ $# -gt 0 ]; do
		mkdir -p "$(dirname "$1")"
		echo "$2" >"$1"
		shift 2
	done
	fails 1 "$text" "$root/scripts/check-layers"
}

check 'a cycle of three folders is refused' refuses 'these folders include each other' \
	common/a/a.c '#include "common/b/b.h"' common/b/b.c '#include "common/c/c.h"' \
	common/c/c.c '#include "common/a/a.h"'
check 'so is an include from a higher layer' refuses 'not in a lower layer' \
	query/mail/a.c '#include "query/links/b.h"'
check 'or from the same one' refuses 'not in a lower layer' query/mail/a.c '#include "query/code/b.h"'
check 'or from the other program' refuses "another program's" common/a.c '#include "indexer/b.h"'
check 'a new folder needs a layer' refuses 'its folder has no layer' query/new/a.c 'int a;'
check 'a subject makes no JSON' refuses 'makes JSON' query/links/a.h 'json_t *a(void);'
