struct Particle { float3 position; float life; float3 velocity; float size; };

[[vk::binding(0)]] RWStructuredBuffer<Particle> particles;
struct Tick { float seconds; float gravity; };
[[vk::push_constant]] ConstantBuffer<Tick> tick;

[shader("compute")]
[numthreads(32, 1, 1)]
void SpawnCS(uint3 id : SV_DispatchThreadID) {
    float angle = id.x * 2.39996;
    Particle p = { float3(0, 0, 0), 2, float3(cos(angle), 4, sin(angle)), 0.1 };
    particles[id.x] = p;
}

[shader("compute")]
[numthreads(128, 1, 1)]
void MoveCS(uint3 id : SV_DispatchThreadID) {
    Particle p = particles[id.x];
    p.velocity.y -= tick.gravity * tick.seconds;
    p.position += p.velocity * tick.seconds;
    p.life -= tick.seconds;
    particles[id.x] = p;
}
