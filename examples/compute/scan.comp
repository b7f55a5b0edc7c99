#version 450
// Replaces each value by the sum or the product of those up to it.
#define SUM +
#define PRODUCT *

layout(local_size_x = 8) in;
layout(binding = 2) buffer Data { uint values[]; };

void main() {
    uint result = values[0];
    for (uint i = 1; i <= gl_LocalInvocationIndex; i++) result = result OPERATION values[i];
    barrier();
    values[gl_LocalInvocationIndex] = result;
}
