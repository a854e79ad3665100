"""Avatars that arrive dressed, and VRM files."""

TEXTS = {
    'VRM files need the VRM add-on. Install "VRM format" under Edit > Preferences > Get Extensions.': "VRM 文件需要 VRM 插件。请在“编辑 > 偏好设置 > 获取扩展”中安装“VRM format”。",
    'VRM files need the VRM add-on. Install the Python package "digifit[vrm]".': "VRM 文件需要 VRM 插件。请安装 Python 包“digifit[vrm]”。",
    '"{}" is not a VRM file: it does not begin as one.': "“{}”不是 VRM 文件：文件开头不符合该格式。",
    '"{}" was cut short: it has {} of its {} bytes.': "“{}”不完整：只有 {} 字节，应有 {} 字节。",
    '"{}" is damaged: its table of contents cannot be read.': "“{}”已损坏：无法读取其目录。",
    '"{}" holds no VRM data. If it is a plain glTF file, give it the ending .glb.': "“{}”不含 VRM 数据。如果它是普通的 glTF 文件，请把扩展名改为 .glb。",
    'The licence of "{}" forbids changing it.': "“{}”的许可禁止修改。",
    'The licence of "{}" forbids passing on a changed copy.': "“{}”的许可禁止分发修改后的副本。",
    'The licence of "{}" forbids passing it on.': "“{}”的许可禁止再分发。",
    '"{}" has licence terms of its own. Read them first: {}': "“{}”有自己的许可条款。请先阅读：{}",
    'The VRM add-on refuses "{}": {}': "VRM 插件拒绝了“{}”：{}",
    '"{}" has no armature, which a VRM file needs.': "“{}”没有骨架，而 VRM 文件需要骨架。",
    '"{}" is on an armature of its own, and a VRM has only one. Use Follow Body.': "“{}”使用自己的骨架，而 VRM 只能有一个骨架。请使用“跟随身体”。",
}
