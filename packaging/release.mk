# `make dist` gives the source tarball, and `make deb` builds Debian packages from it.
RELEASE_NAME := sysdrill-$(VERSION)
TARBALL := $(BUILD)/$(RELEASE_NAME).tar.gz
RELEASED := Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore .luacheckrc \
    chisels docs driver examples packaging rules test userspace
DEBS := $(BUILD)/deb
# Whoever publishes the packages gives their own address.
MAINTAINER ?= $(or $(DEBFULLNAME),The sysdrill authors) <$(or $(DEBEMAIL),sysdrill@example.org)>

.PHONY: dist deb
dist:
	@mkdir -p $(BUILD)
	@tar -czf $(TARBALL).$$$$ --sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
	    --transform 's,^,$(RELEASE_NAME)/,S' $(RELEASED) && mv $(TARBALL).$$$$ $(TARBALL)
	@echo "The source is in $(TARBALL)"

deb: dist
	@test/setup.sh build deb
	@rm -rf $(DEBS) && mkdir $(DEBS) && tar -xzf $(TARBALL) -C $(DEBS)
	@cd $(DEBS)/$(RELEASE_NAME) && cp -R packaging/debian . && \
	    sed -i 's|@VERSION@|$(VERSION)|; s|@MAINTAINER@|$(MAINTAINER)|'"; s|@DATE@|$$(date -R)|" debian/control debian/changelog && \
	    sed -n '/^Permission/,/^SOFTWARE/{s/^$$/./; s/^/ /; p}' LICENSE >> debian/copyright && \
	    env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u BUILD dpkg-buildpackage --build=binary --no-sign
	@rm -rf $(DEBS)/$(RELEASE_NAME)
	@echo "The packages are in $(DEBS)"
