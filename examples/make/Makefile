# Compiles GLSL with glslang and optimizes it with spvopt:
#     make -C examples/make -j
SPVOPT ?= spvoptc
SPVOPT_FLAGS ?= -O
GLSLANG ?= glslangValidator
SOURCE_DIR ?= ..
BUILD_DIR ?= build

SOURCES := $(foreach stage,vert tesc tese geom frag comp,$(wildcard $(SOURCE_DIR)/*.$(stage)))
COMPILED := $(SOURCES:$(SOURCE_DIR)/%=$(BUILD_DIR)/compiled/%.spv)
OPTIMIZED := $(SOURCES:$(SOURCE_DIR)/%=$(BUILD_DIR)/optimized/%.spv)
HEADERS := $(SOURCES:$(SOURCE_DIR)/%=$(BUILD_DIR)/include/%.h)

.PHONY: all headers batch clean

# A process for each shader, exactly as with spirv-opt.
all: $(OPTIMIZED)

$(OPTIMIZED): $(BUILD_DIR)/optimized/%.spv: $(BUILD_DIR)/compiled/%.spv
	@mkdir -p $(@D)
	$(SPVOPT) $(SPVOPT_FLAGS) $< -o $@

# Or as C: blur.comp.h has the array blur_comp_spv.
headers: $(HEADERS)

$(HEADERS): $(BUILD_DIR)/include/%.h: $(BUILD_DIR)/compiled/%.spv
	@mkdir -p $(@D)
	$(SPVOPT) $(SPVOPT_FLAGS) --format=header $< -o $@

# Or one process for all the shaders that changed ($?).
batch: $(BUILD_DIR)/batch.stamp

$(BUILD_DIR)/batch.stamp: $(COMPILED)
	$(SPVOPT) batch $(SPVOPT_FLAGS) $? --out-dir $(BUILD_DIR)/optimized
	@touch $@

$(COMPILED): $(BUILD_DIR)/compiled/%.spv: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(GLSLANG) --quiet -V $< -o $@ --depfile $@.d

# A shader depends on what it includes. An include that is gone is a change, not an error.
DEPFILES := $(wildcard $(COMPILED:=.d))
include $(DEPFILES)
$(sort $(filter-out %:,$(shell cat $(DEPFILES) < /dev/null))):

clean:
	rm -rf $(addprefix $(BUILD_DIR)/,compiled optimized include batch.stamp)
