# `make image` gives an OCI image as an archive, with no registry and no container engine.
IMAGE := $(BUILD)/sysdrill-image.tar
IMAGE_NAME ?= localhost/sysdrill:latest

# The image brings its own C library and has no distribution, so it takes these from the build machine if they are there.
IMAGE_DATA := /etc/services /usr/share/lua/5.1/dkjson.lua \
    $(foreach folder,/lib/terminfo /usr/share/terminfo,$(addprefix $(folder)/, \
        l/linux s/screen s/screen-256color t/tmux t/tmux-256color v/vt100 x/xterm x/xterm-256color))

.PHONY: image
image: $(PROGRAM)
	@$(PYTHON) packaging/image/oci.py $(IMAGE) $(IMAGE_NAME) $(PROGRAM):/usr/bin/sysdrill --version $(VERSION) \
	    --add chisels:/usr/share/sysdrill/chisels rules:/usr/share/sysdrill/rules \
	    packaging/systemd/flight.conf:/etc/sysdrill/flight.conf LICENSE:/usr/share/doc/sysdrill/LICENSE \
	    $(foreach file,$(wildcard $(IMAGE_DATA)),$(file):$(file))
	@echo "The image $(IMAGE_NAME) is in $(IMAGE)"
