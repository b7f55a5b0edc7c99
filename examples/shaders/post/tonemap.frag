#version 450
#include "color.glsl"

layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Camera { float exposure; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 color = texture(scene, uv).rgb * exposure;
    pixel = vec4(color / (1 + luminance(color)), 1);
}
