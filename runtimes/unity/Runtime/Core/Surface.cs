// What an engine gives the wardrobe. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;

namespace DigiFit
{
    /// <summary>A part of the model with one vertex buffer.</summary>
    public interface ISurface
    {
        /// <summary>The name of the model's node that it is, or is a part of.</summary>
        string Node { get; }
        /// <summary>As imported: x, y and z of each vertex.</summary>
        float[] Positions { get; }
        void Show(bool visible);
        /// <param name="clip">Positive at each hidden vertex.</param>
        /// <param name="morphs">Moves to add to the blend shapes of these names.</param>
        void Reshape(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs);
        /// <summary>Set a blend shape, from 0 to 1. False if it has none of that name.</summary>
        bool SetSlider(string name, float value) => false;
    }

    /// <summary>A surface whose fitted meshes other characters can use. It is never reshaped.</summary>
    public interface ISharingSurface : ISurface
    {
        /// <summary>The long part of making a mesh, on any thread. The function that it gives ends it on the main one.</summary>
        Func<IDisposable> Prepare(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs);
        /// <summary>With null, the imported mesh.</summary>
        void Use(IDisposable mesh);
        void ISurface.Reshape(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs) => throw new NotSupportedException();
    }
}
