# libscap, libsinsp and the command. Every .c file below their folders is built, but for one of each pair of
# folders: linux/ (LIVE=1) or portable/, posix/ or windows/, and with_LIBRARY/ or without_LIBRARY/.
FOR_WINDOWS := $(findstring mingw,$(shell $(CC) -dumpmachine 2>/dev/null))
PROGRAM := $(BUILD)/sysdrill$(if $(FOR_WINDOWS),.exe)
# A build that lacks one of these, or is told WITHOUT="LIBRARY...", lacks only what needs it.
OPTIONAL := libisal libdw libnghttp2 ncursesw libmicrohttpd
FOUND := $(shell for name in $(filter-out $(WITHOUT) $(if $(filter 1,$(LIVE)),,libdw),$(OPTIONAL)); do \
    $(PKG_CONFIG) --exists $$name 2>/dev/null && echo $$name; done)
LEFT_OUT := $(if $(filter 1,$(LIVE)),portable,linux) $(if $(FOR_WINDOWS),posix,windows) \
    $(foreach name,$(OPTIONAL),$(if $(filter $(name),$(FOUND)),without,with)_$(name))
sources_in = $(sort $(shell find $(1) -name '*.c' $(LEFT_OUT:%=-not -path '*/%/*')))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(patsubst $(BUILD)/%,%,$(1)))

SCAP_SOURCES := $(call sources_in,userspace/libscap)
SINSP_SOURCES := $(call sources_in,userspace/libsinsp)
CLI_SOURCES := $(call sources_in,userspace/cli)
SCAP_OBJECTS := $(call objects_of,$(SCAP_SOURCES) $(SCAP_GENERATED_SOURCES))
SINSP_OBJECTS := $(call objects_of,$(SINSP_SOURCES))
CLI_OBJECTS := $(call objects_of,$(CLI_SOURCES))

SCAP_PACKAGES += zlib libzstd libcjson $(filter libisal,$(FOUND))
SINSP_PACKAGES += zlib libcjson libpcre2-8 yaml-0.1 $(filter libdw libnghttp2,$(FOUND))
CLI_PACKAGES += luajit $(filter ncursesw libmicrohttpd,$(FOUND))
PACKAGES = $(sort $(SCAP_PACKAGES) $(SINSP_PACKAGES) $(CLI_PACKAGES))
# Asked once, on first use: `make test` installs the packages before anything needs them.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -pthread $(if $(FOR_WINDOWS),-lws2_32)

# A layer sees its own private headers, and only the public ones of the layers below.
SCAP_PUBLIC := -Iuserspace/libscap/include -I$(GENERATED)/include
SINSP_PUBLIC := -Iuserspace/libsinsp/include $(SCAP_PUBLIC)
SCAP_INCLUDES := -Iuserspace/libscap $(SCAP_PUBLIC) -Idriver -I$(GENERATED)
SINSP_INCLUDES := -Iuserspace/libsinsp -I$(GENERATED)/internal $(SINSP_PUBLIC)
CLI_INCLUDES := -Iuserspace/cli $(SINSP_PUBLIC)
# The same objects make the shared libraries.
$(SCAP_OBJECTS) $(SINSP_OBJECTS): LIBRARY_FLAGS = $(if $(FOR_WINDOWS),,-fPIC -fno-semantic-interposition)
$(SCAP_OBJECTS): INCLUDES = $(SCAP_INCLUDES)
$(SINSP_OBJECTS): INCLUDES = $(SINSP_INCLUDES)
$(CLI_OBJECTS): INCLUDES = $(CLI_INCLUDES)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla $(if $(CI),-Werror)
DEFINES += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSYSDRILL_VERSION='"$(VERSION)"'
# The per-event path crosses all three layers, and link-time optimisation makes one loop of it.
LTO_FLAGS := $(if $(filter 1,$(LTO)),-flto=auto -ffat-lto-objects)
COMPILE = $(CC) -std=c11 $(WARNINGS) $(DEFINES) $(INCLUDES) $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS) \
    -fvisibility=hidden $(LIBRARY_FLAGS) $(LTO_FLAGS) -MMD -MP

$(BUILD)/obj/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.o: $(BUILD)/%.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c $< -o $@

LIBRARIES := $(BUILD)/libsinsp.a $(BUILD)/libscap.a
$(BUILD)/libscap.a: $(SCAP_OBJECTS)
$(BUILD)/libsinsp.a: $(SINSP_OBJECTS)
$(LIBRARIES):
	@echo "  AR  $@"
	@rm -f $@ && $(AR) qcs $@ $^

$(PROGRAM): $(CLI_OBJECTS) $(LIBRARIES)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LTO_FLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -o $@

# The program goes by its name. On Windows, a copy of it does.
ifeq ($(FOR_WINDOWS),)
all: $(BUILD)/csysdrill
$(BUILD)/csysdrill: | $(PROGRAM)
	@ln -sf sysdrill $@
endif

-include $(patsubst %.o,%.d,$(SCAP_OBJECTS) $(SINSP_OBJECTS) $(CLI_OBJECTS))
