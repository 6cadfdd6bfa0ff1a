# The kernel module, its DKMS source, and the eBPF object that libscap embeds.
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_FILES := Kbuild dkms.conf \
    $(patsubst driver/%,%,$(wildcard driver/abi/* driver/compat/* driver/kmod/* driver/probes/*))

# libscap refuses a module with another interface, which it knows by this checksum of the headers that they share.
ABI_HEADERS := $(filter-out %/bpf.h,$(sort $(wildcard driver/abi/*.h)))
ABI_VERSION := $(shell set -- $$(cat $(ABI_HEADERS) | cksum); echo $$(($$1 % 1000000000)))
DEFINES += -DSD_ABI_VERSION=$(ABI_VERSION)

# The module is built from a copy of its source, the same one that DKMS gets. It needs nothing generated.
DKMS_SOURCE := $(BUILD)/dkms/sysdrill-$(VERSION)

define copy_module_file
@mkdir -p $(@D)
@sed 's/@VERSION@/$(VERSION)/; s/@ABI_VERSION@/$(ABI_VERSION)/' $< > $@
endef

$(addprefix $(BUILD)/driver/,$(MODULE_FILES)): $(BUILD)/driver/%: driver/%
	$(copy_module_file)

$(addprefix $(DKMS_SOURCE)/,$(MODULE_FILES)): $(DKMS_SOURCE)/%: driver/%
	$(copy_module_file)

$(BUILD)/driver/Kbuild $(DKMS_SOURCE)/Kbuild: $(ABI_HEADERS)

.PHONY: driver dkms-source
dkms-source: $(addprefix $(DKMS_SOURCE)/,$(MODULE_FILES))

# Kbuild picks the compiler that the kernel was built with, and ours must not replace its flags.
driver: $(addprefix $(BUILD)/driver/,$(MODULE_FILES))
	@test -f $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR): install them" \
	    "(linux-headers-$$(uname -r) on Debian and Ubuntu), or name their folder with KDIR=." >&2; exit 1; }
	@$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/driver) modules

# Without clang or libbpf, or with BPF=0, everything else still builds and the eBPF engine says that it is missing.
CLANG ?= clang
BPF ?= $(if $(filter 1,$(LIVE)),$(shell $(CLANG) -print-targets 2>/dev/null | grep -q bpf && \
    $(PKG_CONFIG) --atleast-version=0.8 libbpf && echo 1))
BPF := $(BPF)

ifeq ($(BPF),1)
BPF_OBJECTS := $(BUILD)/bpf/plain.o $(BUILD)/bpf/casting.o $(BUILD)/bpf/preemptible.o
BPF_MACHINE := $(shell $(CC) -dumpmachine)
BPF_FLAGS = -target bpfel -mcpu=v3 -O2 -g -Wall $(if $(CI),-Werror) -Idriver \
    $(if $(filter aarch64%,$(BPF_MACHINE)),-DSD_ARM64,-DSD_X86_64) \
    $(shell $(PKG_CONFIG) --cflags libbpf) -idirafter /usr/include/$(shell $(CLANG) -print-multiarch)
SCAP_PACKAGES += libbpf
DEFINES += -DSCAP_BPF_FOLDER='"$(BUILD)/bpf"'

$(BUILD)/bpf/casting.o: BPF_FLAGS += -DSD_CASTS
$(BUILD)/bpf/preemptible.o: BPF_FLAGS += -DSD_CASTS -DSD_PREEMPTIBLE
$(BPF_OBJECTS): driver/bpf/probes.c $(wildcard driver/abi/*.h driver/bpf/*.h driver/probes/*.h)
	@mkdir -p $(@D)
	@echo "  BPF $@"
	@$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c $< -o $@
	@$(PYTHON) driver/bpf/check_stack.py $@

.PHONY: bpf-stack
bpf-stack: $(BPF_OBJECTS)
	@for object in $^; do echo $$object; $(PYTHON) driver/bpf/check_stack.py --show 1 $$object; done

$(BUILD)/obj/userspace/libscap/linux/live/bpf.o: $(BPF_OBJECTS)
endif
