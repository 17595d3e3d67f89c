# shellcheck shell=sh disable=SC2154 # tests/e2e/web.sh sets the variables
# The server under a path, behind nginx, as docs/server.md sets it up.

# recipe LANGUAGE: that block of the manual's section.
recipe() {
	sed -n '/^## Behind nginx/,/^## /p' "$root/docs/server.md" | sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" | grep -v '^```'
}

# Within a check, after start_server: makes $base and $url those of the proxy.
start_nginx() {
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	cat >nginx.conf <<-EOF
		daemon off;
		master_process off;
		pid nginx.pid;
		events {}
		http {
			access_log off;
			$(printf '%s_temp_path nginx-temp;\n' client_body proxy fastcgi uwsgi scgi)
			server {
				listen 127.0.0.1:$port;
				location / { return 404; }
				$(recipe nginx | sed "s|http://127.0.0.1:3102|$base|")
			}
		}
	EOF
	/usr/sbin/nginx -p "$PWD" -c nginx.conf -e nginx.log &
	nginx=$!
	trap 'proxy_result=$?; kill "$nginx"; (exit $proxy_result); clean_up_check' EXIT
	base=http://127.0.0.1:$port/annals
	url=$base/mcp
	eventually curl -sf -o /dev/null "$base/healthz"
}

under_a_path() {
	new_database
	annals-index -q history build --git-dir sample/repo.git
	post 'a//b%41' '1 Jan 2023' Ann 'An awkward id' 'Hello.' | import
	annals-index -q mail addresses show
	mkdir -p .config/annals/projects
	echo "ANNALS_DATABASE_URL=$sample_database" >.config/annals/projects/larder.conf
	# shellcheck disable=SC2046 # a setting a line
	start_server $(recipe sh | sed 's/example\.org/127.0.0.1/')
	start_nginx
	browse <<-EOF
		open /
		see code $url
		click 'header a' Threads
		click a.title 'An awkward id'
		reload
		see main Hello.
		search store.c:3
		at /file/src/store.c?line=3
		see '.panel .origin'
		see summary default
		click summary default
		click '#projects a' larder
		see .card '23 messages'
		at /p/larder/
		click 'header a' Commits
		see 'a[href="/annals/p/larder/feed/commits"]' Feed
		see summary larder
		click summary larder
		click '#projects a' default
		see .card '1 message'
		at /
	EOF

	same 200 "$(get "$base/p/larder/feed/commits")"
	has reply 'href="/annals/p/larder/feed/commits"'
	has reply "href=\"/annals/p/larder/commit/$grow\""
	same 302 "$(get "$base/all/a%2F%2Fb%2541@example.org")"
	has headers "Location: $base/all/a%2F%2Fb%2541@example.org/"
	same 200 "$(get "$base/all/a%2F%2Fb%2541@example.org/raw")"
	has reply 'Subject: An awkward id'
	annals --server "$url" list-files >got
	has got src
	rm -r .config/annals/projects
}

refuses_odd_path() {
	for path in annals /annals/ '/a"b' /..; do
		fails 1 'must be a path such as /annals' env ANNALS_BASE_PATH="$path" annals serve --validate
	done
}

sample_database=$ANNALS_DATABASE_URL
check 'a base path is one that a URL can hold as it is' refuses_odd_path
if [ -x /usr/sbin/nginx ]; then
	check "pages, projects, feeds and raw mail work behind the manual's nginx" under_a_path
else
	skip 'behind nginx' 'needs nginx-light'
fi
