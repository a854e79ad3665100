"""Packages for engines."""

TEXTS = {
    "Exporting": "正在导出",
    "Wrote {path}": "已写入 {path}",
    "Export Wardrobe": "导出衣橱",
    "Write the body, every garment and their maps, for an engine that swaps clothes at run time": "导出身体、所有服装及其贴图，供运行时换装的引擎使用",
    "Folder": "文件夹",
    "Format": "格式",
    '"{}" has over {} UV maps, which leaves FBX no room. Use GLB.': "“{}”的 UV 贴图超过 {} 个，FBX 已无空间。请使用 GLB。",
}
