#!/bin/sh
# The HTTP server: who is let in, its limits, and what an operator sees.
. "$(dirname "$0")/../lib.sh"
. "$root/tests/server.sh"

load_sample
ping='{"jsonrpc":"2.0","id":1,"method":"ping"}'

statuses() {
	start_server
	call_works search '{"query":"larder"}'
	grep -qi '^content-type: application/json' headers
	same 202 "$(post '{"jsonrpc":"2.0","method":"notifications/initialized"}')"
	same 400 "$(post '{')"
	json_is reply .error.code -32700
	same 400 "$(post "$ping" -H 'MCP-Protocol-Version: 1999-01-01')"
	same 200 "$(post "[$ping,$ping]")"
	json_is reply length 2
	same 400 "$(post "[$ping]" -H 'MCP-Protocol-Version: 2025-06-18')"
	same 405 "$(get "$url")"
	same 405 "$(get "$url" -X DELETE)"
	same 415 "$(get "$url" --data "$ping")"
	same 404 "$(get "$base/other")"
	same 200 "$(get "$base/healthz")"
	same 200 "$(get "$base/readyz")"
}
check 'each kind of request gets its status' statuses

bad_bodies() {
	export ANNALS_MCP_MAX_MESSAGE_KB=1024
	start_server
	printf '%02000000d' 0 >large
	same 413 "$(post @large)"
	has reply ANNALS_MCP_MAX_MESSAGE_KB
	printf '\n' >>large
	fails 1 ANNALS_MCP_MAX_MESSAGE_KB annals --server "$url" review-patch large
	has err 'Send less'
	same 413 "$(post @large -H Expect:)"
	same 413 "$(post @large -H Expect: -H 'Transfer-Encoding: chunked')"
	same 413 "$(post x -H 'Content-Length: 9000000000')"
	printf '%0500000d' 0 | tr 0 '[' >deep
	same 400 "$(post @deep)"
	printf '{"jsonrpc":"2.0","id":1,"method":"pi\000ng"}' >nul
	same 400 "$(post @nul)"
	post "$(request 'health\u0000x')"
	json_is reply .error.code -32602
	call_works health
}
check 'oversized, deep and binary bodies are refused' bad_bodies

hosts_and_origins() {
	start_server
	same 200 "$(post "$ping" -H 'Host: LocalHost:1' -H 'Origin: http://[::1]:8080')"
	same 403 "$(post "$ping" -H 'Host: localhost.example.org')"
	same 403 "$(post "$ping" -H 'Origin: http://127.0.0.1.example.org')"
	same 403 "$(post "$ping" -H 'Origin: null')"
	same 403 "$(get "$base/metrics" -H 'Host: example.org')"
	same 200 "$(get "$base/healthz" -H 'Host: example.org')"
}
check 'only loopback hosts and origins are allowed at first' hosts_and_origins

configured_access() {
	start_server ANNALS_ALLOWED_HOSTS='*' ANNALS_MCP_KEY=sesame \
		ANNALS_ALLOWED_ORIGINS='https://a.example.org, b.example.org'
	key='Authorization: bearer sesame'
	same 200 "$(post "$ping" -H "$key" -H 'Host: example.org' -H 'Origin: https://a.example.org')"
	same 403 "$(post "$ping" -H "$key" -H 'Origin: http://a.example.org')"
	same 401 "$(post "$ping")"
	grep -qi '^www-authenticate: Bearer' headers
	same 401 "$(post "$ping" -H 'Authorization: Bearer sesam')"
	same 401 "$(get "$base/metrics")"
	fails 1 'Set ANNALS_SERVER_KEY' annals --server "$url" health
	ANNALS_SERVER_KEY=sesame annals --server "$url" health
	lacks server.log sesam
}
check 'a key, and other hosts and origins, can be configured' configured_access

preflights() {
	start_server ANNALS_MCP_KEY=sesame ANNALS_ALLOWED_ORIGINS=https://a.example.org
	origin='Origin: https://a.example.org'
	same 204 "$(get "$url" -X OPTIONS -H "$origin" -H 'Access-Control-Request-Method: POST' \
		-H 'Access-Control-Request-Headers: authorization,content-type')"
	has headers 'Access-Control-Allow-Origin: https://a.example.org'
	has headers 'Access-Control-Allow-Methods: POST'
	has headers 'Access-Control-Allow-Headers: authorization,content-type'
	same 401 "$(post "$ping" -H "$origin")"
	has headers 'Access-Control-Expose-Headers: Retry-After, WWW-Authenticate'
	same 200 "$(post "$ping" -H "$origin" -H 'Authorization: Bearer sesame')"
	has headers 'Access-Control-Allow-Origin: https://a.example.org'
	has headers 'Vary: Origin'
	same 403 "$(get "$url" -X OPTIONS -H 'Origin: https://b.example.org')"
	lacks headers Access-Control
}
check "a listed origin gets the answers that a browser's preflight needs" preflights

rate_limit() {
	start_server ANNALS_RATE_BURST=3 ANNALS_RATE_PER_MINUTE=1
	same 200 "$(post "$ping")"
	same 200 "$(post "[$ping,$ping]")"
	same 429 "$(post "$ping" -H 'X-Forwarded-For: 192.0.2.1')"
	grep -Eqi '^retry-after: [1-6][0-9]' headers
	same 200 "$(post "$ping" --interface 127.0.0.2)"
	same 200 "$(get "$base/healthz")"
}
check 'the rate is limited by address, whatever a header claims' rate_limit

guessed_keys() {
	start_server ANNALS_RATE_BURST=1 ANNALS_RATE_PER_MINUTE=1 ANNALS_MCP_KEY=0123456789abcdef0123
	same 401 "$(get "$base/metrics" -H 'Authorization: Bearer one')"
	same 429 "$(get "$base/metrics" -H 'Authorization: Bearer two')"
}
check 'guesses at the key are limited on every route' guessed_keys

behind_proxy() {
	start_server ANNALS_RATE_BURST=1 ANNALS_RATE_PER_MINUTE=1 \
		ANNALS_CLIENT_IP_HEADER=X-Real-IP ANNALS_MCP_INTERNAL_ADDR=127.0.0.1:0
	same 200 "$(post "$ping" -H 'X-Real-IP: 192.0.2.1')"
	same 429 "$(post "$ping" -H 'X-Real-IP: 192.0.2.9, 192.0.2.1')"
	same 429 "$(post "$ping" -H 'X-Real-IP: 192.0.2.8' -H 'X-Real-IP: 192.0.2.1')"
	same 200 "$(post "$ping" -H 'X-Real-IP: 2001:db8::1')"
	same 429 "$(post "$ping" -H 'X-Real-IP: 2001:db8::2')"
	same 404 "$(get "$base/metrics")"
	url=$(listener_url internal)
	same 200 "$(post "$ping")"
	same 200 "$(post "$ping")"
	same 200 "$(get "${url%/mcp}/metrics")"
	has reply 'annals_http_responses_total{status="429"} 3'
}
check 'a configured header names the client, and the internal listener is apart' behind_proxy

concurrency() {
	start_server ANNALS_MCP_CALLS_PER_CLIENT=1 ANNALS_MCP_CALLS=2 \
		ANNALS_MCP_POOL_WAIT_SECONDS=1
	block_history
	into=first post "$(request list_files)" >first.status &
	first=$!
	blocked_calls 1
	same 429 "$(post "$ping")"
	grep -qi '^retry-after: 1' headers
	same 200 "$(post "$ping" --interface 127.0.0.2)"
	into=second post "$(request list_files)" --interface 127.0.0.2 >second.status &
	second=$!
	blocked_calls 2
	same 503 "$(post "$ping" --interface 127.0.0.3)"
	grep -qi '^retry-after: 1' headers
	unblock_history
	wait $first $second
	json_is first .result.isError null
	json_is second .result.isError null
}
check 'too many calls get 429 for one client, and 503 for all' concurrency

query_is_running() {
	get "$base/metrics" && grep -qF 'pool="query",state="busy"} 1' reply
}

shares_the_query_pool() {
	start_server ANNALS_MCP_CALLS_PER_CLIENT=2 ANNALS_MCP_POOL_WAIT_SECONDS=1
	endless='WITH RECURSIVE t AS (SELECT 1 UNION ALL TABLE t) SELECT count(*) FROM t'
	curl -s --json "$(request query "{\"sql\":\"$endless\"}")" "$url" &
	client=$!
	eventually query_is_running
	small=$(request query '{"sql":"SELECT 1"}')
	same 200 "$(post "$small" --interface 127.0.0.2)"
	same 429 "$(post "$small")"
	has reply 'too many queries'
	kill $client
	eventually grep -q '"outcome":"cancelled"' server.log
}
check 'one client cannot hold every connection for SQL' shares_the_query_pool

pool_and_deadline() {
	start_server ANNALS_MCP_POOL=1 ANNALS_MCP_POOL_WAIT_SECONDS=1 \
		ANNALS_MCP_CALL_TIMEOUT_SECONDS=3
	block_history
	into=first post "$(request list_files)" >first.status &
	first=$!
	blocked_calls 1
	post "$(request list_files)"
	has reply 'database connections are busy'
	wait $first
	json_is first '.result.content[0].text | test("ran past")' true
	blocked_calls 0
	unblock_history
	call_works list_files
}
check 'the wait for a connection ends, and a deadline cancels the statement' pool_and_deadline

vanishing() {
	start_server
	block_history
	curl -s --json "$(request list_files)" "$url" &
	client=$!
	blocked_calls 1
	kill $client
	eventually grep -q '"outcome":"cancelled"' server.log
	blocked_calls 0
}
check 'a client that hangs up takes its call with it' vanishing

slow_client() {
	start_server ANNALS_HTTP_TIMEOUT_SECONDS=1
	python3 - "${base##*:}" <<-'END'
		import socket, sys, time
		link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
		link.sendall(b"POST /mcp HTTP/1.1\r\nX-Slow: ")
		try:
		    for _ in range(200):
		        link.sendall(b"x")
		        time.sleep(0.05)
		except OSError:
		    sys.exit(0)
		sys.exit("still connected after 10 s")
	END
	call_works health
}
check 'a client that trickles its request is cut off' slow_client

large_answers() {
	new_database
	git init -q -b main wide
	printf '%01900000d\n' 0 >wide/line
	git -C wide add .
	git -C wide commit -qm 'Add a long line'
	annals-index history build --git-dir wide
	# The clients below must not be cut off, however slow the machine.
	start_server ANNALS_HTTP_TIMEOUT_SECONDS=600
	one=$(request read_file '{"path":"line"}')
	post "[$one,$one,$one,$one,$one,$one]"
	json_is reply 'map(.result.isError)' '[null,null,null,null,null,true]'
	json_is reply '.[5].result.content[0].text | test("limit of 10 MB")' true

	# Each of these clients reads its status and never the 9.5 MB after it.
	python3 - "${base##*:}" "[$one,$one,$one,$one,$one]" "$ping" >statuses <<-'END'
		import http.client, sys
		unread = []
		for body in [sys.argv[2]] * 30 + [sys.argv[3]]:
		    link = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
		    link.request("POST", "/mcp", body, {"Content-Type": "application/json"})
		    unread.append((link, link.getresponse()))
		    print(unread[-1][1].status)
	END
	same '200 503 200' "$(uniq statuses | xargs)"
	eventually call_works read_file '{"path":"line"}'
}
check 'large answers are bounded, one by one and in all' large_answers

drains() {
	start_server
	block_history
	into=first post "$(request list_files)" >first.status &
	first=$!
	blocked_calls 1
	kill "$server"
	eventually grep -q '"draining","requests":1' server.log
	same 000 "$(get "$base/readyz" || true)"
	unblock_history
	wait $first
	wait "$server"
	server=
	json_is first '.result.content[0].text | fromjson | .total > 0' true
}
check 'SIGTERM lets a running call finish' drains

logs() {
	start_server ANNALS_AUDIT_LOG=audit
	call_works search '{"query":"private words"}'
	post "$(request read_file '{"path":"private path"}')"
	post "$(request private_tool)"
	post "$ping" -H 'Host: example.org'
	lacks server.log private
	json_is server.log 'select(.event == "call") | .tool + " " + .outcome' \
		"$(printf 'search ok\nread_file not_found')"
	same 600 "$(stat -c %a audit)"
	jq -s . audit >got
	json_is got 'map(.arguments.query // .arguments.path // .code // .status)' \
		'["private words","private path",-32602,403]'
	get "$base/metrics"
	has reply 'annals_tool_call_seconds_count{tool="search",outcome="ok"} 1'
	mv audit audit.1
	kill -HUP "$server"
	eventually test -e audit
}
check 'what callers typed is in the audit log alone' logs

debug_log() {
	start_server ANNALS_LOG_LEVEL=debug ANNALS_AUDIT_LOG=/dev/full
	call_works search '{"query":"private words"}'
	has server.log 'private words'
	get "$base/metrics"
	has reply 'annals_log_lost_lines_total 1'
}
check 'debug logs it too, and a full audit log fails no call' debug_log

validates() {
	annals serve --validate
	fails 1 'add up to more than 128' env ANNALS_MCP_POOL=125 annals serve --validate
	fails 1 'could not open ANNALS_AUDIT_LOG' env ANNALS_AUDIT_LOG=no/log annals serve --validate
	fails 2 'must be HOST:PORT' annals serve --validate --listen 127.0.0.1:http
	start_server
	fails 1 'Address already in use' annals serve --listen "${base#http://}"
}
check 'bad settings stop it from starting' validates

refuses_writers() {
	fails 1 'administrator rights' \
		env ANNALS_READER_DATABASE_URL="$ANNALS_DATABASE_URL" annals serve --listen :0
	sql 'GRANT UPDATE (name) ON migrations TO annals_reader'
	fails 1 'it may change migrations' annals serve --stdio
	sql 'REVOKE UPDATE (name) ON migrations FROM annals_reader'
}
check 'a role that can write is refused' refuses_writers
