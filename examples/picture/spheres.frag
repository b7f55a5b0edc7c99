#version 450
#define PLAIN 0
#define CHECKED 1

struct Sphere { vec3 center; float radius; vec4 color; };
layout(binding = 0) uniform Scene { Sphere spheres[3]; };
layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 pixel;

const vec3 sun = normalize(vec3(-0.6, 0.9, -0.4));
const vec3 sky = vec3(0.55, 0.7, 0.9);

// Returns the nearest sphere that a ray hits, or -1, and shortens reach to it.
int trace(vec3 from, vec3 direction, inout float reach) {
    int nearest = -1;
    for (int i = 0; i < spheres.length(); i++) {
        vec3 offset = spheres[i].center - from;
        float along = dot(offset, direction);
        float inside = spheres[i].radius * spheres[i].radius - dot(offset, offset) + along * along;
        if (inside > 0 && along - sqrt(inside) > 0.001 && along - sqrt(inside) < reach) {
            reach = along - sqrt(inside);
            nearest = i;
        }
    }
    return nearest;
}

void main() {
    vec3 eye = vec3(0, 2, -6), direction = normalize(ray);
    float reach = direction.y < 0 ? min(-eye.y / direction.y, 1000) : 1000;
    int hit = trace(eye, direction, reach);
    vec3 point = eye + reach * direction;
    vec3 normal = hit < 0 ? vec3(0, 1, 0) : normalize(point - spheres[hit].center);
    vec3 color = hit < 0 ? vec3(0.8) : spheres[hit].color.rgb;
#if FLOOR == CHECKED
    if (hit < 0 && mod(floor(point.x) + floor(point.z), 2) == 0) color *= 0.5;
#endif
    float light = max(dot(normal, sun), 0);
#ifdef SHADOWS
    float toSun = 1000;
    if (trace(point, sun, toSun) >= 0) light = 0;
#endif
    pixel = vec4(sqrt(mix(sky, color * (0.15 + 0.85 * light), exp(-0.001 * reach * reach))), 1);
}
