struct Pair { double d; float f; };
cbuffer Scene { float a[2]; float b; Pair pair; float2x2 m; };
StructuredBuffer<Pair> pairs;
RWStructuredBuffer<float> results;

[numthreads(1, 1, 1)]
void main() { results[0] = b + pairs[1].f; }
