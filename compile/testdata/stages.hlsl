// One entry point of every stage, in the HLSL that dxc and slangc share.
struct Point { float4 position : SV_Position; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
struct Payload { float value; };
struct Attributes { float2 uv; };

[[vk::binding(0)]] RWStructuredBuffer<float> values;
groupshared Payload toMesh;

Point vertMain(float4 p : POSITION) { Point v = { p }; return v; }

Factors factors() { Factors f = { { 1, 1, 1 }, 1 }; return f; }

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("factors")]
Point tescMain(InputPatch<Point, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }

[domain("tri")]
Point teseMain(Factors f, float3 at : SV_DomainLocation, const OutputPatch<Point, 3> patch) { return patch[0]; }

[maxvertexcount(1)]
void geomMain(point Point p[1], inout PointStream<Point> stream) { stream.Append(p[0]); }

float4 fragMain() : SV_Target { return 1; }

[numthreads(1, 1, 1)]
void compMain() { values[0] = 1; }

[numthreads(1, 1, 1)]
void taskMain() { DispatchMesh(1, 1, 1, toMesh); }

[numthreads(1, 1, 1)] [outputtopology("triangle")]
void meshMain(out indices uint3 triangles[1], out vertices Point points[3]) {
    SetMeshOutputCounts(3, 1);
    triangles[0] = uint3(0, 1, 2);
    points[0].position = 0;
}

[shader("raygeneration")] void rgenMain() { values[0] = 2; }
[shader("anyhit")] void rahitMain(inout Payload p, Attributes a) { IgnoreHit(); }
[shader("closesthit")] void rchitMain(inout Payload p, Attributes a) { p.value = a.uv.x; }
[shader("miss")] void rmissMain(inout Payload p) { p.value = 0; }
[shader("intersection")] void rintMain() { Attributes a = { float2(0, 0) }; ReportHit(1, 0, a); }
[shader("callable")] void rcallMain(inout Payload p) { p.value = 3; }
