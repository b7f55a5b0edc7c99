#pragma once
#include "scene.hlsli"

static const float PI = 3.14159265;

float3 Radiance(Light light, float3 position) {
    float fade = saturate(1 - distance(light.position, position) / light.radius);
    return light.color * light.intensity * fade * fade;
}

// The GGX distribution of microfacet normals.
float Specular(float3 normal, float3 halfway, float roughness) {
    float a2 = roughness * roughness * roughness * roughness;
    float cosine = saturate(dot(normal, halfway));
    float d = cosine * cosine * (a2 - 1) + 1;
    return a2 / (PI * d * d);
}
