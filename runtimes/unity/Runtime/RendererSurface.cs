// SPDX-License-Identifier: MIT
// This file has never run in Unity.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace DigiFit
{
    /// <summary>One renderer of one character.</summary>
    sealed class RendererSurface : ISharingSurface
    {
        const float Percent = 100;
        public readonly Mesh Whole;
        public readonly SkinnedMeshRenderer Skinned;
        readonly Renderer renderer;
        readonly MeshFilter filter;
        readonly int clipChannel;
        ImportedMesh imported; // only the first character that wears it reads it

        public RendererSurface(Renderer renderer, int clipChannel)
        {
            (this.renderer, this.clipChannel, Node) = (renderer, clipChannel, renderer.name);
            (Skinned, filter) = (renderer as SkinnedMeshRenderer, renderer.GetComponent<MeshFilter>());
            Whole = ImportedMesh.WholeOf(Skinned != null ? Skinned.sharedMesh : filter != null ? filter.sharedMesh : null);
        }

        public string Node { get; }
        public float[] Positions => (imported ??= new ImportedMesh(Whole)).Positions;

        public Func<IDisposable> Prepare(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs) =>
            imported.Prepare(positions, clip, morphs, clipChannel);

        public void Show(bool visible)
        {
            if (renderer == null) return;
            renderer.enabled = visible;
            if (renderer.gameObject.TryGetComponent<DigiFitLevels>(out var levels)) levels.LateUpdate();
        }

        public bool SetSlider(string name, float value)
        {
            var shape = Skinned != null ? Whole.GetBlendShapeIndex(name) : -1;
            if (shape >= 0) Skinned.SetBlendShapeWeight(shape, Percent * value);
            return shape >= 0;
        }

        public void Use(IDisposable fitted)
        {
            var mesh = fitted is ImportedMesh.Fitted own ? own.Mesh : Whole;
            if (filter != null) filter.sharedMesh = mesh;
            if (Skinned == null) return;
            var (bounds, wasOn) = (Skinned.localBounds, Skinned.enabled);
            var weights = Enumerable.Range(0, Whole.blendShapeCount).Select(Skinned.GetBlendShapeWeight).ToArray();
            Skinned.enabled = false; // or another vertex count can stop its rendering
            (Skinned.sharedMesh, Skinned.localBounds) = (mesh, bounds);
            for (var shape = 0; shape < weights.Length; shape++) Skinned.SetBlendShapeWeight(shape, weights[shape]);
            Skinned.enabled = wasOn;
            // Nothing is added while a character is destroyed, which takes its meshes off.
            var levels = fitted != null ? DigiFitLevels.Of(Skinned) : Skinned.GetComponent<DigiFitLevels>();
            if (levels != null) levels.Use((fitted as ImportedMesh.Fitted)?.Far);
        }
    }
}
