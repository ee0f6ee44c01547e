# Compiles GLSL with glslang and optimizes it with spvopt:
#     make -C examples/make -j
SPVOPT ?= spvopt
SPVOPT_FLAGS ?= -O
GLSLANG ?= glslangValidator
SOURCE_DIR ?= ..
BUILD_DIR ?= build

SOURCES := $(foreach stage,vert tesc tese geom frag comp,$(wildcard $(SOURCE_DIR)/*.$(stage)))
COMPILED := $(SOURCES:$(SOURCE_DIR)/%=$(BUILD_DIR)/compiled/%.spv)
OPTIMIZED := $(SOURCES:$(SOURCE_DIR)/%=$(BUILD_DIR)/optimized/%.spv)

.PHONY: all batch clean
.SECONDARY: $(COMPILED)

# A process for each shader, exactly as with spirv-opt.
all: $(OPTIMIZED)

$(BUILD_DIR)/optimized/%.spv: $(BUILD_DIR)/compiled/%.spv
	@mkdir -p $(@D)
	$(SPVOPT) $(SPVOPT_FLAGS) $< -o $@

# Or one process for all the shaders that changed ($?), which is faster for many small ones.
batch: $(BUILD_DIR)/batch.stamp

$(BUILD_DIR)/batch.stamp: $(COMPILED)
	$(SPVOPT) batch $(SPVOPT_FLAGS) $? --out-dir $(BUILD_DIR)/optimized
	@touch $@

$(BUILD_DIR)/compiled/%.spv: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(GLSLANG) --quiet -V $< -o $@

clean:
	rm -rf $(BUILD_DIR)/compiled $(BUILD_DIR)/optimized $(BUILD_DIR)/batch.stamp
