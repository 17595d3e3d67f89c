# shellcheck shell=sh disable=SC2154 # tests/lib.sh sets the variables
# GitHub's side of webhooks. Source it after repo.sh.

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
