# `make windows` cross-builds the reader into a folder that can be copied to a Windows machine as it is.
WINDOWS := $(BUILD)/windows
WINDOWS_LIBRARIES := $(WINDOWS)/dependencies
WINDOWS_FOLDER := $(WINDOWS)/sysdrill-$(VERSION)
MINGW := x86_64-w64-mingw32

$(WINDOWS_LIBRARIES)/built: packaging/windows/dependencies.sh
	@packaging/windows/dependencies.sh $(@D)
	@touch $@

.PHONY: windows
windows:
	@test/setup.sh build windows
	+@$(MAKE) $(WINDOWS_LIBRARIES)/built
	+@PKG_CONFIG_LIBDIR=$(abspath $(WINDOWS_LIBRARIES))/lib/pkgconfig $(MAKE_IN_PARALLEL) BUILD=$(WINDOWS) LIVE=0 LTO=0 \
	    CC=$(MINGW)-gcc AR=$(MINGW)-ar LDFLAGS='-static -s' all
	@rm -rf $(WINDOWS_FOLDER) && mkdir $(WINDOWS_FOLDER)
	@cp -R $(WINDOWS)/sysdrill.exe chisels rules LICENSE $(WINDOWS_LIBRARIES)/licenses $(WINDOWS_FOLDER)
	@cp $(WINDOWS_LIBRARIES)/lib/dkjson.lua $(WINDOWS_FOLDER)/chisels/lib
	@echo "The Windows build is in $(WINDOWS_FOLDER)"
