// Calls the include for each of a layer's points, as a vertex shader would. run.py fills the buffers.
static int broken;
float on(int term) { return term == broken ? 0 : 1; }
float least(int term, float a, float b) { return term == broken ? max(a, b) : min(a, b); }
float most(int term, float a, float b) { return -least(term, -a, -b); }
#include "DigiFit.hlsl"

struct Point { float4 tangent, bitangent, normal, way, retreat; float2 uv; float height, beneath, extra, web, keep, hide, outside, offset, b, c; float4 lowering, raising; };
struct Garment { float gap, firmness, rigid, covers, drapes; };
struct Job { float place, count, role, classic, margin, vertices; };

StructuredBuffer<Job> jobs : register(t0);
StructuredBuffer<Garment> garments : register(t1);
StructuredBuffer<Point> points : register(t2);
RWStructuredBuffer<float4> results : register(u3);
SamplerState bilinear : register(s4);
Texture2D mask1 : register(t5), mask2 : register(t6), mask3 : register(t7), mask4 : register(t8);
Texture2D normal1 : register(t9), normal2 : register(t10), normal3 : register(t11), normal4 : register(t12);
Texture2D drape1 : register(t13), drape2 : register(t14), drape3 : register(t15), drape4 : register(t16);

DigiFitVertex vertexOf(Point p)
{
    DigiFitVertex vertex = { (int)jobs[0].role, p.uv, p.height, p.beneath, p.outside, p.way.xyz, p.retreat.xyz };
    return vertex;
}

void step(inout DigiFitState state, DigiFitVertex vertex, int number, Texture2D mask, Texture2D normalMap, Texture2D drape)
{
    if (number >= jobs[0].count) return;
    Garment g = garments[number];
    DigiFitGarment garment = { g.gap, g.firmness, g.rigid > 0, (int)sign(number - jobs[0].place) };
    if (garment.order == 0 && vertex.role == DIGIFIT_HAIR) DigiFitHairStep(state, vertex);
    if (g.covers == 0) return;
    if (garment.order > 0) DigiFitClassicStep(state, mask, normalMap, bilinear, vertex.uv);
    float3 draped = drape.SampleLevel(bilinear, vertex.uv, 0).rgb * g.drapes;
    DigiFitStep(state, vertex, garment, mask.SampleLevel(bilinear, vertex.uv, 0).rgb, draped);
}

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    broken = id.y;
    Job job = jobs[0];
    Point p = points[id.x], web = points[(int)p.web];
    DigiFitState states[2];
    for (int i = 0; i < 2; i++)
    {
        DigiFitVertex vertex = vertexOf(points[i == 0 ? (int)id.x : (int)p.web]);
        DigiFitState state = DigiFitBegin();
        step(state, vertex, 1, mask1, normal1, drape1);
        step(state, vertex, 2, mask2, normal2, drape2);
        step(state, vertex, 3, mask3, normal3, drape3);
        step(state, vertex, 4, mask4, normal4, drape4);
        states[i] = state;
    }
    float3 position = 0;
    float clipValue;
    if (job.classic)
    {
        clipValue = DigiFitClassicEnd(states[0], position, float3x3(p.tangent.xyz, p.bitangent.xyz, p.normal.xyz) * (1 - p.outside));
    }
    else
    {
        clipValue = DigiFitEnd(states[0], position, vertexOf(p), p.extra, job.margin);
        if (p.web > 0) clipValue = DigiFitTear(states[0], clipValue, states[1], web.height);
    }
    clipValue = DigiFitPaint(position, float3(0, 0, 0), clipValue, p.keep, p.hide, p.outside);
    position += DigiFitHairOffset(p.offset, p.lowering, p.raising);
    results[id.y * (int)job.vertices + id.x] = float4(position, clipValue);
}
