Texture2D a, b, textures[3];
SamplerState linear_filter, point_filter;
RWTexture2D<float4> front, back;
cbuffer Constants { int n; int k; float4 tint; };

float4 sample_of(Texture2D t, SamplerState s, float2 uv) { return t.Sample(s, uv); }
