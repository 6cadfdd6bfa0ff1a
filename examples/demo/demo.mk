# `make demo` uses the running kernel where it can; `make demo GUEST=1` always uses a throwaway guest.
# Static, so that the programs also run there.
$(BUILD)/demo/demo-%: examples/demo/%.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CC) $(WARNINGS) -O2 -static $< -o $@

.PHONY: demo demo-programs
demo-programs: $(BUILD)/demo/demo-server $(BUILD)/demo/demo-client

demo:
	@test/setup.sh build
	+@$(MAKE_IN_PARALLEL) all demo-programs
	@examples/demo/run.sh $(BUILD) $(if $(filter 1,$(GUEST)),guest)
