"""The few words of our own on a sub-page."""

from typing import NamedTuple


class Wording(NamedTuple):
    previous: str
    contents: str
    following: str
    continued: str
    menu: str
    footer: str
    pictures: str
    products: str
    top: str


_ENGLISH = Wording("Previous", "Contents", "Next", "{} (continued)", "Menu", "Footer", "Pictures", "Products", "Top")
_CHINESE = Wording("上一页", "目录", "下一页", "{}（续）", "菜单", "页脚", "图片", "商品", "页首")


def wording_in(language: str | None) -> Wording:
    return _CHINESE if language == "zh" else _ENGLISH
