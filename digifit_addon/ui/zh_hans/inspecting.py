"""Check and its views."""

TEXTS = {
    "Inspect": "检查",
    "Checking": "正在检查",
    "Passed: {wrong} wrong pixels per million": "通过：每百万像素有 {wrong} 个错误",
    "Failed: {wrong} wrong pixels per million": "未通过：每百万像素有 {wrong} 个错误",
    "{inner} pokes through {outer} ({poke})": "{inner} 穿透了 {outer}（{poke}）",
    "{inner} has holes by {outer} ({holes})": "{inner} 在 {outer} 旁有破洞（{holes}）",
    "{name}: blue is covered, orange is clipped": "{name}：蓝色为覆盖，橙色为裁剪",
    "Blue 5 mm, yellow 15 mm, red 30 mm": "蓝 5 毫米，黄 15 毫米，红 30 毫米",
    "{name}: up to {most} mm": "{name}：最多 {most} 毫米",
    "This garment covers nothing, so it has no mask": "这件服装不遮盖任何部位，因此没有遮罩",
    "Check Outfit": "检查搭配",
    "Look at the outfit from all round, and mark pokes in red and holes in magenta": "从各个方向查看搭配，用红色标出穿模，用品红色标出破洞",
    "Show Mask": "显示遮罩",
    "Show on the body what the highlighted garment covers and clips": "在身体上显示高亮服装所覆盖和裁剪的范围",
    "Show Movement": "显示位移",
    "Colour the outfit, up to the highlighted garment, by how far each vertex was moved": "按每个顶点的移动距离为搭配着色，显示到高亮的服装为止",
    "Close View": "关闭显示",
    "Remove the colours from the viewport": "移除视图中的着色",
}
