# libscap and libsinsp as other programs get them, in $(PUBLISHED).
PUBLISHED := $(BUILD)/published
OBJCOPY ?= objcopy
# A released function keeps working, so this never changes.
SO_VERSION := 0

# One object for each library, optimised across its files, in which only the public names are still global.
$(PUBLISHED)/scap.o: $(SCAP_OBJECTS)
$(PUBLISHED)/sinsp.o: $(SINSP_OBJECTS)
$(PUBLISHED)/scap.o $(PUBLISHED)/sinsp.o:
	@mkdir -p $(@D)/lib
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(if $(LTO_FLAGS),$(LTO_FLAGS) -flinker-output=nolto-rel) -fPIC -r -nostdlib $^ -o $@
	@$(OBJCOPY) --localize-hidden $@

$(PUBLISHED)/lib/lib%.a: $(PUBLISHED)/%.o
	@rm -f $@ && $(AR) qcs $@ $<

# Falco's libraries have the same link names, so at run time ours go by others.
shared_name = libsysdrill-$(1).so.$(SO_VERSION)
packages_of_scap = $(SCAP_PACKAGES)
packages_of_sinsp = $(SINSP_PACKAGES)
$(PUBLISHED)/lib/libsinsp.so: $(PUBLISHED)/lib/libscap.so
$(PUBLISHED)/lib/libsinsp.so: private BELOW = -L$(@D) -lscap -Wl,-rpath,'$$ORIGIN'
$(PUBLISHED)/lib/lib%.so: $(PUBLISHED)/%.o packaging/library/%.map
	@echo "  LD  $@"
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(call shared_name,$*) -Wl,-z,defs -Wl,--as-needed \
	    -Wl,--version-script,packaging/library/$*.map -Wl,--no-undefined-version $< $(BELOW) \
	    $(shell $(PKG_CONFIG) --libs $(packages_of_$*)) -lm -pthread -o $(@D)/$(call shared_name,$*)
	@chmod a-x $(@D)/$(call shared_name,$*) && ln -sf $(call shared_name,$*) $@

# Made every time, since PREFIX may differ from the last.
.PHONY: libraries package-descriptions
package-descriptions:
	@mkdir -p $(PUBLISHED)
	@$(foreach name,scap sinsp,sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
	    -e 's|@PACKAGES@|$(packages_of_$(name))|' packaging/library/$(name).pc.in > $(PUBLISHED)/sysdrill-$(name).pc;)

libraries: $(foreach name,scap sinsp,$(PUBLISHED)/lib/lib$(name).a $(PUBLISHED)/lib/lib$(name).so) package-descriptions
	@rm -rf $(PUBLISHED)/include && mkdir $(PUBLISHED)/include
	@cp -R userspace/libscap/include/. userspace/libsinsp/include/. $(GENERATED)/include/. $(PUBLISHED)/include
