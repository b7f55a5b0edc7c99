#version 450
// One triangle that covers the picture.
layout(push_constant) uniform Camera { float aspect; };
layout(location = 0) out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1;
    ray = vec3(corner.x * aspect, -corner.y - 0.5, 2.6);
    gl_Position = vec4(corner, 0, 1);
}
