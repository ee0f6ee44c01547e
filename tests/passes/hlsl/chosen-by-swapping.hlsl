#include "resources.hlsli"

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    RWTexture2D<float4> target = front, source = back, spare;
    for (int i = 0; i < (n & 3); i++) {
        target[uint2(i, 0)] = source[uint2(0, i)] + tint;
        spare = target; target = source; source = spare;
    }
    return 0;
}
