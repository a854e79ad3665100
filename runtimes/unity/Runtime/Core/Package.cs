// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Xml;

namespace DigiFit
{
    public sealed class DigiFitException : Exception
    {
        public DigiFitException(string message, Exception cause = null) : base($"DigiFit: {message}", cause) { }
    }

    /// <summary>Reads a package's files. Every failure is a DigiFitException that names the file.</summary>
    public sealed class Package
    {
        public const string ManifestName = "wardrobe.json";
        const int Version = 3;
        readonly Func<string, byte[]> read;
        readonly Dictionary<string, int> sizes = new Dictionary<string, int>();
        public Json Manifest { get; }
        internal readonly string Model;
        internal readonly bool IsGarment;
        internal Library Library;

        /// <param name="read">From a path beside the manifest to that file's bytes, or null if there is none.</param>
        public Package(Func<string, byte[]> read) : this(read, ManifestName, ManifestName, false) { }

        Package(Func<string, byte[]> read, string path, string name, bool isGarment)
        {
            (this.read, IsGarment) = (read, isGarment);
            Manifest = Decoding(name, () => Json.Parse(Read(path)));
            (sizes, Model) = Decoding(name, () =>
            {
                if (Manifest["format"].TextOrNull != (isGarment ? "digifit-garment" : "digifit-wardrobe"))
                    throw new DigiFitException($"{name} is not a {(isGarment ? "garment's file" : "wardrobe manifest")}");
                var version = Manifest["version"].Int;
                if (version > Version) throw new DigiFitException($"{name} is version {version}; this runtime reads up to {Version}");
                if (version < 2) throw new DigiFitException($"{name} is version {version}. Export it again for Unity");
                return (Manifest["files"].Members.ToDictionary(file => file.Key, file => file.Int), Manifest["model"].Text);
            });
        }

        /// <summary>A garment's own file, which is a zip, as a package. It must be for this one.</summary>
        internal Package Garment(byte[] file, string name) => Decoding(name, () =>
        {
            var zip = new ZipArchive(new MemoryStream(file));
            byte[] Unzipped(string path)
            {
                using var stream = zip.GetEntry(path)?.Open();
                var bytes = new MemoryStream();
                stream?.CopyTo(bytes);
                return stream == null ? null : bytes.ToArray();
            }
            var own = new Package(Unzipped, "garment.json", name, true);
            return own.Manifest["fingerprint"].Text == Manifest["fingerprint"].TextOrNull
                ? own : throw new DigiFitException($"{name} was exported for another body, map size or format");
        });

        internal static T Decoding<T>(string path, Func<T> decode)
        {
            try { return decode(); }
            catch (Exception error) when (error is FormatException || error is XmlException || error is InvalidDataException
                || error is IOException || error is ArgumentException || error is IndexOutOfRangeException
                || error is OverflowException || error is KeyNotFoundException || error is InvalidOperationException)
            {
                throw new DigiFitException($"{path} is damaged: {error.Message}", error);
            }
        }

        internal byte[] Read(string path)
        {
            byte[] bytes;
            try { bytes = read(path) ?? throw new FileNotFoundException("it is missing"); }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
            {
                throw new DigiFitException($"{path} cannot be loaded ({error.Message})", error);
            }
            if (sizes.TryGetValue(path, out var size) && size != bytes.Length)
                throw new DigiFitException($"{path} is damaged, or from another export: {bytes.Length} bytes, not {size}");
            return bytes;
        }

        static int BigEndian(byte[] bytes, int at) => bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];

        static byte[] Inflate(byte[] packed, long size)
        {
            var stream = new MemoryStream();
            new DeflateStream(new MemoryStream(packed, 2, packed.Length - 2), CompressionMode.Decompress).CopyTo(stream);
            var bytes = stream.ToArray();
            uint low = 1, high = 0; // zlib's checksum, which DeflateStream does not look at
            foreach (var value in bytes) high = (high + (low = (low + value) % 65521)) % 65521;
            if (bytes.Length != size || (int)(high << 16 | low) != BigEndian(packed, packed.Length - 4))
                throw new FormatException("its size or checksum is wrong");
            return bytes;
        }

        /// <summary>A grey PNG of three planes, with the Paeth filter on every row.</summary>
        internal static Map Map(byte[] file)
        {
            int width = BigEndian(file, 16), height = BigEndian(file, 20);
            var packed = new MemoryStream();
            for (var at = 8; at < file.Length; at += Math.Max(BigEndian(file, at), 0) + 12)
                if (BigEndian(file, at + 4) == 0x49444154) packed.Write(file, at + 8, BigEndian(file, at));
            var rows = Inflate(packed.ToArray(), height * (width + 1L));
            var pixels = new byte[(height + 1) * width]; // bottom row first, under a row of zeros
            for (var y = 0; y < height; y++)
            {
                for (int x = 0, to = (height - 1 - y) * width, left = 0, corner = 0; x < width; x++, to++)
                {
                    int above = pixels[to + width];
                    int a = Math.Abs(above - corner), b = Math.Abs(left - corner), c = Math.Abs(left + above - 2 * corner);
                    left = pixels[to] = (byte)(rows[y * (width + 1) + 1 + x] + (a <= b && a <= c ? left : b <= c ? above : corner));
                    corner = above;
                }
            }
            return new Map(width, height / 3, pixels);
        }

        /// <summary>Each component of each column is four planes of bytes: the zigzagged differences between its rows.</summary>
        internal static Dictionary<string, float[]> Columns(byte[] file, Json entry)
        {
            var columns = entry["columns"].Items.ToArray();
            var bytes = Inflate(file, columns.Sum(column => 4L * column["rows"].Int * column["width"].Int));
            var (decoded, at) = (new Dictionary<string, float[]>(), 0);
            foreach (var column in columns)
            {
                var (rows, width, step) = (column["rows"].Int, column["width"].Int, column["step"].Double);
                var values = decoded[column["name"].Text] = new float[rows * width];
                for (var c = 0; c < width; c++, at += 3 * rows)
                {
                    for (int row = 0, value = 0; row < rows; row++, at++)
                    {
                        var code = bytes[at] | bytes[at + rows] << 8 | bytes[at + 2 * rows] << 16 | bytes[at + 3 * rows] << 24;
                        value += (int)((uint)code >> 1) ^ -(code & 1);
                        values[row * width + c] = (float)(value * step);
                    }
                }
            }
            return decoded;
        }
    }
}
