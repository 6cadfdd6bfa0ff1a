# `make docs` rewrites the two reference pages from the tables that the program uses. Each keeps its own
# opening, down to the marker.
DOCS_MARKER := <!-- The rest is written by `make docs`. -->

define regenerate
@{ sed '/^$(DOCS_MARKER)$$/q' $(1) && echo && $(2); } > $(BUILD)/page.md
@cmp -s $(BUILD)/page.md $(1) || { echo "  GEN $(1)" && cp $(BUILD)/page.md $(1); }
endef

.PHONY: docs
docs: $(BUILD)/sysdrill
	$(call regenerate,docs/fields.md,$< --list-markdown)
	$(call regenerate,docs/events.md,$< --list-markdown=events)
