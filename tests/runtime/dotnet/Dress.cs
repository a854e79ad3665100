// The engine-free wardrobe on plain arrays. Answers each case's state after opening, and after each step.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Text.Json;
using DigiFit;

/// <summary>It also extends normals, UVs, skin and a blend shape, so that a change takes the time that it would.</summary>
sealed class Surface : ISurface
{
    public string Node { get; }
    public float[] Positions { get; }
    readonly int[] whole;
    readonly (int, float)[][] skin;
    Vector3[] vertices;
    int[] indices;
    float[] heavier;
    bool visible = true;

    public Surface(JsonElement json)
    {
        (Node, Positions) = (json.GetProperty("node").GetString(), json.GetProperty("positions").Deserialize<float[]>());
        (vertices, indices) = (Vectors(Positions), whole = json.GetProperty("indices").Deserialize<int[]>());
        skin = vertices.Select((_, i) => new[] { (i % 7, 0.4f), (7 + i % 5, 0.3f), (12, 0.2f), (13, 0.1f) }).ToArray();
    }

    static Vector3[] Vectors(float[] values) => System.Runtime.InteropServices.MemoryMarshal.Cast<float, Vector3>(values).ToArray();
    public object State => new { visible, positions = vertices.SelectMany(v => new[] { v.X, v.Y, v.Z }).ToArray(), indices, heavier };
    public void Show(bool visible) => this.visible = visible;

    public void Reshape(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs)
    {
        heavier = morphs.GetValueOrDefault("Heavier");
        var cut = new Cut(clip);
        indices = cut.Triangles(whole);
        for (var attribute = 0; attribute < 7; attribute++) vertices = cut.Extend(Vectors(positions), Vector3.Lerp);
        foreach (var mixed in cut.Extend(skin, Cut.Skin).Skip(skin.Length))
            if (mixed.Length != 4 || Math.Abs(mixed.Sum(one => one.Item2) - 1) > 1e-5 || mixed[0].Item2 < mixed[3].Item2) throw new Exception("Skin is wrong");
    }
}

static class Dress
{
    static IEnumerable<object> States(JsonElement job)
    {
        var surfaces = job.GetProperty("surfaces").EnumerateArray().Select(json => new Surface(json)).ToArray();
        object Record(Action work, bool brief = false)
        {
            var (error, clock) = ((string)null, Stopwatch.StartNew());
            try { work(); }
            catch (DigiFitException refusal) { error = refusal.Message; }
            return brief ? new { error, ms = clock.Elapsed.TotalMilliseconds } : new { error, surfaces = surfaces.Select(s => s.State).ToArray() };
        }
        Wardrobe wardrobe = null;
        yield return Record(() =>
        {
            var package = new Package(path => File.ReadAllBytes(Path.Combine(job.GetProperty("folder").GetString(), path)));
            wardrobe = new Wardrobe(package, surfaces, job.GetProperty("mirrored").GetBoolean());
            wardrobe.Wear(wardrobe.WornAtExport);
        });
        if (wardrobe == null) yield break;
        foreach (var step in job.GetProperty("steps").EnumerateArray())
        {
            yield return Record(() =>
            {
                wardrobe.Settings.Classic = step.GetProperty("classic").GetBoolean();
                if (step.TryGetProperty("timed", out _)) wardrobe.Settings.Gap += 1e-7f; // or it would come from the cache
                if (step.TryGetProperty("outfit", out var outfit)) wardrobe.WearOutfit(outfit.GetString());
                else wardrobe.Wear(step.GetProperty("wear").Deserialize<string[]>());
                if (step.TryGetProperty("offsets", out var offsets))
                    foreach (var offset in offsets.EnumerateObject()) wardrobe.SetHairOffset(offset.Name, offset.Value.GetSingle());
            }, step.TryGetProperty("timed", out _));
        }
    }

    static void Main(string[] files)
    {
        var cases = JsonDocument.Parse(File.ReadAllBytes(files[0])).RootElement.GetProperty("cases").EnumerateArray();
        File.WriteAllText(files[1], JsonSerializer.Serialize(cases.Select(States)));
    }
}
