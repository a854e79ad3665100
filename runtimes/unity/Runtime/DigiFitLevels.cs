// A fitted mesh's levels of detail. SPDX-License-Identifier: MIT
// This file has never run in Unity.
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace DigiFit
{
    /// <summary>The wardrobe puts it on a skinned renderer, with a LODGroup and a child for each coarser level.</summary>
    public sealed class DigiFitLevels : MonoBehaviour
    {
        const float MostDiagonal = 1.73f; // a LODGroup goes by the longest side
        [SerializeField, HideInInspector] SkinnedMeshRenderer near;
        [SerializeField, HideInInspector] SkinnedMeshRenderer[] far = { };
        readonly List<Material> materials = new List<Material>(), theirs = new List<Material>();

        internal static bool IsLevel(Renderer part) =>
            part.transform.parent != null && part.transform.parent.gameObject.TryGetComponent<DigiFitLevels>(out var levels) && levels.far.Contains(part);

        /// <summary>Null if the game has a LODGroup of its own over that renderer.</summary>
        internal static DigiFitLevels Of(SkinnedMeshRenderer near)
        {
            if (near.gameObject.TryGetComponent<DigiFitLevels>(out var levels)) return levels;
            if (near.GetComponentsInParent<LODGroup>(true).Length > 0) return null;
            levels = near.gameObject.AddComponent<DigiFitLevels>();
            (levels.near, levels.far) = (near, Levels.Reaches.Select(_ => new GameObject("DigiFit Level").AddComponent<SkinnedMeshRenderer>()).ToArray());
            foreach (var part in levels.far)
            {
                part.transform.SetParent(near.transform, false);
                (part.bones, part.rootBone) = (near.bones, near.rootBone);
            }
            var heights = Levels.Reaches.Select(reach => Levels.Unseen / (reach * MostDiagonal)).Append(0);
            var group = near.gameObject.AddComponent<LODGroup>();
            group.SetLODs(heights.Zip(levels.far.Prepend(near), (height, part) => new LOD(height, new Renderer[] { part })).ToArray());
            return levels;
        }

        /// <summary>The coarser meshes. With null, each level is the near one.</summary>
        internal void Use(Mesh[] meshes)
        {
            for (var level = 0; level < far.Length; level++)
            {
                far[level].enabled = false; // or another vertex count can stop its rendering
                (far[level].sharedMesh, far[level].localBounds) = (meshes?[level] ?? near.sharedMesh, near.localBounds);
            }
            GetComponent<LODGroup>().RecalculateBounds();
            LateUpdate();
        }

        // Games and animations know only the near renderer.
        internal void LateUpdate()
        {
            foreach (var part in far)
            {
                part.enabled = near.enabled;
                if (!near.enabled) continue;
                (part.gameObject.layer, part.forceRenderingOff, part.shadowCastingMode) = (gameObject.layer, near.forceRenderingOff, near.shadowCastingMode);
                near.GetSharedMaterials(materials);
                part.GetSharedMaterials(theirs);
                if (!materials.SequenceEqual(theirs)) part.sharedMaterials = materials.ToArray();
                for (var shape = 0; shape < near.sharedMesh.blendShapeCount; shape++) part.SetBlendShapeWeight(shape, near.GetBlendShapeWeight(shape));
            }
        }
    }
}
