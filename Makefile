# make deps demo   install what the build needs, build, and print a sample report
# make deps test   run every test that needs no daemon
# make install     into PREFIX; .packaging/packaging.mk has this, and dist, deb, rpm and portable
# src/README.md lists the other targets. Nothing is written outside $(BUILD). V=1 shows commands.

BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla -Wundef -Wpedantic

# These come before the caller's flags, which therefore win. Fortifying needs the optimiser,
# hides faults from the sanitizers, and is left to a caller who has chosen a level.
OPTIMISES = $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS))))
NO_FORTIFY = $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS))$(filter -fsanitize=%,$(CFLAGS))
FORTIFY = $(if $(OPTIMISES),$(if $(NO_FORTIFY),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING_CFLAGS = -fPIE -fstack-protector-strong -fstack-clash-protection $(FORTIFY)
HARDENING_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack

ALL_CPPFLAGS = -Iinclude -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(HARDENING_CFLAGS) $(CFLAGS)
LIBS = -lcsv -ljansson -lz -ldl -lm

PROGRAM = $(BUILD)/gpuacct
LIBRARY = $(BUILD)/libgpuacct.a
SOURCES = $(sort $(wildcard src/*/*.c src/*/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS = $(filter $(BUILD)/src/cli/%,$(OBJECTS))

# With -j too, packages that were asked for come before whatever waits for this.
ASKED_DEPS = $(filter deps deps-%,$(MAKECMDGOALS))

# $(call step,WORD)COMMAND shows the word and the target in the command's place.
IS_SILENT = $(findstring s,$(filter-out -%,$(firstword $(MAKEFLAGS))))
step = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT),,printf '  %-4s %s\n' $(1) $@;))

# The target holds $TEXT, and is only as new as the last change to that.
IS_RECORDED = [ "$$(cat $@ 2>/dev/null)" = "$$TEXT" ]
RECORD = mkdir -p $(@D) && printf '%s\n' "$$TEXT" >$@
CHECK_HEADERS = .packaging/check-headers $(1) -- $(CC) $(CPPFLAGS) $(CFLAGS)

.PHONY: all deps demo clean coverage cmocka-header FORCE
.DELETE_ON_ERROR:

all: $(PROGRAM)

$(PROGRAM): $(CLI_OBJECTS) $(LIBRARY)
	$(call step,LINK)$(CC) $(ALL_CFLAGS) $(HARDENING_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

$(LIBRARY): $(filter-out $(CLI_OBJECTS),$(OBJECTS)) $(BUILD)/sources
	@rm -f $@
	$(call step,AR)$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/flags: export TEXT := $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(HARDENING_LDFLAGS) \
	$(LDFLAGS) $(LIBS) $(LDLIBS)
$(BUILD)/flags: FORCE | $(ASKED_DEPS)
	@$(IS_RECORDED) || { $(call CHECK_HEADERS,stdio.h csv.h jansson.h zlib.h) && $(RECORD); }

# So that a source that has gone leaves the program too.
$(BUILD)/sources: export TEXT := $(SOURCES)
$(BUILD)/sources: FORCE
	@$(IS_RECORDED) || { $(RECORD); }

# Only --version names the commit, so a new one recompiles a single file.
$(BUILD)/commit: FORCE
	@TEXT=$$(.packaging/release commit); [ -e $@ ] && $(IS_RECORDED) || { $(RECORD); }

$(BUILD)/src/cli/main.o: $(BUILD)/commit
$(BUILD)/src/cli/main.o: private ALL_CPPFLAGS += -DGPUACCT_COMMIT="\"$$(cat $(BUILD)/commit)\""

deps:
	@.packaging/install-deps build

deps-%:
	@.packaging/install-deps $*

demo: $(PROGRAM)
	$(PROGRAM) 2025 2 -r tests/data/dumps/version-1.txt

# The lines of src/ that `make test` runs. `make deps-coverage` installs gcovr.
coverage: | $(ASKED_DEPS)
	@command -v gcovr >/dev/null || { echo "this needs gcovr: make deps-coverage" >&2; exit 1; }
	@mkdir -p $(BUILD)/coverage/html && find $(BUILD)/coverage -name '*.gcda' -delete
	$(MAKE) test CC=gcc BUILD=$(BUILD)/coverage CFLAGS='-Og --coverage -fprofile-update=atomic'
	gcovr --root . --filter src/ --filter include/ --txt - --print-summary \
		--html-details $(BUILD)/coverage/html/index.html $(BUILD)/coverage
	@echo "Line by line: $(BUILD)/coverage/html/index.html"

clean:
	rm -rf $(BUILD)

include .packaging/packaging.mk $(sort $(wildcard tests/*.mk tests/*/*.mk))

$(UNITS:=.o): | cmocka-header

cmocka-header: | $(BUILD)/flags
	@$(call CHECK_HEADERS,cmocka.h)

-include $(OBJECTS:.o=.d)
