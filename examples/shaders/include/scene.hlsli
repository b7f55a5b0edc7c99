#pragma once

struct Light { float3 position; float radius; float3 color; float intensity; };

cbuffer Scene : register(b0) {
    float4x4 clipFromWorld;
    float4x4 shadowFromWorld;
    float3 eye;
    uint lightCount;
    Light lights[MAX_LIGHTS];
};
