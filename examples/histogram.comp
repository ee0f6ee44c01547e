#version 450
// Counts the bytes of a buffer: in shared memory first, then with one atomic add to a bin.

const uint BINS = 256;

layout(local_size_x = 64) in;
layout(binding = 0, std430) readonly buffer Data { uint words[]; } data;
layout(binding = 1, std430) buffer Histogram { uint bins[BINS]; } histogram;

shared uint counts[BINS];

void count(uint word) {
    for (int shift = 0; shift < 32; shift += 8) {
        atomicAdd(counts[(word >> shift) % BINS], 1);
    }
}

void main() {
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += gl_WorkGroupSize.x) {
        counts[bin] = 0;
    }
    barrier();
    if (gl_GlobalInvocationID.x < data.words.length()) {
        count(data.words[gl_GlobalInvocationID.x]);
    }
    barrier();
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += gl_WorkGroupSize.x) {
        if (counts[bin] == 0) {
            continue;
        }
        atomicAdd(histogram.bins[bin], counts[bin]);
    }
}
