#version 450
// Blinn-Phong point lights on a textured, normal-mapped surface.

layout(constant_id = 0) const int LIGHT_COUNT = 4;
layout(constant_id = 1) const bool ALPHA_TEST = true;

struct Light {
    vec3 position;
    float range;
    vec3 colour;
};

struct Surface {
    vec3 albedo;
    vec3 normal;
    float shininess;
};

layout(set = 0, binding = 0) uniform Scene {
    vec3 eye;
    float ambient;
    Light lights[16];
} scene;
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 result;

vec3 mappedNormal() {
    vec3 n = normalize(normal);
    vec3 t = normalize(tangent);
    return normalize(mat3(t, cross(n, t), n) * (texture(normalMap, uv).xyz * 2.0 - 1.0));
}

vec3 shade(Surface surface, Light light) {
    vec3 toLight = light.position - position;
    float falloff = 1.0 - length(toLight) / light.range;
    if (falloff <= 0.0) {
        return vec3(0.0);
    }
    vec3 halfway = normalize(normalize(toLight) + normalize(scene.eye - position));
    float diffuse = max(dot(surface.normal, normalize(toLight)), 0.0);
    float specular = pow(max(dot(surface.normal, halfway), 0.0), surface.shininess);
    return (surface.albedo * diffuse + specular) * light.colour * falloff * falloff;
}

void main() {
    vec4 base = texture(albedoMap, uv);
    Surface surface = Surface(base.rgb, mappedNormal(), 32.0);
    if (ALPHA_TEST && base.a < 0.5) {
        discard;
    }
    vec3 colour = surface.albedo * scene.ambient;
    for (int i = 0; i < LIGHT_COUNT; i++) {
        colour += shade(surface, scene.lights[i]);
    }
    result = vec4(colour, base.a);
}
