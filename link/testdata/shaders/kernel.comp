#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 4 + 4 * (V & 1)) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; uint value[1 + V / 2]; };
layout(push_constant) uniform Push { Node head; };
layout(binding = 0) buffer Out { uint words[]; };
layout(constant_id = 1) const uint steps = 2 + V;
shared uint left, right;

uint walk(Node node) {
    uint sum = 0;
    for (uint i = 0; i < steps; i++) { sum += node.value[0]; node = node.next; }
    return sum;
}

void main() {
    left = gl_WorkGroupSize.x;
    right = walk(head);
    barrier();
    words[gl_LocalInvocationIndex] = left + right;
#if V == 1
    debugPrintfEXT("right is %u", right);
#endif
}
