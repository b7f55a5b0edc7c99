#include "scene.hlsli"
#include "brdf.hlsli"

#define LOW 0
#define HIGH 1

cbuffer Skeleton : register(b1) { float4x4 bones[64]; };
Texture2D baseColor : register(t0);
Texture2D<float> shadowMap : register(t1);
SamplerState trilinear : register(s0);
SamplerComparisonState shadowCompare : register(s1);

struct Vertex {
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
#ifdef SKINNED
    uint bone : BLENDINDICES;
#endif
};

struct Surface { float4 clip : SV_Position; float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD0; };

Surface VSMain(Vertex v) {
#ifdef SKINNED
    v.position = mul(bones[v.bone], float4(v.position, 1)).xyz;
    v.normal = mul((float3x3)bones[v.bone], v.normal);
#endif
    Surface s = { mul(clipFromWorld, float4(v.position, 1)), v.position, v.normal, v.uv };
    return s;
}

float4 PSMain(Surface s) : SV_Target {
    float4 albedo = baseColor.Sample(trilinear, s.uv);
    float3 normal = normalize(s.normal);
    float3 color = 0;
    for (uint i = 0; i < lightCount; i++) {
        float3 toLight = normalize(lights[i].position - s.position);
        float3 reflectance = albedo.rgb / PI;
#if QUALITY == HIGH
        reflectance += 0.04 * Specular(normal, normalize(toLight + normalize(eye - s.position)), albedo.a);
#endif
        color += reflectance * Radiance(lights[i], s.position) * saturate(dot(normal, toLight));
    }
#if SHADOWS
    float4 shadow = mul(shadowFromWorld, float4(s.position, 1));
    color *= shadowMap.SampleCmpLevelZero(shadowCompare, shadow.xy / shadow.w, shadow.z / shadow.w);
#endif
    return float4(color, 1);
}
