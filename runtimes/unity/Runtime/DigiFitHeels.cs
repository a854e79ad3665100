// Tips the feet and raises the skeleton while heels are worn. SPDX-License-Identifier: MIT
// This file has never run in Unity. Core/Heel.cs has run, under .NET.
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace DigiFit
{
    /// <summary>The wardrobe adds it. Disable it where your own foot IK allows for heels.</summary>
    [DefaultExecutionOrder(9999)]
    public sealed class DigiFitHeels : MonoBehaviour
    {
        (Transform bone, Quaternion turn)[] feet = { };
        Transform[] roots = { };
        Vector3 rise;

        // Serialized, so that a clone of a raised skeleton is put back too.
        [SerializeField, HideInInspector] List<Transform> moved = new List<Transform>();
        [SerializeField, HideInInspector] List<Vector3> places = new List<Vector3>();
        [SerializeField, HideInInspector] List<Quaternion> turns = new List<Quaternion>();

        public static DigiFitHeels Of(GameObject root) => root.TryGetComponent(out DigiFitHeels found) ? found : root.AddComponent<DigiFitHeels>();

        /// <summary>entries are the manifest's, for the garments that are on.</summary>
        public void Dress(IEnumerable<Json> entries)
        {
            var heel = Heel.Of(entries, mirrored: true);
            (feet, roots) = (new (Transform, Quaternion)[0], new Transform[0]);
            if (heel == null) return;
            var bones = GetComponentsInChildren<Transform>(true).Where(bone => bone.GetComponent<Renderer>() == null).ToLookup(bone => bone.name);
            feet = heel.Feet.SelectMany(foot => bones[foot.Bone].Take(1).Select(bone =>
                (bone, new Quaternion(foot.Turn.X, foot.Turn.Y, foot.Turn.Z, foot.Turn.W)))).ToArray();
            roots = heel.Roots.SelectMany(name => bones[name].Where(bone => bone != transform).Take(1)).ToArray();
            rise = new Vector3(heel.Rise.X, heel.Rise.Y, heel.Rise.Z);
        }

        // Before the Animator, which does not write the bones that its clips leave alone.
        void Update()
        {
            for (var i = moved.Count - 1; i >= 0; i--) (moved[i].localPosition, moved[i].localRotation) = (places[i], turns[i]);
            moved.Clear();
            places.Clear();
            turns.Clear();
        }

        void OnDisable() => Update();

        void LateUpdate()
        {
            foreach (var (bone, turn) in feet) Remember(bone).localRotation *= turn;
            foreach (var bone in roots) Remember(bone).position += transform.localToWorldMatrix.MultiplyVector(rise);
        }

        Transform Remember(Transform bone)
        {
            moved.Add(bone);
            places.Add(bone.localPosition);
            turns.Add(bone.localRotation);
            return bone;
        }
    }
}
