#version 450
// One source for many materials: specialization constants choose the features.

layout(constant_id = 0) const bool SHADOWS = true;
layout(constant_id = 1) const int LIGHTS = 4;
layout(constant_id = 2) const bool SOFT_SHADOWS = false;
layout(constant_id = 3) const bool NORMAL_MAP = true;
layout(constant_id = 4) const bool FOG = true;
layout(constant_id = 5) const float SHININESS = 32.0;

struct Light { vec4 direction; vec4 colour; };
layout(set = 0, binding = 2) uniform Lights { Light lights[8]; };
layout(set = 0, binding = 3) uniform sampler2DShadow shadowMap;
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 2) uniform sampler2D normalMap;

layout(location = 0) in vec3 normal;
layout(location = 1) in vec4 tangent;
layout(location = 2) in vec4 shadowPosition;
layout(location = 3) in vec2 uv;
layout(location = 6) in vec4 toEye;

layout(location = 0) out vec4 colour;

vec3 surfaceNormal() {
    vec3 n = normalize(normal);
    if (!NORMAL_MAP) return n;
    vec3 t = normalize(tangent.xyz);
    return normalize(mat3(t, cross(n, t) * tangent.w, n) * (texture(normalMap, uv).xyz * 2.0 - 1.0));
}

float sunlight() {
    if (!SHADOWS) return 1.0;
    vec3 place = shadowPosition.xyz / shadowPosition.w;
    if (!SOFT_SHADOWS) return texture(shadowMap, place);
    float sum = 0.0;
    for (int i = 0; i < 4; i++) {
        sum += texture(shadowMap, place + vec3(i & 1, i >> 1, 0) / 2048.0);
    }
    return sum / 4.0;
}

vec3 shade(Light light, vec3 albedo, vec3 n) {
    vec3 halfway = normalize(light.direction.xyz + normalize(toEye.xyz));
    float highlight = pow(max(dot(n, halfway), 0.0), SHININESS);
    return light.colour.rgb * (albedo * max(dot(n, light.direction.xyz), 0.0) + highlight);
}

void main() {
    vec4 albedo = texture(albedoMap, uv);
    vec3 n = surfaceNormal();
    vec3 lit = shade(lights[0], albedo.rgb, n) * sunlight();
    for (int i = 1; i < LIGHTS; i++) {
        lit += shade(lights[i], albedo.rgb, n);
    }
    if (FOG) lit = mix(vec3(0.6, 0.7, 0.8), lit, exp(-0.01 * toEye.w));
    colour = vec4(lit, albedo.a);
}
