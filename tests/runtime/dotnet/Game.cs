// What a game does with characters, on a main thread like Unity's. Answers what each step left, for test_games.py to judge.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Threading;
using System.Threading.Tasks;
using DigiFit;

sealed class MainThread : SynchronizationContext
{
    public readonly BlockingCollection<Action> Queue = new BlockingCollection<Action>();
    static readonly int id = Environment.CurrentManagedThreadId;
    public override void Post(SendOrPostCallback work, object state) => Queue.Add(() => work(state));
    public static T Only<T>(T value) => Environment.CurrentManagedThreadId == id ? value : throw new Exception("not on the main thread");
}

sealed class Mesh : IDisposable
{
    public static int Alive;
    public bool IsAlive = true;
    public Mesh() => Alive += MainThread.Only(1);
    public void Dispose() => (Alive, IsAlive) = (Alive - 1, false);
}

sealed class Part : ISharingSurface
{
    public string Node { get; set; }
    public float[] Positions { get; set; }
    public Mesh Mesh;
    public bool Visible = true;
    public float Heavier;
    public void Show(bool visible) => Visible = MainThread.Only(visible);
    public void Use(IDisposable mesh) => Mesh = mesh is Mesh { IsAlive: false } ? throw new Exception("destroyed") : MainThread.Only((Mesh)mesh);
    public Func<IDisposable> Prepare(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs) => () => new Mesh();
    public bool SetSlider(string name, float value) => name == "Heavier" && (Heavier = value) >= 0;
}

static class Game
{
    static async Task<object> Play(JsonElement job)
    {
        var (found, read) = (new Dictionary<string, object>(), new List<string>());
        var package = new Package(path =>
        {
            read.Add(MainThread.Only(path));
            return File.ReadAllBytes(Path.Combine(job.GetProperty("folder").GetString(), path));
        });
        var parts = new Dictionary<Wardrobe, List<Part>>();
        var models = job.GetProperty("models").EnumerateObject().ToDictionary(model => model.Name, model => model.Value.EnumerateArray()
            .Select(json => (node: json.GetProperty("node").GetString(), positions: json.GetProperty("positions").Deserialize<float[]>())).ToArray());
        Wardrobe Spawn()
        {
            var own = new List<Part>();
            Part[] Add(string model)
            {
                own.AddRange(models[model].Select(mesh => new Part { Node = mesh.node, Positions = mesh.positions }));
                return own.TakeLast(models[model].Length).ToArray();
            }
            var wardrobe = new Wardrobe(package, Add(""), false, item => Add(item.Name));
            wardrobe.StartSliders();
            parts[wardrobe] = own;
            return wardrobe;
        }
        HashSet<Mesh> Shown(Wardrobe wardrobe) => parts[wardrobe].Where(part => part.Visible).Select(part => part.Mesh).ToHashSet();

        Wardrobe one = Spawn(), other = Spawn();
        await Task.WhenAll(one.WearAsync(one.WornAtExport), other.WearAsync(other.WornAtExport));
        (found["start"], found["slider"], found["shared"]) = (one.Worn.ToArray(), parts[one][0].Heavier, Shown(one).SetEquals(Shown(other)));
        var before = Shown(one);
        var changes = new[] { one.WearAsync(new[] { "Sweater" }), one.WearAsync(new[] { "Trousers", "Bob" }) };
        found["keptOld"] = Shown(one).SetEquals(before);
        found["lastWins"] = (await Task.WhenAll(changes)).SequenceEqual(new[] { false, true }) ? one.Worn.ToArray() : null;
        var lost = one.WearAsync(new[] { "Sweater", "Trousers" });
        await Task.Yield();
        one.Wear(new[] { "Skirt", "Bob on Body" });
        found["plainCallWins"] = await lost ? null : one.Worn.ToArray();

        found["added"] = one.AddGarment(File.ReadAllBytes(job.GetProperty("hat").GetString()));
        try { one.AddGarment(File.ReadAllBytes(job.GetProperty("stranger").GetString())); }
        catch (DigiFitException refusal) { found["refusal"] = refusal.Message; }
        await other.EquipAsync("Hat");
        other.Equip("Loose");
        other.Equip("Skirt");
        other.Unequip("Sweater");
        found["equipped"] = other.Worn.ToArray();
        other.SetSlider("Heavier", 0.25f);
        found["sliders"] = new[] { "Body", "Skirt", "Sweater" }.Select(node => parts[other].Single(part => part.Node == node).Heavier).ToArray();

        before = Shown(other);
        other.SetHairOffset("Loose", 0.01f);
        found["movedByHair"] = Shown(other).Except(before).Count();
        before = Shown(other);
        other.Refit();
        found["againIsFree"] = Shown(other).SetEquals(before);
        var clone = Spawn();
        clone.Wear(other.Worn.ToArray(), other.Worn.Select(other.GetHairOffset).ToArray());
        found["cloneIsAlike"] = Shown(clone).SetEquals(before);
        lost = other.WearAsync(new[] { "Sweater", "Hat" });
        other.Dispose();
        await Task.WhenAll(lost, clone.WearAsync(new[] { "Trousers", "Hat" }));
        found["clone"] = new object[] { clone.Worn.ToArray(), Shown(clone).Count };

        var counts = new List<int>();
        for (var change = 0; change < 1200; change++)
        {
            clone.Wear(change % 2 > 0 ? new[] { "Bob", "Hat" } : new[] { "Bob" });
            if (change % 20 == 0) clone.SetHairOffset("Bob", change * 1e-5f);
            if (change % 400 == 399) counts.Add(Mesh.Alive);
        }
        one.Dispose();
        clone.Dispose();
        (found["leaked"], found["readTwice"]) = (counts[2] - counts[0] + Mesh.Alive, read.Where((path, number) => read.IndexOf(path) < number).ToArray());
        return found;
    }

    static void Main(string[] files)
    {
        var main = new MainThread();
        SynchronizationContext.SetSynchronizationContext(main);
        var game = Play(MainThread.Only(JsonDocument.Parse(File.ReadAllBytes(files[0])).RootElement));
        while (!game.IsCompleted) main.Queue.Take()();
        File.WriteAllText(files[1], JsonSerializer.Serialize(game.Result));
    }
}
