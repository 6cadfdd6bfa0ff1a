# `make install` and `make uninstall`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
SYSCONFDIR ?= $(PREFIX)/etc
INSTALL ?= install

# DKMS finds a source by its name and version only under /usr/src, and anywhere else by its path.
DKMS_FOLDER := $(PREFIX)/src/sysdrill-$(VERSION)
MANUAL := $(BUILD)/sysdrill.1

$(MANUAL): packaging/manual.py $(PROGRAM)
	@echo "  GEN $@"
	@$(PROGRAM) --list-options | $(PYTHON) packaging/manual.py $(VERSION) > $@

SETTINGS := $(SYSCONFDIR)/sysdrill/flight.conf
UNIT := $(BUILD)/sysdrill-flight.service

# Each is SOURCE:TARGET. A folder is copied whole, and holds nothing of anyone else's once it is installed.
INSTALLED_FILES = $(PROGRAM):$(PREFIX)/bin/sysdrill $(MANUAL):$(PREFIX)/share/man/man1/sysdrill.1 \
    packaging/completion/sysdrill.bash:$(PREFIX)/share/bash-completion/completions/sysdrill \
    $(if $(filter 1,$(LIVE)),$(UNIT):$(PREFIX)/lib/systemd/system/sysdrill-flight.service) \
    packaging/completion/_sysdrill:$(ZSH_COMPLETIONS)/_sysdrill \
    $(foreach name,scap sinsp,$(PUBLISHED)/sysdrill-$(name).pc:$(LIBDIR)/pkgconfig/sysdrill-$(name).pc)
INSTALLED_LINKS = sysdrill:$(PREFIX)/bin/csysdrill sysdrill.1:$(PREFIX)/share/man/man1/csysdrill.1
INSTALLED_FOLDERS = chisels:$(PREFIX)/share/sysdrill/chisels rules:$(PREFIX)/share/sysdrill/rules \
    $(PUBLISHED)/lib:$(LIBDIR)/sysdrill $(PUBLISHED)/include:$(PREFIX)/include/sysdrill \
    $(BUILD)/doc:$(PREFIX)/share/doc/sysdrill $(if $(filter 1,$(LIVE)),$(DKMS_SOURCE):$(DKMS_FOLDER))

.PHONY: installable install uninstall
installable: $(PROGRAM) $(MANUAL) libraries $(if $(filter 1,$(LIVE)),dkms-source)
	@rm -rf $(BUILD)/doc && mkdir -p $(BUILD)/doc/docs $(BUILD)/doc/examples
	@cp README.md $(BUILD)/doc && cp docs/*.md $(wildcard docs/*.svg) $(BUILD)/doc/docs
	@cp examples/*.c $(BUILD)/doc/examples
	@sed 's|@PREFIX@|$(PREFIX)|g; s|@SETTINGS@|$(SETTINGS)|g' packaging/systemd/sysdrill-flight.service.in > $(UNIT)

install: installable
	@set -e; umask 022; for pair in $(INSTALLED_FILES); do \
	    target="$(DESTDIR)$${pair#*:}"; mkdir -p "$${target%/*}"; \
	    $(INSTALL) -m $$([ -x "$${pair%%:*}" ] && echo 755 || echo 644) "$${pair%%:*}" "$$target"; \
	done; \
	for pair in $(INSTALLED_LINKS); do ln -sf "$${pair%%:*}" "$(DESTDIR)$${pair#*:}"; done; \
	for pair in $(INSTALLED_FOLDERS); do \
	    target="$(DESTDIR)$${pair#*:}"; rm -rf "$$target"; mkdir -p "$$target"; \
	    cp -RP "$${pair%%:*}/." "$$target"; chmod -R u+w,go-w,a+rX "$$target"; \
	done
ifeq ($(LIVE),1)
	@umask 022; [ -e "$(DESTDIR)$(SETTINGS)" ] || $(INSTALL) -D -m 644 packaging/systemd/flight.conf "$(DESTDIR)$(SETTINGS)"
endif
ifeq ($(DESTDIR)$(LIVE),1)
	@echo "Installed in $(PREFIX). For the kernel module, which costs less than eBPF: dkms install $(DKMS_FOLDER)"
endif

uninstall:
	@for pair in $(INSTALLED_FILES) $(INSTALLED_LINKS) $(INSTALLED_FOLDERS); do rm -rf "$(DESTDIR)$${pair#*:}"; done
	@! cmp -s packaging/systemd/flight.conf "$(DESTDIR)$(SETTINGS)" || rm "$(DESTDIR)$(SETTINGS)"
	@rmdir "$(DESTDIR)$(PREFIX)/share/sysdrill" "$(DESTDIR)$(dir $(SETTINGS))" 2>/dev/null || true
