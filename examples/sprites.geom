#version 450
// Turns each point into a square that faces the camera.

layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

layout(binding = 0) uniform Camera { mat4 projection; } camera;

layout(location = 0) in float radius[];
layout(location = 0) out vec2 uv;

void emitCorner(vec2 corner) {
    uv = corner * 0.5 + 0.5;
    gl_Position = camera.projection * (gl_in[0].gl_Position + vec4(corner * radius[0], 0.0, 0.0));
    EmitVertex();
}

void main() {
    const vec2 corners[4] = {vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(1, 1)};
    for (int i = 0; i < corners.length(); i++) {
        emitCorner(corners[i]);
    }
    EndPrimitive();
}
