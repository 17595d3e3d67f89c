# shellcheck shell=sh
# Gets what Annals needs and the machine lacks. For scripts to source.

# Debian 12's names.
build_packages='
	ca-certificates
	g++
	gcc
	git
	libarchive-dev
	libc6-dev
	libcurl4-openssl-dev
	libgit2-dev
	libglib2.0-dev
	libgmime-3.0-dev
	libjansson-dev
	libmicrohttpd-dev
	libpcre2-dev
	libpg-query-dev
	libpq-dev
	libpsl-dev
	libre2-dev
	libssl-dev
	libstemmer-dev
	libxml2-dev
	libxxhash-dev
	libzstd-dev
	make
	node-prismjs
	pkgconf
	postgresql
	zlib1g-dev
'
packaging_packages='
	dpkg-dev
'
test_packages='
	b4
	bzip2
	chromium
	curl
	jq
	nginx-light
	openssl
	pgbouncer
	procps
	python3
	python3-feedparser
	ripgrep
	xz-utils
	zsh
	zstd
'
lint_packages='
	clang-format
	clang-tidy
	libclang-rt-dev
	mandoc
	mold
	mypy
	shellcheck
'
fuzz_packages='
	clang
	libclang-rt-dev
'

say() {
	printf '%s\n' "$*" >&2
}

# Another package may provide the one named, as a pinned PostgreSQL does.
missing_packages() {
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' |
		sed -n 's/^installed //p' | tr , '\n' |
		sed -E 's/^ //; s/ .*//; s/^postgresql-(1[5-9]|[2-9][0-9])$/postgresql/')
	for package; do
		echo "$installed" | grep -qxF "$package" || printf ' %s' "$package"
	done
}

can_sudo() {
	command -v sudo >/dev/null &&
		{ sudo -n true 2>/dev/null || { [ -t 2 ] && sudo -v; }; }
}

# set_up_packages build|package|test|lint|fuzz
set_up_packages() {
	case $1 in
	build) wanted=$build_packages ;;
	package) wanted="$build_packages $packaging_packages" ;;
	test) wanted="$build_packages $packaging_packages $test_packages" ;;
	lint) wanted="$build_packages $packaging_packages $test_packages $lint_packages" ;;
	fuzz) wanted="$build_packages $fuzz_packages" ;;
	esac
	if ! command -v dpkg-query >/dev/null; then
		say "This is no Debian system: scripts/lib/setup.sh lists what must be installed."
		return
	fi

	# shellcheck disable=SC2086 # a list of words
	missing=$(missing_packages $wanted)
	[ -n "$missing" ] || return 0
	install="apt-get update && apt-get install -y --no-install-recommends$missing"
	if [ "$(id -u)" -eq 0 ]; then
		set -- env
	elif can_sudo; then
		set -- sudo env
	else
		say "Some packages are missing. Ask an administrator to run this as root:"
		say ""
		say "  $install"
		exit 1
	fi
	say "Installing:$missing"
	"$@" DEBIAN_FRONTEND=noninteractive sh -c "$install" >&2 </dev/null
}

# conda_bin NAME=VERSION...: prints the folder of their programs, or fails without
# micromamba. Not under $HOME, where root's PostgreSQL could not reach them.
conda_bin() {
	tools=/var/tmp/annals-tools-$(id -u)
	prefix=$tools/$(echo "$*" | tr "= " --)
	[ -d "$tools" ] || mkdir -m 755 "$tools"
	[ -n "$(find "$tools" -maxdepth 0 -type d -user "$(id -u)")" ] || return 1
	if [ ! -e "$prefix/.complete" ]; then
		command -v micromamba >/dev/null || return 1
		say "Getting $* from conda-forge."
		rm -rf "$prefix"
		micromamba create --quiet --yes --prefix "$prefix" \
			--override-channels --channel conda-forge "$@" >&2 || return 1
		touch "$prefix/.complete"
	fi
	echo "$prefix/bin"
}

node_major() {
	node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0
}

# npm_install FOLDER WHAT: the packages that its package-lock.json pins.
npm_install() (
	cd "$1" || exit
	cmp -s package-lock.json node_modules/.installed && exit
	say "Getting $2 from npm."
	npm ci --silent --ignore-scripts --no-audit --no-fund >&2 &&
		cp package-lock.json node_modules/.installed
)

# Without npm, the test that needs it is skipped.
set_up_axe() {
	set_up_node
	PATH=$node_path npm_install tests/web axe-core || true
}

# Exports ANNALS_TEST_NODE, if there is a Node for the clients of tests/mcp.
# They run on 20, and the conformance suite on 22.
set_up_node() {
	node_path=$PATH
	if [ "$(node_major)" -lt 22 ] && node_bin=$(conda_bin nodejs=22); then
		node_path=$node_bin:$PATH
	fi
	[ "$(PATH=$node_path node_major)" -ge 20 ] || return 0
	PATH=$node_path npm_install tests/mcp 'the official MCP clients' || return 0
	ANNALS_TEST_NODE=$(PATH=$node_path command -v node)
	export ANNALS_TEST_NODE
}

# Exports ANNALS_TEST_POSTGRES_18, the folder of its programs, if they are had.
set_up_postgres_18() {
	ANNALS_TEST_POSTGRES_18=/usr/lib/postgresql/18/bin
	[ -f "$ANNALS_TEST_POSTGRES_18/../lib/vector.so" ] ||
		ANNALS_TEST_POSTGRES_18=$(conda_bin postgresql=18 pgvector) || return 0
	export ANNALS_TEST_POSTGRES_18
}
