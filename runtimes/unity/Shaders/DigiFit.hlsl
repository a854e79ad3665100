// DigiFit for Unity. SPDX-License-Identifier: MIT
// DigiFit's tests run it against the reference fit, but it has never run in Unity. Lengths are metres.
//
// In the vertex shader, call DigiFitBegin. For Adaptive, call DigiFitStep for each worn garment that has a mask,
// innermost first, and for hair DigiFitHairStep at its own place among them; then DigiFitEnd. For Classic, call
// DigiFitClassicStep for each one over this layer, then DigiFitClassicEnd. Last, call DigiFitPaint, and pass its
// clip value on to DigiFitClip. Maps are linear and uncompressed, with clamped bilinear sampling.
// Every pass that draws the mesh must clip: in URP, ShadowCaster, DepthOnly and DepthNormals too.
#ifndef DIGIFIT_INCLUDED
#define DIGIFIT_INCLUDED

static const float2 DIGIFIT_CLIP_RANGE = float2(-0.064, 0.064);
static const float2 DIGIFIT_CEILING_RANGE = float2(-0.04, 0.16);
static const float DIGIFIT_GAP_FADE = 10.0;
static const float DIGIFIT_KEPT_EXCESS = 0.01;
static const float DIGIFIT_SKIN_SINK = 0.002;
static const float DIGIFIT_HAIR_CLEARANCE = 0.003;
static const float DIGIFIT_PAINT_REACH = 0.2;
static const float DIGIFIT_CLASSIC_DEPTH = 0.01;
static const float DIGIFIT_CLASSIC_THRESHOLD = 0.5;
static const float2 DIGIFIT_TOP_RANGE = float2(0.0, 0.16);
static const float2 DIGIFIT_BASE_RANGE = float2(0.16, -0.09);
static const float2 DIGIFIT_HEM_RANGE = float2(-0.064, 0.064);
static const float DIGIFIT_DEEP_FADE = 20.0;
static const float2 DIGIFIT_LOOSE_RANGE = float2(0.01, 0.03);
static const float2 DIGIFIT_RETREAT_RANGE = float2(0.003, 0.015);
static const float DIGIFIT_DIVE_SLOPE = 2.0;
static const float DIGIFIT_DIVE_REACH = 0.005;
static const float DIGIFIT_DIVE_ROOM = 0.013;
static const float DIGIFIT_NEAR_HEM = -0.03;
static const float DIGIFIT_TEAR = 0.012;
static const float DIGIFIT_MOST_LIFT = 0.06;
static const float DIGIFIT_LIFT_RAMP = 2.0;
static const float DIGIFIT_LIFT_OPENING = 2.0;
static const float DIGIFIT_KEPT_RELIEF = 0.5;
static const float2 DIGIFIT_SURFACE_REACH = float2(-0.04, -0.01);

#define DIGIFIT_GARMENT 0
#define DIGIFIT_BODY 1
#define DIGIFIT_HAIR 2

// A vertex's columns in the package. Directions must be skinned like the position.
struct DigiFitVertex
{
    int role;
    float2 uv;
    float height, beneath, outside;
    float3 way, retreat;
};

struct DigiFitGarment
{
    float gap; // the character's plus the garment's
    float firmness;
    bool rigid;
    int order; // -1 under this layer, 0 the layer itself, 1 over it
};

struct DigiFitState
{
    float hidden, room, hem, level, surface, lift; // Adaptive
    float3 move;                                   // Classic, in the body's tangent frame
    float coverage;
};

DigiFitState DigiFitBegin()
{
    DigiFitState state = (DigiFitState)0;
    state.hidden = state.hem = DIGIFIT_CLIP_RANGE.x;
    state.room = DIGIFIT_CEILING_RANGE.y;
    return state;
}

float DigiFitDecode(float channel, float2 range) { return lerp(range.x, range.y, channel); }
float DigiFitRamp(float value, float2 range) { return saturate((value - range.x) / (range.y - range.x)); }

// How far cloth rises to clear a level.
float DigiFitLift(float level, float height)
{
    return clamp(min(level - height, DIGIFIT_LIFT_RAMP * level), 0, DIGIFIT_MOST_LIFT);
}

// The same for hair and outside parts, which keep some of their relief.
float DigiFitLaidOver(DigiFitState state, float height)
{
    return DigiFitLift(state.surface, height - DIGIFIT_KEPT_RELIEF * max(height, 0));
}

void DigiFitHairStep(inout DigiFitState state, DigiFitVertex vertex)
{
    state.lift = DigiFitLaidOver(state, vertex.height);
    state.surface = 0;
}

// mask and drape are the garment's texels at the vertex's uv. With no drape map, pass 0.
void DigiFitStep(inout DigiFitState state, DigiFitVertex vertex, DigiFitGarment garment, float3 mask, float3 drape)
{
    float ceiling = DigiFitDecode(mask.b, DIGIFIT_CEILING_RANGE), present = min(2 * mask.r, 1);
    float top = DigiFitDecode(drape.r, DIGIFIT_TOP_RANGE), hem = DigiFitDecode(drape.b, DIGIFIT_HEM_RANGE);
    float base = min(DigiFitDecode(drape.g, DIGIFIT_BASE_RANGE), ceiling);
    float lift = garment.rigid ? 0 : DigiFitLift(state.level, base - garment.gap);
    state.level = max(state.level + present * min(state.level, garment.gap), (garment.rigid ? 1 : garment.firmness) * (top + lift));
    state.surface = max(state.surface, (top + lift + DIGIFIT_HAIR_CLEARANCE) * DigiFitRamp(hem, DIGIFIT_SURFACE_REACH));
    if (garment.order == 0)
    {
        state.lift = lift;
        state.surface = 0;
    }
    if (garment.order > 0)
    {
        float sight = DigiFitDecode(mask.g, DIGIFIT_CLIP_RANGE);
        float loose = vertex.role == DIGIFIT_GARMENT ? DigiFitRamp(vertex.height, DIGIFIT_LOOSE_RANGE) : 0;
        ceiling = lerp(ceiling, base, max(loose, 1 - mask.b * DIGIFIT_DEEP_FADE));
        float beyond = max(min(max(hem, sight) / DIGIFIT_HEM_RANGE.x, 1 - present), 0);
        if (vertex.role == DIGIFIT_GARMENT) // past the hem, cloth gets its own height back
            ceiling += beyond * beyond * max(vertex.height + state.lift, 0);
        state.room = min(state.room, ceiling + lift - garment.gap * min((1 - mask.b) * DIGIFIT_GAP_FADE, 1));
        state.hidden = max(state.hidden, sight - DIGIFIT_LIFT_OPENING * lift);
        state.hem = max(state.hem, hem);
    }
}

// How far the maps push a point in.
float DigiFitDepth(DigiFitState state, float height)
{
    return max(min(height + state.lift, DIGIFIT_CEILING_RANGE.y) - state.room, 0) * (1 - DIGIFIT_KEPT_EXCESS);
}

// extra is the depth that probes and rays add, which a vertex shader cannot see. Find it once per change of outfit,
// or pass 0 and accept some poking. Returns the clip value.
float DigiFitEnd(DigiFitState state, inout float3 position, DigiFitVertex vertex, float extra, float margin)
{
    float depth = DigiFitDepth(state, vertex.height) + extra, height = vertex.height + state.lift;
    if (vertex.role == DIGIFIT_BODY)
        depth += min(depth, DIGIFIT_SKIN_SINK);
    if (vertex.role == DIGIFIT_HAIR)
        depth = min(depth, max(state.hidden, 0) + max(height - DIGIFIT_HAIR_CLEARANCE, 0));
    float dive = max(max(state.hem, state.hidden), -state.room - DIGIFIT_DIVE_ROOM) + DIGIFIT_DIVE_REACH;
    if (vertex.role == DIGIFIT_GARMENT && state.hem > DIGIFIT_NEAR_HEM)
        depth = min(depth, max(height + DIGIFIT_DIVE_SLOPE * max(dive, 0), 0));
    float unmet = max(depth - max(height + vertex.beneath, 0), 0);
    float3 inside = vertex.way * (state.lift - depth + unmet) + vertex.retreat * DigiFitRamp(unmet, DIGIFIT_RETREAT_RANGE);
    position += lerp(inside, vertex.way * max(DigiFitLaidOver(state, vertex.height), state.lift), vertex.outside);
    return state.hidden - margin;
}

// For a vertex that has a web: web is the state after the same steps at that point. Returns the clip value.
float DigiFitTear(DigiFitState state, float clipValue, DigiFitState web, float webHeight)
{
    return DigiFitDepth(web, webHeight) > DIGIFIT_TEAR ? max(clipValue, (state.hem + web.hem) / 2) : clipValue;
}

#ifndef SHADER_TARGET_SURFACE_ANALYSIS // which knows neither Texture2D nor SamplerState
void DigiFitClassicStep(inout DigiFitState state, Texture2D mask, Texture2D normalMap, SamplerState bilinear, float2 uv)
{
    float m = mask.SampleLevel(bilinear, uv, 0).r;
    state.move -= (normalMap.SampleLevel(bilinear, uv, 0).rgb * 2 - 1) * m * DIGIFIT_CLASSIC_DEPTH;
    state.coverage = max(state.coverage, m);
}
#endif

// frame's rows are the body's tangent, bitangent and normal, times 1 - outside. Returns the clip value.
float DigiFitClassicEnd(DigiFitState state, inout float3 position, float3x3 frame)
{
    position += mul(state.move, frame);
    return state.coverage - DIGIFIT_CLASSIC_THRESHOLD;
}

// Applies the painted weights. rest is the position before End. Returns the clip value.
float DigiFitPaint(inout float3 position, float3 rest, float clipValue, float keep, float hide, float outside)
{
    position = lerp(position, rest, keep);
    return lerp(lerp(clipValue, DIGIFIT_PAINT_REACH, hide), -DIGIFIT_PAINT_REACH, max(keep, outside));
}

// The move for a signed hair offset, from the two halves of the vertex's slides. It takes no account of hats.
float3 DigiFitHairOffset(float offset, float4 lowering, float4 raising)
{
    float4 slide = offset < 0 ? lowering : raising;
    return slide.xyz * min(abs(offset), slide.w);
}

// In the fragment shader, shadow passes included.
void DigiFitClip(float clipValue)
{
    if (clipValue > 0)
        discard;
}

#endif
