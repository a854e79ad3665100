"""Files, importing and applied outfits."""

TEXTS = {
    "Export": "导出",
    'The copies are selected, in the collection "{name}"': "副本已选中，位于集合“{name}”",
    "Apply Outfit": "应用搭配",
    "Make plain copies of the outfit, shrunk and cut, for targets without custom shaders": "生成已收缩并切除的普通副本，供不支持自定义着色器的平台使用",
    '"{}": {}': "“{}”：{}",
    '"{}" cannot be written: {}.': "无法写入“{}”：{}。",
    '"{}" is a file, not a folder.': "“{}”是文件，不是文件夹。",
    '"{}" is hair curves, which {} cannot hold. Convert it to a mesh.': "“{}”是毛发曲线，{} 无法保存。请将其转换为网格。",
    '"{}" could not be exported: {}': "无法导出“{}”：{}",
    'The folder "{}" has no glTF, FBX or OBJ files.': "文件夹“{}”中没有 glTF、FBX 或 OBJ 文件。",
    '"{}" begins with a byte order mark, which Blender misreads. Save it as UTF-8 without one.': "“{}”以字节顺序标记开头，Blender 会误读。请另存为不带该标记的 UTF-8。",
    '"{}" is not a glTF, FBX or OBJ file.': "“{}”不是 glTF、FBX 或 OBJ 文件。",
    '"{}" cannot be imported: {}': "无法导入“{}”：{}",
    '"{}" has no mesh with faces in it.': "“{}”中没有带面的网格。",
    '"{}" is read-only.': "“{}”是只读的。",
    '"{}" has {} vertices that no face uses. Was it cut short?': "“{}”有 {} 个顶点未被任何面使用。文件是否不完整？",
    '"{}" has a decimal comma in line {} ({}). Save it with decimal points.': "“{}”的第 {} 行使用逗号作小数点（{}）。请改用句点保存。",
    '"{}" is not a file.': "“{}”不是文件。",
    '"{}" cannot be opened as a .blend file: {}': "无法将“{}”作为 .blend 文件打开：{}",
    '"{}" cannot be written: {}': "无法写入“{}”：{}",
}
