#include "resources.hlsli"

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D pair[2];
    pair[0] = a;
    pair[1] = b;
    return pair[n & 1].SampleLevel(linear_filter, uv, 0);
}
