# The tests' programs, and the targets that run them. docs/testing.md says how they fit together.
# T narrows a target to some subjects: `make unit T="filter text"`.
TEST_BUILD := $(BUILD)/test
RUN_TESTS := SYSDRILL_BUILD=$(BUILD) $(PYTHON) test/run.py
subjects_in = $(or $(T),$(patsubst test/$(1)/%_$(2).c,%,$(wildcard test/$(1)/*_$(2).c)))
UNIT_TESTS := $(patsubst %,test/unit/%_test,$(call subjects_in,unit,test))
FUZZERS := $(patsubst %,test/fuzz/%_fuzz,$(call subjects_in,fuzz,fuzz))

SUPPORT_OBJECTS := $(call objects_of,$(wildcard test/unit/support/*.c))
TEST_INCLUDES := -Itest/unit $(SCAP_INCLUDES) $(SINSP_INCLUDES) $(CLI_INCLUDES)
$(BUILD)/obj/test/%.o: INCLUDES = $(TEST_INCLUDES)
-include $(wildcard $(BUILD)/obj/test/*/*.d $(BUILD)/obj/test/*/*/*.d $(TEST_BUILD)/programs/*.d)

$(TEST_BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

# Without link-time optimisation, which would compile the libraries again for each test.
define link_test
@mkdir -p $(@D)
@echo "  LD  $@"
@$(CC) $(CFLAGS) -fno-lto $(LDFLAGS) $(1) $(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS) -lcmocka -o $@
endef

$(TEST_BUILD)/unit/%: $(BUILD)/obj/test/unit/%.o $(TEST_BUILD)/libsupport.a $(LIBRARIES)
	$(call link_test)

$(TEST_BUILD)/fuzz/%: $(BUILD)/obj/test/fuzz/%.o $(TEST_BUILD)/libsupport.a $(LIBRARIES)
	$(call link_test,-fsanitize=fuzzer)

# One instrumented build serves both the sanitized unit tests and the fuzzers.
SANITIZED := $(BUILD)/sanitized
MAKE_SANITIZED = $(MAKE) BUILD=$(SANITIZED) CC=clang LTO=0 CFLAGS='-O1 -g -fno-omit-frame-pointer \
    -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

# Static, so that they run on any guest and make few calls besides their own.
PROGRAM_SOURCES := $(wildcard test/guest/programs/*.c)
PROGRAMS := $(PROGRAM_SOURCES:test/guest/programs/%.c=$(TEST_BUILD)/programs/%)
# The words that ask for a 32-bit twin may be wrapped over the lines of a comment.
ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
PROGRAMS += $(patsubst test/guest/programs/%.c,$(TEST_BUILD)/programs/%32, \
    $(shell grep -Pzl '$(subst $() ,[\s*]+,Also built for 32-bit x86)' $(PROGRAM_SOURCES) /dev/null))
endif
PROGRAM_INCLUDES := -Idriver -I$(GENERATED)
$(TEST_BUILD)/programs/leaky: PROGRAM_INCLUDES += -g -fomit-frame-pointer -Wl,--build-id

define build_program
@mkdir -p $(@D)
@echo "  CC  $@"
@$(CC) -std=gnu11 $(WARNINGS) -D_GNU_SOURCE $(PROGRAM_INCLUDES) -O2 -static -pthread -MMD -MP $(1) $< $(PROGRAM_LIBRARIES) -o $@
endef

$(TEST_BUILD)/programs/%: test/guest/programs/%.c | $(GENERATED_HEADERS)
	$(call build_program)

$(TEST_BUILD)/programs/urings: PROGRAM_LIBRARIES := -luring

$(TEST_BUILD)/programs/%32: test/guest/programs/%.c | $(GENERATED_HEADERS)
	$(call build_program,-m32)

$(TEST_BUILD)/agent: test/harness/agent.c
	$(call build_program)

.PHONY: unit-programs sanitized-programs fuzz-programs guest-programs unit unit-sanitized fuzz
unit-programs: $(addprefix $(BUILD)/,$(UNIT_TESTS))
sanitized-programs:
	+@$(MAKE_SANITIZED) $(addprefix $(SANITIZED)/,$(UNIT_TESTS))
fuzz-programs:
	+@$(MAKE_SANITIZED) $(addprefix $(SANITIZED)/,$(FUZZERS))
guest-programs: $(PROGRAMS) $(TEST_BUILD)/agent

unit: unit-programs
	@$(RUN_TESTS) --no-build --verbose $(UNIT_TESTS:%=%.c)
unit-sanitized: sanitized-programs
	@$(RUN_TESTS) --no-build --verbose --unit sanitized $(UNIT_TESTS:%=%.c)

FUZZ_SECONDS ?= 600
fuzz: fuzz-programs
	@$(RUN_TESTS) --no-build --verbose --jobs $(JOBS) --fuzz-seconds $(FUZZ_SECONDS) $(FUZZERS:%=%.c)

# These start with the packages, and only then read the Makefile again to build.
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
MAKE_IN_PARALLEL = $(MAKE) $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))
PREPARE := SYSDRILL_BUILD=$(BUILD) $(PYTHON) test/prepare.py
comma := ,
commas = $(subst $() ,$(comma),$(strip $(1)))
WIDE_KERNELS := 6.1 6.12

.PHONY: setup test test-wide test-shared chosen-tests test-all brief-build wide-build guest-image \
    $(WIDE_KERNELS:%=module-%)
setup:
	@test/setup.sh build guest test lint

guest-image:
	@$(PREPARE) image
$(WIDE_KERNELS:%=module-%): module-%:
	+@$(PREPARE) module $*
brief-build: guest-image all libraries module-6.1 unit-programs guest-programs demo-programs
wide-build: brief-build $(WIDE_KERNELS:%=module-%)
	+@$(MAKE_SANITIZED) $(addprefix $(SANITIZED)/,$(UNIT_TESTS) $(FUZZERS))

# Several of these goals are one run, with one total.
files_of_test := own
files_of_test-wide := own
files_of_test-shared := shared
BREADTH := $(if $(filter test-wide test-shared,$(MAKECMDGOALS)),wide,brief)
options_when_brief := --brief --kernel 6.1
options_when_wide := --unit all --kernel $(call commas,$(WIDE_KERNELS))
test test-wide test-shared: chosen-tests
	@:
chosen-tests:
	@test/setup.sh build guest test
	+@$(MAKE_IN_PARALLEL) $(BREADTH)-build
	@$(RUN_TESTS) --jobs $(JOBS) --no-build --engine all $(options_when_$(BREADTH)) \
	    --files $(call commas,$(foreach goal,$(MAKECMDGOALS),$(files_of_$(goal))))

test-all:
	@test/setup.sh build guest test test-all
	+@$(MAKE_IN_PARALLEL) wide-build
	@$(RUN_TESTS) --jobs $(JOBS) --engine all --unit all --kernel all --slow --fuzz-seconds 60
