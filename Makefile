# Builds annals and annals-index into build/bin.
#
#   make                                  the programs
#   make install [PREFIX=P] [DESTDIR=D]   those, with their manual, completion and units
#   make unit-tests                       the programs of tests/unit
#   make test-programs                    those of tests/programs and tests/fuzz
#   make tidy [FILES='a.c b.c']           clang-tidy
#   make man                              the generated parts of the man pages
#   make SANITIZE=address,undefined ...   the same, in build/address-undefined
#                                         (also thread, or coverage for gcov)
#   make PRECOMPILE=1 ...                 parses GLib's header only once

PREFIX ?= /usr/local
SHARE = $(DESTDIR)$(PREFIX)/share
INSTALL_DATA := install -D -m 644
comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

CRE2 := $(shell pkg-config --exists cre2 && echo -DHAVE_CRE2)

# pkg-config names. The linker leaves out what a program does not call.
PACKAGES := glib-2.0
PACKAGES += jansson
PACKAGES += libpq
PACKAGES += libmicrohttpd
PACKAGES += libgit2
PACKAGES += libxxhash
PACKAGES += $(if $(CRE2),cre2,re2)
PACKAGES += libpcre2-8
PACKAGES += gmime-3.0
PACKAGES += libarchive
PACKAGES += libxml-2.0
PACKAGES += libzstd
PACKAGES += zlib
PACKAGES += libcrypto
PACKAGES += libcurl
PACKAGES += libpsl

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(PACKAGES)))
ALL_CPPFLAGS := -I. -D_GNU_SOURCE $(CRE2) $(PACKAGE_FLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu17 -pthread $(WARNINGS) -Wmissing-prototypes $(SANITIZER) $(CFLAGS)
ALL_CXXFLAGS = -std=c++17 -pthread $(WARNINGS) $(SANITIZER) $(CXXFLAGS)
LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -l:libpg_query.a -lstemmer -lm

ifeq ($(SANITIZE),coverage)
SANITIZER := --coverage -fprofile-update=atomic
ALL_CFLAGS += -O0
endif

# ThreadSanitizer has to be told of GLib's locks.
ifeq ($(SANITIZE),thread)
ANNOTATIONS := $(BUILD)/obj/tests/tsan.c.o
LIBS += $(shell sed -n 's/^WRAP(\(\w*\))$$/-Wl,--wrap=\1/p' tests/tsan.c)
endif

# This saves a fifth of a full build, but ccache cannot cache what it compiles.
PRELUDE := $(if $(PRECOMPILE),$(BUILD)/prelude.h)

sources = $(sort $(shell find $(1) \( -name '*.c' -o -name '*.cc' \) ! -name main.c))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(call sources,$(1)))
LINK = $(CXX) -pthread $(SANITIZER) $(LDFLAGS) -o $@ $^ $(LIBS)

# Built into the programs, so that they run with the checkout gone.
RESOURCES := $(sort $(wildcard schema/*.sql data/postgresql.conf data/profiles/* data/prompts/* data/skills/*/* data/web/*.* data/web/*/*))

# Prism colours the reader's code. A grammar comes after those that it extends.
PRISM ?= /usr/share/nodejs/prismjs
GRAMMARS := markup css clike javascript c cpp java bash perl python ruby go rust sql tcl awk lua makefile json yaml
PRISM_FILES := $(wildcard $(patsubst %,$(PRISM)/components/prism-%.min.js,core $(GRAMMARS)))
ifeq ($(PRISM_FILES),)
$(warning The web reader will show code without colours: $(PRISM) is missing. Install node-prismjs, or set PRISM)
endif

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))

TEST_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/programs/*.c))

FUZZ_TARGETS := $(patsubst tests/fuzz/targets/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/targets/*.c))
FUZZ_DRIVER := $(if $(findstring fuzzer,$(SANITIZE)),libfuzzer,replay)

.PHONY: all install unit-tests test-programs tidy man clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/bin/annals $(BUILD)/bin/annals-index

unit-tests: $(UNIT_TESTS)

test-programs: $(TEST_PROGRAMS) $(FUZZ_TARGETS)

FILES = $(shell find common indexer query tests -name '*.c' ! -path '*/node_modules/*')

man: all
	PATH="$(abspath $(BUILD))/bin:$$PATH" scripts/man man

tidy: $(addprefix tidy/,$(FILES))

tidy/%:
	@clang-tidy --quiet $(TIDY_FLAGS) $* -- $(ALL_CPPFLAGS) -std=gnu17 -fno-caret-diagnostics

# Installs each path that it reads, under that folder of share/.
install_each = xargs -I {} $(INSTALL_DATA) {} "$(SHARE)/$(1)/{}"

install: all
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/bin/annals $(BUILD)/bin/annals-index
	for page in man/*; do $(INSTALL_DATA) -t "$(SHARE)/man/man$${page##*.}" $$page || exit; done
	$(INSTALL_DATA) data/completion/annals.bash "$(SHARE)/bash-completion/completions/annals"
	ln -sf annals "$(SHARE)/bash-completion/completions/annals-index"
	$(INSTALL_DATA) data/completion/annals.zsh "$(SHARE)/zsh/site-functions/_annals"
	$(INSTALL_DATA) -t "$(DESTDIR)$(PREFIX)/lib/systemd/user" data/units/annals-*
	find README.md docs -type f | $(call install_each,doc/annals)
	cd data && find sample units/crontab -type f | $(call install_each,annals)
	chmod 755 "$(SHARE)/annals/sample/make"

clean:
	rm -rf build

$(BUILD)/bin/annals: $(BUILD)/obj/query/main.c.o $(BUILD)/libquery.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bin/annals-index: $(BUILD)/obj/indexer/main.c.o $(BUILD)/libindexer.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(UNIT_TESTS) $(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/tests/%.c.o $(BUILD)/libindexer.a $(BUILD)/libquery.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(FUZZ_TARGETS): $(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/targets/%.c.o $(BUILD)/obj/tests/fuzz/$(FUZZ_DRIVER).c.o $(BUILD)/libindexer.a $(BUILD)/libquery.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/libcommon.a: $(call objects,common) $(BUILD)/resources.o $(ANNOTATIONS)
$(BUILD)/libindexer.a: $(call objects,indexer)
$(BUILD)/libquery.a: $(call objects,query)

$(BUILD)/%.a:
	@rm -f $@
	$(AR) qcsT $@ $^

$(BUILD)/prelude.h.gch:
	@mkdir -p $(@D)
	echo '#include <glib.h>' >$(basename $@)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -o $@ $(basename $@)

$(BUILD)/obj/%.c.o: %.c | $(PRELUDE:=.gch)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(PRELUDE:%=-include %) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.cc.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(ALL_CPPFLAGS) $(ALL_CXXFLAGS) -MMD -MP -c -o $@ $<

# By its content: a package that was just installed has files of an old date.
$(BUILD)/prism.js: FORCE
	@mkdir -p $(@D)
	@scripts/lib/prism-module $(PRISM_FILES) | cmp -s - $@ || scripts/lib/prism-module $(PRISM_FILES) >$@

# The folders are prerequisites so that a removed file is noticed too.
$(BUILD)/resources.c: scripts/lib/embed $(RESOURCES) $(sort $(dir $(RESOURCES))) $(BUILD)/prism.js
	@mkdir -p $(@D)
	scripts/lib/embed $(sort $(RESOURCES) data/web/prism.js=$(BUILD)/prism.js) >$@

$(BUILD)/resources.o: $(BUILD)/resources.c common/resource.h
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
