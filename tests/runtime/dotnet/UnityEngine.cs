// The members of Unity that DigiFitWardrobe.cs uses, declared so that it can be compiled. Nothing here runs.
using System;
using System.Collections.Generic;

namespace UnityEngine.Rendering { public enum IndexFormat { UInt16, UInt32 } }

namespace UnityEngine
{
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
    public struct Bounds { }
    public struct Matrix4x4 { }
    public struct Color { public static Color Lerp(Color a, Color b, float t) => a; }
    public struct Vector2 { public Vector2(float x, float y) { } public static Vector2 Lerp(Vector2 a, Vector2 b, float t) => a; }
    public struct Vector4 { public static Vector4 Lerp(Vector4 a, Vector4 b, float t) => a; }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static Vector3 operator +(Vector3 a, Vector3 b) => a;
        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) => a;
    }
    public struct BoneWeight { public int boneIndex0, boneIndex1, boneIndex2, boneIndex3; public float weight0, weight1, weight2, weight3; }
    public class Object { public string name { get; set; } public static void Destroy(Object obj) { } }
    public class TextAsset : Object { public byte[] bytes => null; }
    public static class Resources { public static T Load<T>(string path) where T : Object => null; public static void UnloadAsset(Object asset) { } }
    public class Component : Object { public T GetComponent<T>() => default; public T[] GetComponentsInChildren<T>(bool includeInactive) => null; }
    public class MonoBehaviour : Component { }
    public class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public class Renderer : Component { public bool enabled { get; set; } public Bounds localBounds { get; set; } }
    public class SkinnedMeshRenderer : Renderer
    {
        public Mesh sharedMesh { get; set; }
        public float GetBlendShapeWeight(int index) => 0;
        public void SetBlendShapeWeight(int index, float value) { }
    }
    public sealed class Mesh : Object
    {
        public bool isReadable => true;
        public int blendShapeCount => 0;
        public int subMeshCount { get; set; }
        public Rendering.IndexFormat indexFormat { get; set; }
        public Vector3[] vertices { get; set; }
        public Vector3[] normals { get; set; }
        public Vector4[] tangents { get; set; }
        public Color[] colors { get; set; }
        public BoneWeight[] boneWeights { get; set; }
        public Matrix4x4[] bindposes { get; set; }
        public int[] GetTriangles(int submesh) => null;
        public void SetTriangles(int[] triangles, int submesh) { }
        public void GetUVs(int channel, List<Vector2> uvs) { }
        public void SetUVs(int channel, Vector2[] uvs) { }
        public string GetBlendShapeName(int shapeIndex) => null;
        public int GetBlendShapeFrameCount(int shapeIndex) => 0;
        public float GetBlendShapeFrameWeight(int shapeIndex, int frameIndex) => 0;
        public void GetBlendShapeFrameVertices(int shapeIndex, int frameIndex, Vector3[] vertices, Vector3[] normals, Vector3[] tangents) { }
        public void AddBlendShapeFrame(string shapeName, float frameWeight, Vector3[] vertices, Vector3[] normals, Vector3[] tangents) { }
    }
}
