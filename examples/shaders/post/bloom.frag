#version 450
#include "color.glsl"

layout(binding = 0) uniform sampler2D scene;
layout(constant_id = 0) const int radius = 4;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 glow;

void main() {
    vec3 sum = vec3(0);
    for (int x = -radius; x <= radius; x++) {
        vec3 color = texture(scene, uv + vec2(x, 0) / textureSize(scene, 0)).rgb;
        sum += color * step(1, luminance(color));
    }
    glow = vec4(sum / (2 * radius + 1), 1);
}
