#version 450
// One direction of a separable Gaussian blur. A workgroup first copies its row of texels, with
// an apron on each side, into shared memory.

const int WIDTH = 64;
const int RADIUS = 4;

layout(local_size_x = WIDTH) in;
layout(binding = 0, std430) readonly buffer Source { vec4 texels[]; } source;
layout(binding = 1, std430) writeonly buffer Target { vec4 texels[]; } target;
layout(push_constant) uniform Settings { int count; float sigma; } settings;

shared vec4 row[WIDTH + 2 * RADIUS];

vec4 fetch(int index) {
    return source.texels[clamp(index, 0, settings.count - 1)];
}

float gaussian(float offset, float sigma) {
    return exp(-(offset * offset) / (2.0 * sigma * sigma));
}

void main() {
    int local = int(gl_LocalInvocationID.x);
    int index = int(gl_GlobalInvocationID.x);

    row[local + RADIUS] = fetch(index);
    if (local < RADIUS) {
        row[local] = fetch(index - RADIUS);
        row[local + RADIUS + WIDTH] = fetch(index + WIDTH);
    }
    barrier();
    if (index >= settings.count) {
        return;
    }

    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int offset = -RADIUS; offset <= RADIUS; offset++) {
        float weight = gaussian(float(offset), settings.sigma);
        sum += weight * row[local + RADIUS + offset];
        total += weight;
    }
    target.texels[index] = sum / total;
}
