#version 450
// Counts 16 values into the 4 bins that follow them.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint values[16]; uint bins[4]; };

void main() { atomicAdd(bins[values[gl_LocalInvocationIndex] % 4], 1); }
