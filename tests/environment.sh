# shellcheck shell=sh
# The surroundings that tests run in, for tests/lib.sh and scripts/test.

# A whole run makes and removes some 100,000 files and 4 GB, which is much quicker
# in memory. A container's /dev/shm is often too small, or cannot hold programs.
scratch_parent() {
	if [ -n "${TMPDIR:-}" ]; then
		echo "$TMPDIR"
	elif findmnt -bno AVAIL,OPTIONS /dev/shm | awk '$1 > 8e9 && !/noexec/' | grep -q .; then
		echo /dev/shm
	else
		echo /tmp
	fi
}

# Under root PostgreSQL runs as another user, who must be able to pass through.
make_scratch() {
	new_scratch=$(mktemp -d "$(scratch_parent)/annals-test.XXXXXX")
	chmod 711 "$new_scratch"
	echo "$new_scratch"
}

# link_tools FOLDER: Debian wraps PostgreSQL's clients in Perl, and pyenv wraps
# Python in bash. Each wrapper takes several times as long as the program behind it.
link_tools() {
	mkdir -p "$1"
	clients=$(pg_config --bindir)
	for tool in "$clients/psql" "$clients/pg_isready" /usr/bin/python3; do
		[ ! -x "$tool" ] || ln -sf "$tool" "$1"
	done
}

# isolate BUILD SCRATCH: the programs of BUILD, and none of the user's settings.
isolate() {
	for setting in $(env | sed -nE 's/^((ANNALS_|PG|GIT_|XDG_)[A-Z0-9_]*)=.*/\1/p'); do
		case $setting in
		ANNALS_TEST_* | ANNALS_POSTGRES_BIN) ;;
		*) unset "$setting" ;;
		esac
	done
	link_tools "$2/.tools"
	export PATH="$1/bin:$2/.tools:$PATH" HOME="$2" LC_ALL=C.UTF-8 TZ=UTC
	export no_proxy=127.0.0.1,localhost,::1 PYTHONDONTWRITEBYTECODE=1
	export ANNALS_DATA_DIR="$2/data" ANNALS_CHECK_RESULTS=true
	# Each command is a process without a cache, and leaves none behind.
	# ANNALS_TEST_DAEMON=true puts a test's commands to the daemon instead.
	export ANNALS_DAEMON="${ANNALS_TEST_DAEMON:-false}"
	export G_DEBUG=fatal-warnings G_SLICE=always-malloc
	export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
	export GIT_CONFIG_NOSYSTEM=1
	export GIT_AUTHOR_NAME='Test Author' GIT_AUTHOR_EMAIL=author@example.org
	export GIT_COMMITTER_NAME='Test Committer'
	export GIT_COMMITTER_EMAIL=committer@example.org
}

# test_cluster_start FOLDER: prints the URL options that reach its superuser.
# Its database "migrated" is the template of the tests' own.
# Autovacuum would spend its time on the databases of tests that are over, and
# tests/mocks/interrupt.py needs a cluster that nobody else writes to.
test_cluster_start() (
	unset ANNALS_DATABASE_URL
	ANNALS_DATA_DIR=$1 annals-index -q db start || exit
	url=$(ANNALS_DATA_DIR=$1 annals-index db url) || exit
	options=$(echo "$url" | sed 's/.*?//; s/user=annals_reader/user=postgres/')
	psql -Xq -v ON_ERROR_STOP=1 -c 'ALTER SYSTEM SET fsync = off' \
		-c 'ALTER SYSTEM SET autovacuum = off' -c 'SELECT pg_reload_conf()' \
		"postgresql:///postgres?$options" >/dev/null || exit
	ANNALS_DATABASE_URL="postgresql:///migrated?$options" annals-index -q init && echo "$options"
)

# test_cluster_stop FOLDER: also removes a cluster kept outside it.
test_cluster_stop() (
	unset ANNALS_DATABASE_URL
	ANNALS_DATA_DIR=$1 annals-index --quiet db stop
	[ ! -L "$1/postgres" ] || rm -rf "$(readlink "$1/postgres")"
)
