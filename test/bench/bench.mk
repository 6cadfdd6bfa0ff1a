# `make bench` measures every row; `make bench ROWS="live/calls replay/text"` measures those.
ROWS ?= live replay scaling hardware

$(TEST_BUILD)/bench/programs/%: $(BUILD)/obj/test/bench/programs/%.o $(TEST_BUILD)/libsupport.a $(LIBRARIES)
	$(call link_test,$(LTO_FLAGS))

.PHONY: bench bench-programs
bench-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard test/bench/programs/*.c))

bench:
	@test/setup.sh build guest test bench
	+@$(MAKE_IN_PARALLEL) all
	@SYSDRILL_BUILD=$(BUILD) $(PYTHON) test/bench/bench.py $(ROWS)
