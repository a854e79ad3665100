// DigiFit for Unity. SPDX-License-Identifier: GPL-3.0-or-later
// Compiled in DigiFit's tests, but never run in Unity. Lengths are metres.
//
// In the vertex shader, call DigiFitBegin, then one Step for each garment worn over this layer,
// innermost first, then the matching End. Pass its clip value on to DigiFitClip.
// Import the maps with sRGB and compression off, as plain textures, with clamped bilinear sampling.
#ifndef DIGIFIT_INCLUDED
#define DIGIFIT_INCLUDED

static const float2 DIGIFIT_CLIP_RANGE = float2(-0.064, 0.064);
static const float2 DIGIFIT_CEILING_RANGE = float2(-0.04, 0.16);
static const float DIGIFIT_GAP_FADE = 10.0;
static const float DIGIFIT_LAYER_SPACING = 0.003;
static const float DIGIFIT_KEPT_EXCESS = 0.03;
static const float DIGIFIT_SKIN_SINK = 0.004;
static const float DIGIFIT_SINK_RAMP = 0.01;
static const float DIGIFIT_HAIR_CLEARANCE = 0.003;
static const float DIGIFIT_CLASSIC_DEPTH = 0.01;
static const float DIGIFIT_CLASSIC_THRESHOLD = 0.5;

#define DIGIFIT_GARMENT 0
#define DIGIFIT_BODY 1
#define DIGIFIT_HAIR 2

struct DigiFitState
{
    float layers, spacing, hidden, room; // Adaptive
    float3 move;                         // Classic, in the body's tangent frame
    float coverage;
};

DigiFitState DigiFitBegin()
{
    DigiFitState state = (DigiFitState)0;
    state.hidden = DIGIFIT_CLIP_RANGE.x;
    state.room = DIGIFIT_CEILING_RANGE.y;
    return state;
}

// gap is the character's plus the garment's; sag is the garment's.
void DigiFitAdaptiveStep(
    inout DigiFitState state, Texture2D mask, SamplerState bilinear, float2 uv, float gap, float sag)
{
    float3 texel = mask.SampleLevel(bilinear, uv, 0).rgb;
    float space = (gap + state.spacing) * min((1 - texel.b) * DIGIFIT_GAP_FADE, 1);
    state.room = min(state.room, lerp(DIGIFIT_CEILING_RANGE.x, DIGIFIT_CEILING_RANGE.y, texel.b) - space);
    state.hidden = max(state.hidden, lerp(DIGIFIT_CLIP_RANGE.x, DIGIFIT_CLIP_RANGE.y, texel.g));
    state.layers += min(2 * texel.r, 1);
    state.spacing += min(2 * texel.r, 1) * (DIGIFIT_LAYER_SPACING + sag);
}

// extra is the vertex's share of its probes, found once per outfit change, or 0.
// bodyNormal must be skinned like the position. Returns the clip value.
float DigiFitAdaptiveEnd(
    DigiFitState state, inout float3 position, float3 bodyNormal, float height, float extra, float margin, int role)
{
    float depth = max(min(height, DIGIFIT_CEILING_RANGE.y) - state.room, 0) * (1 - DIGIFIT_KEPT_EXCESS) + extra;
    if (role == DIGIFIT_BODY)
        depth += min(depth, DIGIFIT_SKIN_SINK * saturate(max(state.layers - 1, state.hidden / DIGIFIT_SINK_RAMP)));
    if (role == DIGIFIT_HAIR)
        depth = min(depth, max(state.hidden, 0) + max(height - DIGIFIT_HAIR_CLEARANCE, 0));
    position -= bodyNormal * depth;
    return state.hidden - margin;
}

void DigiFitClassicStep(inout DigiFitState state, Texture2D mask, Texture2D normalMap, SamplerState bilinear, float2 uv)
{
    float m = mask.SampleLevel(bilinear, uv, 0).r;
    state.move -= (normalMap.SampleLevel(bilinear, uv, 0).rgb * 2 - 1) * m * DIGIFIT_CLASSIC_DEPTH;
    state.coverage = max(state.coverage, m);
}

// frame's rows are the body's tangent, bitangent and normal. Returns the clip value.
float DigiFitClassicEnd(DigiFitState state, inout float3 position, float3x3 frame)
{
    position += mul(state.move, frame);
    return state.coverage - DIGIFIT_CLASSIC_THRESHOLD;
}

// Signed: hair goes down on a lower hairline. up is the head's up direction.
float3 DigiFitHairOffset(float3 position, float3 up, float3 hairsHairline, float3 headsHairline)
{
    return position + up * (headsHairline.y - hairsHairline.y);
}

// In the fragment shader, shadow passes included.
void DigiFitClip(float clipValue)
{
    if (clipValue > 0)
        discard;
}

#endif
