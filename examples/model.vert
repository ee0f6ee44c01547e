#version 450
// A vertex shader that serves many materials, so each of them reads only some of its outputs.

layout(set = 0, binding = 0) uniform Camera { mat4 viewProjection; vec3 eye; } camera;
layout(set = 0, binding = 1) uniform Sun { mat4 shadowMatrix; } sun;
layout(push_constant) uniform Object { mat4 model; } object;

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUv;

layout(location = 0) out vec3 normal;
layout(location = 1) out vec4 tangent;
layout(location = 2) out vec4 shadowPosition;
layout(location = 3) out vec2 uv;
layout(location = 4) out vec2 detailUv;
layout(location = 5) out vec4 tint;
layout(location = 6) out vec4 toEye; // and the distance

void main() {
    vec4 world = object.model * vec4(inPosition, 1.0);
    gl_Position = camera.viewProjection * world;
    normal = mat3(object.model) * inNormal;
    tangent = vec4(mat3(object.model) * inTangent.xyz, inTangent.w);
    shadowPosition = sun.shadowMatrix * world;
    uv = inUv;
    detailUv = inUv;
    tint = vec4(1.0);
    toEye = vec4(camera.eye - world.xyz, distance(camera.eye, world.xyz));
}
