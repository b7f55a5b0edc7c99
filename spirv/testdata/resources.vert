#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
layout(constant_id = 3) const int count = 2;
layout(constant_id = 4) const bool mirrored = true;
layout(constant_id = 9) const float unused = 1;
struct Light { vec3 position; float range[2]; };
layout(buffer_reference) buffer Remote { float far; };

layout(set = 0, binding = 0) uniform Scene { mat4x3 view; layout(row_major) mat2x4 skew; Light lights[3]; Remote remote; } scene;
layout(set = 0, binding = 1) readonly buffer Items { uint length; vec2 items[]; } lists[2];
layout(set = 1, binding = 0) uniform sampler2D combined[count * 2 + 1];
layout(set = 1, binding = 1) uniform texture2D bindless[];
layout(set = 1, binding = 2) uniform sampler plain;
layout(set = 1, binding = 3, rgba8) readonly uniform image2D storage;
layout(set = 1, binding = 4) uniform samplerBuffer texels;
layout(set = 1, binding = 5, r32f) readonly uniform imageBuffer storedTexels;
layout(set = 2, binding = 0) uniform sampler2D neverUsed;
layout(push_constant) uniform Push { layout(offset = 16) vec2 nudge; int index; } push;

layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 bones;
layout(location = 2) in mat2 spin;
layout(location = 4) in dvec3 wide[2];

void main() {
    vec4 sum = texture(combined[1], lists[1].items[bones.x]) + texture(sampler2D(bindless[nonuniformEXT(push.index)], plain), push.nudge);
    sum += imageLoad(storage, ivec2(0)) + texelFetch(texels, 0) + imageLoad(storedTexels, 0) + scene.remote.far;
    gl_Position = mirrored ? sum : vec4(spin * position.xy, wide[1].xy);
}
