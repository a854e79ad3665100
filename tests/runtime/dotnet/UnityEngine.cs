// The members of Unity that the runtime uses, declared so that it can be compiled. Nothing here runs.
using System;
using System.Collections.Generic;

namespace UnityEngine.Rendering { public enum IndexFormat { UInt16, UInt32 } public enum ShadowCastingMode { Off, On } }

namespace UnityEngine
{
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
    public struct Bounds { }
    public class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
    public struct Matrix4x4
    {
        public Matrix4x4 inverse => this;
        public float this[int index] => 0;
        public Vector3 MultiplyPoint3x4(Vector3 point) => point;
        public Vector3 MultiplyVector(Vector3 vector) => vector;
        public static Matrix4x4 Scale(Vector3 vector) => default;
        public static Matrix4x4 operator *(Matrix4x4 a, Matrix4x4 b) => a;
    }
    public struct Color { public static Color Lerp(Color a, Color b, float t) => a; }
    public struct Vector2 { public Vector2(float x, float y) { } public static Vector2 Lerp(Vector2 a, Vector2 b, float t) => a; }
    public struct Vector4 { public static Vector4 Lerp(Vector4 a, Vector4 b, float t) => a; }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static Vector3 operator +(Vector3 a, Vector3 b) => a;
        public static Vector3 operator -(Vector3 a, Vector3 b) => a;
        public static Vector3 operator *(Vector3 a, float d) => a;
        public static Vector3 zero => default;
        public static Vector3 one => default;
        public static Vector3 up => default;
        public float magnitude => 0;
        public Vector3 normalized => this;
        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) => a;
    }
    public struct BoneWeight { public int boneIndex0, boneIndex1, boneIndex2, boneIndex3; public float weight0, weight1, weight2, weight3; }
    public class SerializeField : Attribute { }
    public class HideInInspector : Attribute { }
    public enum RuntimeInitializeLoadType { SubsystemRegistration }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) { } }
    public struct Quaternion
    {
        public Quaternion(float x, float y, float z, float w) { }
        public static Quaternion operator *(Quaternion a, Quaternion b) => a;
    }
    public class Object
    {
        public string name { get; set; }
        public static void Destroy(Object obj) { }
        public static T Instantiate<T>(T original, Transform parent, bool worldPositionStays) where T : Object => null;
    }
    public class TextAsset : Object { public byte[] bytes => null; }
    public static class Resources { public static T Load<T>(string path) where T : Object => null; public static void UnloadAsset(Object asset) { } }
    public sealed class GameObject : Object
    {
        public GameObject(string name) { }
        public bool TryGetComponent<T>(out T component) => (component = default) != null;
        public T AddComponent<T>() where T : Component => null;
        public int layer { get; set; }
        public Transform transform => null;
        public T[] GetComponentsInChildren<T>(bool includeInactive) => null;
    }
    public class Component : Object
    {
        public GameObject gameObject => null;
        public Transform transform => null;
        public T GetComponent<T>() => default;
        public T[] GetComponentsInParent<T>(bool includeInactive) => null;
        public T[] GetComponentsInChildren<T>(bool includeInactive) => null;
    }
    public class Transform : Component
    {
        public Transform parent => null;
        public Matrix4x4 localToWorldMatrix => default;
        public Vector3 position { get; set; }
        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; }
        public Vector3 localScale { get; set; }
        public void SetParent(Transform parent, bool worldPositionStays) { }
    }
    public class Camera : Component { public static Camera main => null; }
    public class MonoBehaviour : Component { }
    public class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public class Material : Object { }
    public struct LOD { public LOD(float screenRelativeTransitionHeight, Renderer[] renderers) { } }
    public class LODGroup : Component { public void SetLODs(LOD[] lods) { } public void RecalculateBounds() { } }
    public class Renderer : Component
    {
        public bool enabled { get; set; }
        public bool isVisible => true;
        public bool forceRenderingOff { get; set; }
        public Bounds localBounds { get; set; }
        public Rendering.ShadowCastingMode shadowCastingMode { get; set; }
        public Material[] sharedMaterials { get; set; }
        public void GetSharedMaterials(List<Material> m) { }
    }
    public class SkinnedMeshRenderer : Renderer
    {
        public Mesh sharedMesh { get; set; }
        public Transform[] bones { get; set; }
        public Transform rootBone { get; set; }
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
        public void RecalculateUVDistributionMetrics(float uvAreaThreshold = 1e-9f) { }
        public int GetBlendShapeIndex(string blendShapeName) => 0;
        public string GetBlendShapeName(int shapeIndex) => null;
        public int GetBlendShapeFrameCount(int shapeIndex) => 0;
        public float GetBlendShapeFrameWeight(int shapeIndex, int frameIndex) => 0;
        public void GetBlendShapeFrameVertices(int shapeIndex, int frameIndex, Vector3[] vertices, Vector3[] normals, Vector3[] tangents) { }
        public void AddBlendShapeFrame(string shapeName, float frameWeight, Vector3[] vertices, Vector3[] normals, Vector3[] tangents) { }
    }
}
