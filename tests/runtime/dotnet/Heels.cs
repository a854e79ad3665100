// Where a point of each foot's own space goes, and the rise, as Unity would have them: mirrored in x.
using System.IO;
using System.Linq;
using System.Numerics;
using DigiFit;

static class Program
{
    static void Main(string[] args)
    {
        var heel = Heel.Of(Json.Parse(File.ReadAllBytes(args[0]))["garments"].Items, mirrored: true);
        var found = heel.Feet.Select(foot => Vector3.Transform(new Vector3(-1, 2, 3), foot.Turn)).Append(heel.Rise);
        File.WriteAllText(args[1], "[" + string.Join(",", found.Select(one => $"[{-one.X},{one.Y},{one.Z}]")) + "]");
    }
}
