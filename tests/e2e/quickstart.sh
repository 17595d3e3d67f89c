#!/bin/sh
# scripts/quickstart, and the set-up that it shares with scripts/test.
. "$(dirname "$0")/../lib.sh"

at_exit 'test_cluster_stop data/sample'

answers_about_sample() {
	"$root/scripts/quickstart" >got
	has got '#define MAX_LOAD_PERCENT 75'
	has got 'Please pick a load factor and name it.'
	has got '(first appears)'
	sed -n '/mcpServers/,/}}}}/p' got >client.json
	"$(jq -r .mcpServers.annals.command client.json)" serve --validate
	"$root/scripts/quickstart" >again
}
check 'with no arguments it answers about the sample, twice' answers_about_sample

answers_about_project() {
	git init -q -b main repo
	echo 'int count_marbles(void);' >repo/marbles.h
	git -C repo add .
	git -C repo commit -qm "Count the children's marbles"
	printf '%s\n' 'From a@example.org Mon Jan  1 00:00:00 2024' 'From: A <a@example.org>' \
		'Message-ID: <1@example.org>' 'Subject: Lost marbles' '' 'Count them.' >toys.mbox
	"$root/scripts/quickstart" repo toys.mbox >got
	has got 'marbles.h:1:int count_marbles'
	has got 'Lost marbles'
	same '1@example.org|toys' "$(sql 'SELECT message_id, list FROM messages')"
}
check 'a real project takes the place of the sample' answers_about_project

leaves_project_alone() {
	"$root/scripts/quickstart" >got
	has got MAX_LOAD_PERCENT
	annals search count_marbles >got
	has got marbles.h
}
check 'the sample never takes the place of a real project' leaves_project_alone

# set_up_as UID SUDO: on a mock Debian that lacks two packages.
set_up_as() {
	rm -rf mock installs
	mkdir mock
	printf '#!/bin/sh\necho %s\n' "$1" >mock/id
	printf '#!/bin/sh\n%s\n' "$2" >mock/sudo
	printf '#!/bin/sh\necho "$*" >>installs\n' >mock/apt-get
	cat >mock/dpkg-query <<-END
		#!/bin/sh
		sed -n 's/^\t\([a-z][-+.a-z0-9]*\)\$/installed \1, /p' "$root/scripts/lib/setup.sh" |
			sed '/ libre2-dev,/d; s/^installed make,/config-files make,/'
	END
	chmod +x mock/*
	# shellcheck disable=SC2016 # for the inner shell
	PATH=$PWD/mock:$PATH sh -c '. "$1"; set_up_packages build' sh "$root/scripts/lib/setup.sh"
}

installs() {
	set_up_as "$@"
	same 'install -y --no-install-recommends libre2-dev make' "$(tail -n 1 installs)"
}
check 'root installs what is missing' installs 0 'exit 1'
# shellcheck disable=SC2016 # for the mock
check 'so does a user with sudo' installs 1000 '[ "$1" = -n ] || exec "$@"'

asks() {
	fails 1 'apt-get install -y --no-install-recommends libre2-dev make' set_up_as 1000 'exit 1'
	[ ! -e installs ]
}
check 'anyone else is given the line to ask for' asks
