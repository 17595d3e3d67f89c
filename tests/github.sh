# shellcheck shell=sh disable=SC2154 # tests/lib.sh sets the variables
# GitHub's side of webhooks, and kills at chosen writes. Source it after repo.sh.

export ANNALS_WEBHOOK_KEY=hook-secret ANNALS_GITHUB_REPOSITORY=oven/oven
export ANNALS_GITHUB_CLONE_URL="$scratch/hub"
allow_libgit2_leak

# listen [OPTION]...: sets $listener and $hook, and logs to "listener.log".
listen() {
	: >listener.log
	annals-index webhook serve --listen 127.0.0.1:0 "$@" 2>listener.log &
	# shellcheck disable=SC2034 # for the tests
	listener=$!
	eventually grep -q '"listening"' listener.log
	hook=$(sed -n 's/.*"url":"\([^"]*\)".*/\1/p' listener.log)
}

# deliver STATUS EVENT [KEY] <PAYLOAD: under a new id. Leaves the answer in "answered".
deliver() {
	cat >payload
	deliver_sum=$(openssl dgst -sha256 -r -hmac "${3:-$ANNALS_WEBHOOK_KEY}" payload)
	read -r deliver_id </proc/sys/kernel/random/uuid
	same "$1" "$(curl -s -o answered -w '%{http_code}' --data-binary @payload \
		-H "X-GitHub-Event: $2" -H "X-GitHub-Delivery: $deliver_id" \
		-H "X-Hub-Signature-256: sha256=${deliver_sum%% *}" "$hook")"
}

# pull NUMBER ACTION MINUTE [BODY [LOGIN [TYPE]]]: a payload, for HEAD as it stands.
pull() {
	git update-ref "refs/pull/$1/head" HEAD
	case $2 in closed) pull_state=closed ;; *) pull_state=open ;; esac
	cat <<-END
		{"action": "$2", "number": $1, "repository": {"full_name": "oven/oven", "clone_url": "$scratch/decoy"},
		 "pull_request": {"number": $1, "state": "$pull_state", "title": "Pull $1: café", "body": ${4:-null},
		  "updated_at": "2020-03-01T12:$3:00Z", "user": {"login": "${5:-ann}", "id": 7, "type": "${6:-User}"},
		  "head": {"sha": "$(sha HEAD)", "repo": {"clone_url": "$scratch/decoy"}},
		  "base": {"sha": "$first", "ref": "master"}}}
	END
}

# comment PULL ID TEXT [LOGIN [ROLE [TYPE]]]: a payload.
comment() {
	cat <<-END
		{"action": "created", "repository": {"full_name": "oven/oven"}, "issue": {"number": $1, "pull_request": {}},
		 "comment": {"id": $2, "body": "$3", "author_association": "${5:-MEMBER}",
		  "user": {"login": "${4:-bob}", "type": "${6:-User}"}}}
	END
}

# watch_writes TABLE...: lets "killed" strike at their rows.
watch_writes() {
	watch_sql=
	for watched; do
		watch_sql="$watch_sql CREATE TRIGGER hold AFTER INSERT OR UPDATE ON $watched
			FOR EACH ROW EXECUTE FUNCTION public.hold();"
	done
	sql "CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS \$\$
	BEGIN
		IF to_jsonb(NEW) @> current_setting('test.row', true)::jsonb THEN
			PERFORM set_config('client_connection_check_interval', '0', false);
			RAISE WARNING 'held';
			WHILE (pg_stat_file('/proc/' || current_setting('test.pid'), true)).size IS NOT NULL LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
			ASSERT current_setting('test.side') = 'after';
		END IF;
		RETURN NULL;
	END \$\$; $watch_sql"
}

# killed before|after ROW ARGUMENT...
# Runs annals-index, and kills it just before or after it commits a row that has
# the values of ROW, a JSON object without spaces.
killed() {
	killed_options="-c test.side=$1 -c test.row=$2"
	shift 2
	[ -p warnings ] || mkfifo warnings
	sh -c 'PGOPTIONS="$0 -c test.pid=$$" exec annals-index -q "$@"' \
		"$killed_options" "$@" 2>warnings &
	killed_pid=$!
	{
		grep -q 'held$' || fail "$* did not write that row"
		kill -9 "$killed_pid"
	} <warnings
	wait "$killed_pid" || [ $? -eq 137 ]
}
