#version 450
// Replaces each of 64 values by the sum of those up to it.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[]; };
shared uint sums[gl_WorkGroupSize.x];

void main() {
    uint i = gl_LocalInvocationIndex;
    sums[i] = values[i];
    for (uint stride = 1; stride < gl_WorkGroupSize.x; stride *= 2) {
        barrier();
        uint left = i >= stride ? sums[i - stride] : 0;
        barrier();
        sums[i] += left;
    }
    values[i] = sums[i];
}
