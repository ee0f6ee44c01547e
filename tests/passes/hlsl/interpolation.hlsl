struct Inputs { float4 color : COLOR; float2 uv : TEXCOORD0; };

float4 main(Inputs inputs) : SV_Target {
    return EvaluateAttributeAtSample(inputs.color, 1) + EvaluateAttributeAtCentroid(inputs.uv.yx).xyxy;
}
