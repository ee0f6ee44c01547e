#version 450
// A plain material for model.vert: no normal map, no shadows, no highlights.

layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D detailMap;

layout(location = 0) in vec3 normal;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec2 detailUv;
layout(location = 5) in vec4 tint;
layout(location = 6) in vec4 toEye;

layout(location = 0) out vec4 colour;

void main() {
    vec4 albedo = texture(albedoMap, uv) * texture(detailMap, detailUv * 8.0) * tint;
    float light = 0.2 + max(normalize(normal).y, 0.0);
    float fog = exp(-0.01 * toEye.w);
    colour = vec4(mix(vec3(0.6, 0.7, 0.8), albedo.rgb * light, fog), albedo.a);
}
