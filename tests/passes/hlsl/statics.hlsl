#include "resources.hlsli"

struct Material { Texture2D albedo; float4 factor; };
static Material current;
static SamplerState filter = point_filter;
float4 shade(float2 uv) { return current.albedo.Sample(filter, uv) * current.factor; }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    current.albedo = a;
    current.factor = tint;
    float4 first = shade(uv);
    current.albedo = b;
    return first + shade(uv);
}
