#version 460
layout(binding = 1) uniform Camera { mat4 clipFromWorld; } camera;
layout(location = 0) in vec3 position;
layout(location = 1) in mat2 spin;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int index;

void main() {
    uv = spin * position.xy;
#if V > 1
    index = gl_DrawID;
#endif
    gl_Position = camera.clipFromWorld * vec4(position, 1);
}
