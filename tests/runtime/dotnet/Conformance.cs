// Answers the worst error in each case: with nothing broken, then with each term broken in turn.
using System;
using System.IO;
using System.Linq;
using System.Text.Json;
using DigiFit;

static class Conformance
{
    static int broken;
    public static float on(int term) => term == broken ? 0 : 1;
    public static float least(int term, float a, float b) => term == broken ? Math.Max(a, b) : Math.Min(a, b);
    public static float most(int term, float a, float b) => -least(term, -a, -b);

    static Map MapOf(Json map)
    {
        if (map.IsNull) return null;
        var rgb = map["bytes"].Ints.Select(value => (byte)value).ToArray();
        var made = new Map(map["width"].Int, map["height"].Int, Enumerable.Range(0, 3).SelectMany(c => rgb.Where((_, i) => i % 3 == c)).ToArray());
        return made.ToRgb().SequenceEqual(rgb) ? made : throw new Exception("ToRgb is wrong");
    }

    static float[] Optional(Json json) => json.IsNull ? null : json.Floats;

    static Layer LayerOf(Json json)
    {
        var layer = new Layer
        {
            Role = Enum.Parse<Role>(json["role"].Text, true), Rigid = json["rigid"].Bool, Gap = json["gap"].Float,
            Mask = MapOf(json["mask"]), NormalMap = MapOf(json["normal_map"]), Drape = MapOf(json["drape"]), Firmness = json["firmness"].Float,
        };
        layer.SetColumns("uv height beneath rest way retreat frames twin web triangles corners weights keep hide outside".Split()
            .ToDictionary(name => name == "rest" ? "position" : name, name => json[name].Floats));
        (layer.Slides, layer.Rises) = (Optional(json["slides"]), Optional(json["rises"]));
        if (layer.Rises != null) layer.RisingKeys = json["risingKeys"].Items.Select(key => key.Text).ToArray();
        return layer;
    }

    static void Main(string[] files)
    {
        var job = Json.Parse(File.ReadAllBytes(files[0]));
        var fit = new Fit(job["constants"]);
        var cases = job["cases"].Items.Select(item => (
            settings: new Settings
            {
                Classic = item["settings"]["classic"].Bool, Shrink = item["settings"]["shrink"].Bool, Clip = item["settings"]["clip"].Bool,
                Gap = item["settings"]["gap"].Float, Margin = item["settings"]["margin"].Float,
            },
            layers: item["layers"].Items.Select(LayerOf).ToArray(),
            offsets: item["layers"].Items.Select(layer => layer["offset"].IsNull ? 0 : layer["offset"].Float).ToArray(),
            expected: item["layers"].Items.SelectMany(layer => layer["expected"]["offsets"].Floats.Concat(layer["expected"]["clip"].Floats)
                .Concat(Optional(layer["expected"]["morphs"]) ?? new float[0])).ToArray())).ToArray();
        File.WriteAllText(files[1], JsonSerializer.Serialize(Enumerable.Range(0, job["terms"].Int + 1).Select(term =>
        {
            broken = term;
            return cases.Select(item => fit.Solve(item.layers, item.settings)
                .SelectMany((result, place) =>
                {
                    if (item.offsets[place] != 0) fit.Raise(item.layers[place], item.layers.Skip(place + 1), item.settings, item.offsets[place], result);
                    return result.Offsets.Concat(result.Clip).Concat(result.Morphs.Values.SelectMany(moves => moves));
                })
                .Zip(item.expected, (a, b) => float.IsFinite(a) ? Math.Abs(a - b) : 1).Max()).ToArray();
        })));
    }
}
