#include "resources.hlsli"

struct Item { float4 color; float weights[2]; };
StructuredBuffer<Item> items;
RWStructuredBuffer<Item> results;
void copy(StructuredBuffer<Item> from, RWStructuredBuffer<Item> to) { to[n] = from[k]; }
void pick(out Texture2D t, inout SamplerState s) { t = b; s = point_filter; }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D t;
    SamplerState s = linear_filter;
    pick(t, s);
    copy(items, results);
    return sample_of(t, s, uv) + sample_of(a, linear_filter, uv);
}
