# `make lint` checks every file; `make lint F="FILE_OR_FOLDER..."` checks those.
LINT_BUILD := $(BUILD)/lint
LINTED = $(shell find $(or $(F),$(wildcard driver userspace chisels test examples packaging docs .ci)) -type f)
LINTED_C = $(filter %.c %.h,$(LINTED))
LINTED_LUA = $(filter %.lua,$(LINTED))
LINTED_SHELL = $(filter %.sh %.bash .ci/run,$(LINTED))
# Tests need no annotations.
LINTED_PYTHON = $(foreach file,$(filter %.py,$(LINTED)),$(if $(filter test_%,$(notdir $(file))),,$(file)))
# Kernel code needs the kernel's headers, and is left to sparse. Windows code is left to `make windows`.
TIDIED = $(filter-out driver/% userspace/cli/windows/% test/bench/floor/%,$(filter %.c,$(LINTED)))
LINT_FLAGS = -std=gnu11 $(WARNINGS) -Werror $(DEFINES) $(TEST_INCLUDES) $(PACKAGE_CFLAGS)
# The analyser's default depth would take longer than all the tests together.
ANALYSER_LIMIT := -Xclang -analyzer-config -Xclang max-nodes=4000

.PHONY: lint lint-files lint-format lint-floors lint-lua lint-shell lint-python lint-driver
lint:
	@test/setup.sh build guest lint
	+@$(MAKE_IN_PARALLEL) -k lint-files

ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
lint-files: lint-format lint-floors lint-lua lint-shell lint-python $(TIDIED:%=$(LINT_BUILD)/%.ok) \
    $(if $(filter driver/%,$(LINTED_C)),lint-driver)
-include $(TIDIED:%=$(LINT_BUILD)/%.d)
endif

lint-format:
	@$(if $(LINTED_C),clang-format --dry-run --Werror $(LINTED_C))
lint-floors:
	@$(PYTHON) test/lint/floors.py userspace
lint-lua:
	@$(if $(LINTED_LUA),luacheck --quiet --no-color $(LINTED_LUA))
lint-shell:
	@$(if $(LINTED_SHELL),shellcheck $(LINTED_SHELL))
lint-python:
	@test/lint/mypy.sh $(LINT_BUILD)/mypy $(LINTED_PYTHON)

lint-driver:
	+@$(MAKE) driver BUILD=$(LINT_BUILD) KDIR=$$($(PREPARE) headers) C=2 CF=-Wsparse-error KCFLAGS=-Werror

$(LINT_BUILD)/%.c.ok: %.c .clang-tidy | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics $(ANALYSER_LIMIT)
	@touch $@
