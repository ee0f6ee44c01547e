#include "resources.hlsli"

float4 nth(Texture2D all[3], int i, float2 uv) { return all[i].Sample(linear_filter, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D copy[3] = textures;
    return nth(copy, uint(n) % 3, uv);
}
