#version 450
// Linear blend skinning with four joints to a vertex.

layout(set = 0, binding = 0) uniform Camera { mat4 view; mat4 projection; } camera;
layout(set = 0, binding = 1, std430) readonly buffer Pose { mat4 joints[]; } pose;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;

mat4 blendedJoints() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        skin += weights[i] * pose.joints[joints[i]];
    }
    return skin;
}

void main() {
    mat4 skin = blendedJoints();
    vec4 world = skin * vec4(position, 1.0);
    worldPosition = world.xyz;
    worldNormal = normalize(mat3(skin) * normal);
    gl_Position = camera.projection * (camera.view * world);
}
