// A shader as people wrote them for the first DigiFit.hlsl.
#include "DigiFit.hlsl"

Texture2D mask, normalMap;
SamplerState bilinear;
struct Varyings { float4 position : SV_Position; float clipValue : TEXCOORD0; };

Varyings vertex(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD1, float2 height : TEXCOORD2)
{
    DigiFitState state = DigiFitBegin();
    DigiFitAdaptiveStep(state, mask, bilinear, uv, 0.004, 0.001);
    DigiFitClassicStep(state, mask, normalMap, bilinear, uv);
    Varyings result;
    result.clipValue = DigiFitAdaptiveEnd(state, position, normal, height.x, 0, 0.01, DIGIFIT_BODY);
    result.clipValue += DigiFitClassicEnd(state, position, float3x3(normal.yzx, normal.zxy, normal));
    result.position = float4(DigiFitHairOffset(position, float3(0, 1, 0), normal, position), 1);
    return result;
}

float4 fragment(Varyings input) : SV_Target
{
    DigiFitClip(input.clipValue);
    return 1;
}
