#include "resources.hlsli"

Texture2D grid[2][3];
float4 nth(Texture2D row[3], float2 uv) { return row[uint(k) % 3].Sample(linear_filter, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    return sample_of(grid[n & 1][1], linear_filter, uv) + nth(grid[1], uv);
}
