# `make` builds build/sysdrill. The other targets live beside what they build, in the files included below.
VERSION := 0.1.0

# A capture records every process, so outside a test guest only --run and --pid are allowed.
export SYSDRILL_SCOPED_ONLY := 1

BUILD ?= build
LIVE ?= 1
LTO ?= $(if $(findstring Free Software Foundation,$(shell $(CC) --version 2>/dev/null)),1,0)
LTO := $(LTO)
PYTHON ?= python3
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

# A fragment adds the files that it generates to these, before userspace.mk reads them.
GENERATED := $(BUILD)/generated
GENERATED_HEADERS :=
SCAP_GENERATED_SOURCES :=

include $(wildcard driver/schema/schema.mk driver/driver.mk)
include userspace/userspace.mk
include $(wildcard test/test.mk test/*/*.mk docs/docs.mk examples/demo/demo.mk \
    packaging/*.mk packaging/*/*.mk)

.PHONY: all clean
all: $(PROGRAM)

clean:
	rm -rf $(BUILD)
