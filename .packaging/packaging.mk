# make install, uninstall   under $(DESTDIR)$(PREFIX)
# make dist                 the source as a tarball, the same bytes every time
# make portable             one file that needs only glibc 2.28, and a tarball with its notices
# make deb                  for the Debian or Ubuntu release that builds it
# make rpm                  the portable file, for EL8 and later
# The last three need `make deps-packaging`. portable and rpm need micromamba too.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/gpuacct
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d

RELEASE := gpuacct-$(shell .packaging/release version)
TARBALL = $(BUILD)/$(RELEASE).tar.gz
PORTABLE_TARBALL = $(BUILD)/$(RELEASE)-portable.tar.gz
LIBRARY_SOURCES ?= $(BUILD)/library-sources

# A build for another machine names a program that runs here, to print the completions.
NATIVE_PROGRAM ?= $(PROGRAM)
COMPLETIONS = $(addprefix $(BUILD)/completion.,bash zsh fish)

.PHONY: install uninstall dist portable deb rpm

$(COMPLETIONS): $(BUILD)/completion.%: $(NATIVE_PROGRAM)
	$(call step,GEN)$(NATIVE_PROGRAM) --completion $* >$@

# Each installed file, as $(call ACTION,MODE,SOURCE,TARGET), so that both ways share one list.
define each_installed
$(call $(1),755,$(PROGRAM),$(BINDIR)/gpuacct)
$(foreach page,$(sort $(wildcard man/*.[1-8])),
$(call $(1),644,$(page),$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(notdir $(page))))
$(call $(1),644,$(BUILD)/completion.bash,$(BASHDIR)/gpuacct)
$(call $(1),644,$(BUILD)/completion.zsh,$(ZSHDIR)/_gpuacct)
$(call $(1),644,$(BUILD)/completion.fish,$(FISHDIR)/gpuacct.fish)
$(foreach example,$(sort $(shell find man/examples -type f)),
$(call $(1),644,$(example),$(DOCDIR)/$(example:man/%=%)))
endef

install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = rm -f "$(DESTDIR)$(3)"

install: $(PROGRAM) $(COMPLETIONS)
	$(call each_installed,install_file)

uninstall:
	$(call each_installed,remove_file)
	@find "$(DESTDIR)$(DOCDIR)" -type d -empty -delete 2>/dev/null || :

dist: | $(ASKED_DEPS)
	@.packaging/make-dist $(TARBALL)

$(BUILD)/library-sources: | $(ASKED_DEPS)
	.packaging/fetch-libraries $@

portable: dist | $(LIBRARY_SOURCES)
	+@.packaging/make-portable $(TARBALL) $(LIBRARY_SOURCES) $(BUILD)/portable $(PORTABLE_TARBALL)

deb: dist
	@.packaging/make-deb $(TARBALL) $(BUILD)/deb

rpm: portable
	@.packaging/make-rpm $(PORTABLE_TARBALL) $(BUILD)/rpm
