#include "resources.hlsli"

struct Found { Texture2D t; };
Found find(int wanted) {
    Found found;
    [unroll] for (int i = 0; i < 3; i++) {
        found.t = textures[i];
        if (i == wanted) return found;
    }
    found.t = b;
    return found;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Found found = find(1);
    return found.t.Sample(linear_filter, uv);
}
