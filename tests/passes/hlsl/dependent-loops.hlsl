#include "resources.hlsli"

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D grid[2][2];
    [unroll] for (int i = 0; i < 2; i++) {
        [unroll] for (int j = 0; j < 2; j++) {
            if (i == j) grid[i][j] = a; else grid[i][j] = b;
        }
    }
    float4 sum = 0;
    [unroll] for (int y = 0; y < 2; y++) {
        [unroll] for (int x = 0; x <= y; x++) sum += sample_of(grid[y][x], linear_filter, uv);
    }
    return sum;
}
