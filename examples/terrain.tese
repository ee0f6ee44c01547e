#version 450
// Lifts the vertices of a tessellated quad by a height map, and finds their normals.

layout(quads, fractional_even_spacing, ccw) in;

layout(binding = 0) uniform Terrain { mat4 viewProjection; float scale; float step; } terrain;
layout(binding = 1) uniform sampler2D heightMap;

layout(location = 0) in vec2 corners[];
layout(location = 0) out vec3 normal;

float heightAt(vec2 at) {
    return textureLod(heightMap, at, 0.0).r * terrain.scale;
}

float slope(vec2 at, vec2 direction) {
    vec2 offset = direction * terrain.step;
    return (heightAt(at + offset) - heightAt(at - offset)) / (2.0 * terrain.step);
}

void main() {
    vec2 near = mix(corners[0], corners[1], gl_TessCoord.x);
    vec2 far = mix(corners[3], corners[2], gl_TessCoord.x);
    vec2 at = mix(near, far, gl_TessCoord.y);
    normal = normalize(vec3(-slope(at, vec2(1, 0)), 1.0, -slope(at, vec2(0, 1))));
    gl_Position = terrain.viewProjection * vec4(at.x, heightAt(at), at.y, 1.0);
}
