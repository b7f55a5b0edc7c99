#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(set = V & 1, binding = 0) uniform sampler2D maps[];
layout(binding = 1) uniform Material { vec4 tint; mat3 warp; } material;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 color;

// The variants of these two differ only in a decoration on a local id.
float blend(float a, float b) {
#if V == 2
    precise
#endif
    float mixed = a * b + a;
    return mixed;
}

vec4 fetch() {
#if V == 1
    return texture(maps[nonuniformEXT(index)], uv);
#else
    return texture(maps[index], uv);
#endif
}

void main() { color = fetch() * material.tint * blend(uv.x, material.warp[1].y); }
