#include "resources.hlsli"

RWTexture2D<uint> counts;
uint count(RWTexture2D<uint> image) { uint old; InterlockedAdd(image[uint2(0, 0)], 1, old); return old; }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    return count(counts);
}
