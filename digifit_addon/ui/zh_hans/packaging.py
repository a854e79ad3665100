"""Packages for engines."""

TEXTS = {
    "Exporting": "正在导出",
    "Wrote {path}": "已写入 {path}",
    "Export Wardrobe": "导出衣橱",
    "Write the body, every garment and their maps, for an engine that swaps clothes at run time": "导出身体、所有服装及其贴图，供运行时换装的引擎使用",
    "Folder": "文件夹",
    "Engine": "引擎",
    "Web": "网页",
    "Godot": "Godot",
    "Unity": "Unity",
    "With modules for three.js and other JavaScript engines": "附带用于 three.js 及其他 JavaScript 引擎的模块",
    "With an add-on and an example scene for Godot 4": "附带 Godot 4 的插件和示例场景",
    "With a package for Unity's Package Manager": "附带可由 Unity 包管理器安装的包",
    "Viewer": "查看器",
    "Add a page that shows the wardrobe in a browser, from its own copy": "添加一个在浏览器中展示衣橱的页面，它使用自己的一份副本",
    "Format": "格式",
}
