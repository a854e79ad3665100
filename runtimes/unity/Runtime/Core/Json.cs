// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.Serialization.Json;
using System.Text;
using System.Xml;
using System.Xml.Linq;

namespace DigiFit
{
    /// <summary>A JSON value. What is missing or of another type throws a FormatException that names it.</summary>
    public readonly struct Json
    {
        readonly XElement element;
        readonly string path;

        Json(XElement element, string path) => (this.element, this.path) = (element, path);

        // Of .NET's JSON readers, this is the one that Unity has.
        public static Json Parse(byte[] bytes)
        {
            var text = Encoding.UTF8.GetBytes(new StreamReader(new MemoryStream(bytes)).ReadToEnd());
            using var reader = JsonReaderWriterFactory.CreateJsonReader(text, XmlDictionaryReaderQuotas.Max);
            return new Json(XElement.Load(reader), "");
        }

        static string KeyOf(XElement item) => (string)item.Attribute("item") ?? item.Name.LocalName;
        string Type => (string)element?.Attribute("type") ?? "null";

        XElement As(string type) =>
            Type == type ? element : throw new FormatException($"{path.TrimStart('.')} is missing or of the wrong type");

        public Json this[string key] => new Json(As("object").Elements().FirstOrDefault(item => KeyOf(item) == key), $"{path}.{key}");
        public string Key => KeyOf(element);
        public bool Is(Json other) => XNode.DeepEquals(element, other.element);
        public bool IsNull => Type == "null";
        public bool Bool => As("boolean").Value == "true";
        public string Text => As("string").Value;
        public string TextOrNull => IsNull ? null : Text;
        public double Double => double.Parse(As("number").Value, CultureInfo.InvariantCulture);
        public float Float => (float)Double;
        public int Int => checked((int)Double);
        public float[] Floats => Items.Select(item => item.Float).ToArray();
        public int[] Ints => Items.Select(item => item.Int).ToArray();
        public IEnumerable<Json> Items => Children("array");
        public IEnumerable<Json> Members => Children("object");

        IEnumerable<Json> Children(string type)
        {
            var parent = path;
            return As(type).Elements().Select((item, number) => new Json(item, $"{parent}.{number}"));
        }
    }
}
