#version 450
#extension GL_EXT_control_flow_attributes : require
// Averages a few neighbouring samples with a bias. spirv-opt 2026.4 -O gets the divisor wrong.

layout(local_size_x = 4) in;
layout(binding = 0, std430) readonly buffer Source { uint bias; uint samples[]; } source;
layout(binding = 1, std430) writeonly buffer Target { uint averages[]; } target;

uint sample_at(uint index) {
    uint value = source.samples[index];
    if (value > 1000u) {
        return 1000u + (value - 1000u) / 4u;
    }
    return value;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    uint sum = source.bias;
    int count = 0;
    [[unroll]] while (count++ < 3) {
        sum += sample_at(index + uint(count));
    }
    target.averages[index] = sum / uint(count);
}
