# The C that is generated from the schema. The generator leaves unchanged files alone, hence the stamp.
SCHEMA_FILES := $(sort $(wildcard driver/schema/*.schema driver/schema/*/*.schema))
SCHEMA_STAMP := $(GENERATED)/schema.stamp
SCHEMA_HEADERS := $(addprefix $(GENERATED)/,include/scap/names.h internal/param_lists.h \
    internal/signature_tables.h flag_translations.h)
SCHEMA_SOURCES := $(addprefix $(GENERATED)/,schema_tables.c $(if $(filter 1,$(LIVE)),call_decoders.c other_decoders.c))

GENERATED_HEADERS += $(SCHEMA_HEADERS)
SCAP_GENERATED_SOURCES += $(SCHEMA_SOURCES)

$(SCHEMA_STAMP): $(SCHEMA_FILES) $(wildcard driver/schema/generator/*.py) driver/schema/schema.mk
	@echo "  GEN $(GENERATED)"
	@$(PYTHON) -B driver/schema/generator/generate.py $(GENERATED) $(SCHEMA_FILES)
	@touch $@

$(SCHEMA_HEADERS) $(SCHEMA_SOURCES): $(SCHEMA_STAMP) ;
