// Moves loose garments' helper bones after the Animator has. SPDX-License-Identifier: MIT
// This file has never run in Unity. Core/LooseCloth.cs has run, under .NET.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace DigiFit
{
    /// <summary>The wardrobe adds it. Disable it where springs move the helpers.</summary>
    [DefaultExecutionOrder(10000)]
    public sealed class DigiFitHelpers : MonoBehaviour
    {
        const float KeyTrust = 2; // a helper that a clip has moved needs so many times that much less

        [Tooltip("Characters further from the main camera than this are left as their clips have them")]
        public float reach = 25;

        readonly List<Garment> garments = new List<Garment>();

        public static DigiFitHelpers Of(GameObject root) => root.TryGetComponent(out DigiFitHelpers found) ? found : root.AddComponent<DigiFitHelpers>();

        /// <summary>entries are the manifest's, for the garments that are on, innermost first.</summary>
        public void Dress(IEnumerable<Json> entries)
        {
            Update();
            garments.Clear();
            var (worn, skins) = (entries.ToArray(), GetComponentsInChildren<SkinnedMeshRenderer>(true));
            for (var place = 0; place < worn.Length; place++)
            {
                if (worn[place]["helpers"].IsNull) continue;
                var (cloth, node) = (new LooseCloth(worn, place, mirrored: true), worn[place]["meshes"].Items.First()["node"].Text);
                var skin = skins.FirstOrDefault(one => one.name == node);
                if (skin != null && cloth.Bones.Concat(cloth.Helpers).All(name => skin.bones.Any(bone => bone.name == name)))
                    garments.Add(new Garment(cloth, skin));
            }
        }

        // Before the Animator, which does not write the bones that its clips leave alone.
        void Update() => garments.ForEach(garment => garment.Undo());

        void OnDisable() => Update();

        void LateUpdate()
        {
            if (Camera.main != null && (Camera.main.transform.position - transform.position).magnitude > reach) return;
            foreach (var garment in garments) garment.Solve();
        }

        sealed class Garment
        {
            readonly LooseCloth cloth;
            readonly SkinnedMeshRenderer skin;
            readonly Transform[] bones, helpers;
            readonly Matrix4x4[] binds;
            readonly Vector3[] rests, before, places;
            readonly System.Numerics.Matrix4x4[] moves;
            readonly System.Numerics.Vector3[] shifts;
            bool moved;

            public Garment(LooseCloth cloth, SkinnedMeshRenderer skin)
            {
                (this.cloth, this.skin) = (cloth, skin);
                var (all, poses) = (skin.bones, skin.sharedMesh.bindposes);
                Transform Find(string name) => all.First(bone => bone.name == name);
                Matrix4x4 Bind(Transform bone) => poses[Array.IndexOf(all, bone)];
                Vector3 Origin(Transform bone) => Bind(bone).inverse.MultiplyPoint3x4(Vector3.zero);
                (bones, helpers) = (cloth.Bones.Select(Find).ToArray(), cloth.Helpers.Select(Find).ToArray());
                var frame = Bind(helpers[0]).inverse;
                var metre = bones.Take(cloth.Capsules).Sum(bone => (Origin(bone) - Origin(helpers[0])).magnitude) / cloth.Span;
                frame *= Matrix4x4.Scale(Vector3.one * (metre / frame.MultiplyVector(Vector3.up).magnitude));
                binds = bones.Select(bone => Bind(bone) * frame).ToArray();
                rests = helpers.Select(bone => all.Contains(bone.parent) ? Bind(bone.parent).MultiplyPoint3x4(Origin(bone)) : bone.localPosition).ToArray();
                (before, places) = (new Vector3[helpers.Length], new Vector3[helpers.Length]);
                (moves, shifts) = (new System.Numerics.Matrix4x4[bones.Length], new System.Numerics.Vector3[helpers.Length]);
            }

            public void Undo()
            {
                for (var i = 0; moved && i < helpers.Length; i++) helpers[i].localPosition = before[i];
                moved = false;
            }

            public void Solve()
            {
                if (!skin.isVisible) return;
                var toWorld = bones[0].localToWorldMatrix * binds[0];
                var fromWorld = toWorld.inverse;
                for (var i = 0; i < bones.Length; i++)
                {
                    var m = fromWorld * bones[i].localToWorldMatrix * binds[i];
                    moves[i] = new System.Numerics.Matrix4x4(
                        m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14], m[15]);
                }
                cloth.Solve(moves, shifts);
                for (var i = 0; i < helpers.Length; i++)
                {
                    before[i] = helpers[i].localPosition;
                    var shift = toWorld.MultiplyVector(new Vector3(shifts[i].X, shifts[i].Y, shifts[i].Z));
                    var keyed = helpers[i].parent.localToWorldMatrix.MultiplyVector(before[i] - rests[i]).magnitude;
                    places[i] = helpers[i].position + shift.normalized * Math.Max(shift.magnitude - KeyTrust * keyed, 0);
                }
                for (var i = 0; i < helpers.Length; i++) helpers[i].position = places[i];
                moved = true;
            }
        }
    }
}
