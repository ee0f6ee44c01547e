#version 450
// Tone mapping, with the curve chosen by a specialization constant.

layout(constant_id = 0) const int CURVE = 1;
layout(constant_id = 1) const float GAMMA = 2.2;

layout(binding = 0) uniform texture2D frame;
layout(binding = 1) uniform sampler nearest;
layout(push_constant) uniform Settings { float exposure; } settings;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

vec3 compress(vec3 colour) {
    switch (CURVE) {
    case 0:
        return clamp(colour, 0.0, 1.0);
    case 1:
        return colour / (colour + 1.0);
    default:
        return 1.0 - exp(-colour);
    }
}

void main() {
    vec3 colour = texture(sampler2D(frame, nearest), uv).rgb * settings.exposure;
    result = vec4(pow(compress(colour), vec3(1.0 / GAMMA)), 1.0);
}
