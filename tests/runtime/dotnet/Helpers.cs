// Each helper's shift for each pose, as Unity would have it: mirrored in x. The job's moves are in the first helper's axes.
using System.IO;
using System.Linq;
using System.Numerics;
using DigiFit;

static class Program
{
    static void Main(string[] args)
    {
        var job = Json.Parse(File.ReadAllBytes(args[0]));
        var cloth = new LooseCloth(job["entries"].Items.ToArray(), job["place"].Int, mirrored: true);
        var (flip, shifts) = (Matrix4x4.CreateScale(-1, 1, 1), new Vector3[cloth.Helpers.Length]);
        var answers = job["poses"].Items.Select(pose =>
        {
            cloth.Solve(cloth.Bones.Select(bone => pose[bone].Floats).Select(m => flip * new Matrix4x4(
                m[0], m[4], m[8], 0, m[1], m[5], m[9], 0, m[2], m[6], m[10], 0, m[3], m[7], m[11], 1) * flip).ToArray(), shifts);
            return "[" + string.Join(",", shifts.Select(shift => $"[{-shift.X},{shift.Y},{shift.Z}]")) + "]";
        });
        File.WriteAllText(args[1], "[" + string.Join(",", answers) + "]");
    }
}
