// Answers the coarser levels of a mesh.
using System.IO;
using System.Linq;
using System.Numerics;
using System.Text.Json;

static class Coarse
{
    static void Main(string[] files)
    {
        var job = JsonDocument.Parse(File.ReadAllBytes(files[0])).RootElement;
        var positions = job.GetProperty("positions").Deserialize<float[][]>().Select(p => new Vector3(p[0], p[1], p[2])).ToArray();
        var levels = DigiFit.Levels.Of(job.GetProperty("parts").Deserialize<int[][]>(), positions, job.GetProperty("clip").Deserialize<float[]>());
        File.WriteAllText(files[1], JsonSerializer.Serialize(levels));
    }
}
