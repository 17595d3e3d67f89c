#!/bin/sh
# make install, and what scripts/package makes of it.
. "$(dirname "$0")/../lib.sh"

installs() {
	make -s -C "$root" install DESTDIR="$scratch/a stage" PREFIX=/opt/annals
	prefix="$scratch/a stage/opt/annals"
	same "$(ls "$root/man")" "$(find "$prefix/share/man" -type f -printf '%f\n' | sort)"
	[ -f "$prefix/share/man/man5/annals.conf.5" ]
	[ -f "$prefix/share/bash-completion/completions/annals-index" ]

	"$prefix/share/annals/sample/make" sample
	"$prefix/bin/annals-index" history build --git-dir sample/repo.git
	"$prefix/bin/annals" search MAX_LOAD_PERCENT >got
	has got src/store.c
}
check 'what make install copies indexes its own sample' installs

# Neither systemd nor cron has ~/.local/bin in its PATH.
schedules_from_home() {
	mkdir -p home/.local/bin
	printf '#!/bin/sh\necho "$@"\n' >home/.local/bin/annals-index
	chmod +x home/.local/bin/annals-index
	for command in "$(sed -n "s/[$][$]/$/; s|%h|$PWD/home|; s/^ExecStart=//p" "$root/data/units/annals-sync.service")" \
		"$(cut -s -f 2 "$root/data/units/crontab")"; do
		same 'sync --quiet' "$(env -i HOME="$PWD/home" PATH=/nonexistent /bin/sh -c "$command")"
	done
}
check "the timer and the crontab line find what PREFIX=~/.local installed" schedules_from_home

builds_package() {
	package=$("$root/scripts/package" "$scratch")
	same "$(annals --version)" "annals $(dpkg-deb --field "$package" Version)"
	dpkg-deb --field "$package" Depends >depends
	has depends libpq5
	has depends postgresql
	dpkg-deb --raw-extract "$package" root
	(cd root && md5sum --quiet --check DEBIAN/md5sums)
	same '' "$(dpkg-deb --contents "$package" | sed '/ root\/root /d')"
}

# The units' own command lines and settings, in folders of this test.
units_work() {
	unset ANNALS_DATABASE_URL
	mkdir -m 777 run
	sed -i "s|/var/lib/annals/main|$scratch/data|; s|/run/annals|$scratch/run|" root/etc/annals/*
	as_unit db 2>db.log &
	trap 'test_cluster_stop "$scratch/data"' EXIT
	eventually pg_isready -q -h "$scratch/run"
	as_unit sync
	as_unit server --validate
}

# as_unit NAME [ARGUMENT]...
as_unit() (
	unit=root/lib/systemd/system/annals-$1.service
	shift
	unset ANNALS_DATA_DIR
	ANNALS_CONFIG=root$(sed -n 's/^Environment=ANNALS_CONFIG=//p' "$unit")
	export ANNALS_CONFIG
	# shellcheck disable=SC2046 # a command line
	exec $(sed -n "s|/run/annals|$scratch/run|; s/annals-server$/nobody/; s/^ExecStart=/root/p" "$unit") "$@"
)

check 'the package has its version, dependencies and checksums' builds_package
check "its units' commands run with its settings" units_work
