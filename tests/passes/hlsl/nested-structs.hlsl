#include "resources.hlsli"

struct Layer { Texture2D maps[2]; SamplerState filter; };
struct Material { Layer layers[2]; float weights[4]; };
Material make() {
    Material m;
    m.layers[0].maps[0] = a;
    m.layers[0].maps[1] = b;
    m.layers[0].filter = linear_filter;
    m.layers[1] = m.layers[0];
    for (int i = 0; i < 4; i++) m.weights[i] = i;
    return m;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Material m = make();
    return sample_of(m.layers[1].maps[1], m.layers[0].filter, uv) * m.weights[k & 3];
}
