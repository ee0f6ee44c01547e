#include "resources.hlsli"

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D t = a;
    SamplerState s = linear_filter;
    if (n & 1) t = textures[uint(k) % 3];
    if (k & 1) s = point_filter;
    return t.SampleLevel(s, uv, 0);
}
