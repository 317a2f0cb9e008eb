"""Made-up pages around real prose. The corpus has few Chinese pages, and few small or plainly written ones."""

import random
import re
from collections.abc import Sequence
from html import escape
from typing import Any

SITES = 18  # pages are dealt among this few sites, so that they do not outvote real ones in the lexicon

# For each part of a page, the choices in English and in Chinese.
_PHRASES = {
    "menu": (
        "Home|News|World|Business|Sport|Culture|Opinion|Science|Travel|About|Contact|Sign in|Subscribe|Shop|Help|Blog",
        "首页|新闻|国内|国际|财经|体育|娱乐|科技|汽车|房产|教育|视频|登录|注册|关于我们|联系我们|网站地图|设为首页|加入收藏",
    ),
    "teasers": (
        "Related stories|Most read|You may also like|Popular posts|Trending now|More from us|Latest|Recommended",
        "相关阅读|相关新闻|相关文章|相关推荐|热门推荐|猜你喜欢|推荐阅读|热点新闻|点击排行|精彩推荐|最新文章|热门帖子|延伸阅读",
    ),
    "legal": (
        "© 2024 The Company. All rights reserved.|Copyright 2019 Media Group Ltd. Reproduction without permission is "
        "prohibited.|Terms of use · Privacy policy · Cookie settings|"
        "Registered office: 12 High Street. Call us on 555 0100.",
        "版权所有 © 2024 未经授权禁止转载|本站版权所有，如需转载请注明出处。粤ICP备20240001号|"
        "京ICP备12345678号 京公网安备11010502030123号|"
        "违法和不良信息举报电话：010-12345678|"
        "免责声明：本文仅代表作者个人观点，与本站无关。其原创性以及文中陈述内容未经本站证实，请读者仅作参考。|"
        "本网站所刊载信息，不代表本网观点。未经书面授权，不得复制、转载或建立镜像。|地址：北京市朝阳区 邮编：100020",
    ),
    "pitch": (
        "We use cookies to improve your experience. By continuing you accept our policy.|Sign up for our newsletter "
        "and get the best stories in your inbox every morning.|Advertisement|Buy now and save 50% on your first order!|"
        "Share this article on Facebook or Twitter|Sponsored: the best deals of the season, only this week.",
        "责任编辑：王芳|（编辑：李明）|上一篇：没有了|扫描二维码关注微信公众号，获取更多精彩内容|下载客户端，随时随地看新闻|广告|限时特惠，全场五折，立即抢购！|"
        "分享到：微信 微博 QQ空间|【打印本页】【关闭窗口】|字号：大 中 小|"
        "请登录后发表评论，文明上网，理性发言。|返回顶部",
    ),
    "byline": (
        "By Ann Lee, 3 May 2024|Posted on June 9, 2021|4 min read",
        "2024-05-03 09:30 来源：本站 作者：李明|发布时间：2021年6月9日 浏览次数：318",
    ),
    "comments": ("Comments|Leave a reply|12 responses", "网友评论|最新评论|全部评论|发表评论"),
    "actions": ("Reply|Quote|Report|Like|Share", "回复|引用|举报|点赞|收藏|只看该作者|使用道具"),
    "member": (
        "Posts: 214|Joined: Mar 2019|Senior Member",
        "积分 214|注册时间 2019-3-1|中级会员|发表于 2024-5-3 09:30|楼主",
    ),
}
# For each part, its element in HTML5 and then the class names that it goes by.
_NAMES = {
    "head": "header header top head topbar",
    "menu": "nav nav menu navbar daohang",
    "main": "main main container left wrap",
    "story": "article article content post text con zhengwen detail entry",
    "teasers": "aside related hot tuijian list recommend box",
    "side": "aside sidebar right side",
    "pitch": "div ad banner promo share notice tool",
    "byline": "div meta info source byline",
    "comments": "section comments comment-list pinglun",
    "post": "article post reply message floor comment",
    "member": "div user author profile",
    "said": "div content post-body text t_f",
    "actions": "div actions tools bar",
    "foot": "footer footer foot bottom copyright",
}
_TEASERS = (
    '<div><h4><a href="/a">{}</a></h4><p>{}</p></div>',
    '<div><div><a href="/a">{}</a></div><div><a href="/a"><div>{}</div></a></div><div>05-03</div></div>',
    '<a href="/a"><img src="a.jpg"><p>{}</p><span>{}</span></a>',
)


class _Page:
    def __init__(self, texts: Sequence[list[str]], is_chinese: bool, seed: int) -> None:
        self.texts, self.is_chinese, self.random = texts, is_chinese, random.Random(seed)
        self.is_semantic, self.is_named = self.chance(0.45), self.chance(0.75)
        self.truth: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def phrases(self, part: str, most: int = 1) -> list[str]:
        choices = _PHRASES[part][self.is_chinese].split("|")
        return self.random.sample(choices, self.random.randint((most + 2) // 3, most))

    def paragraph(self) -> str:
        return self.random.choice(self.random.choice(self.texts))

    def headline(self, text: str = "") -> str:
        text, length = text or self.paragraph(), self.random.randint(3, 10)
        return (
            re.sub(r"\W", "", text)[: 2 * length] if self.is_chinese else " ".join(text.split()[:length]).rstrip(".,")
        )

    def box(self, part: str, inside: str, probability: float = 1) -> str:
        tag, *names = _NAMES[part].split()
        tag = tag if self.is_semantic else "div"
        name = f' class="{self.random.choice(names)}"' if self.is_named and self.chance(0.85) else ""
        return f"<{tag}{name}>{inside}</{tag}>" if self.chance(probability) else ""

    def keep(self, text: str) -> str:
        self.truth.append(text)
        return escape(text)

    def links(self, texts: Sequence[str]) -> str:
        links = [f'<a href="/{number}">{escape(text)}</a>' for number, text in enumerate(texts)]
        return " ".join(links) if self.chance(0.4) else "<ul><li>" + "<li>".join(links) + "</ul>"

    def teasers(self, probability: float, most: int = 9) -> str:
        heads = [self.headline() for _ in range(self.random.randint(2, most))]
        items = self.links(heads)
        if self.chance(0.35):
            form, length = self.random.choice(_TEASERS), self.random.choice([60, 150, 300])
            items = "".join(form.format(escape(head), escape(self.paragraph()[:length])) for head in heads)
        heading = f"<h3>{self.phrases('teasers')[0]}</h3>" if self.chance(0.7) else ""
        return self.box("teasers", heading + items, probability)

    def portal(self) -> str:
        """Chinese portals follow even a story of one line with many boxes of links."""
        boxes = self.random.randint(1, 5) if self.is_chinese and self.chance(0.6) else 0
        return "".join(self.teasers(1, most=25) for _ in range(boxes))

    def pitch(self, probability: float) -> str:
        return self.box("pitch", self.phrases("pitch")[0], probability if self.is_named else 0)

    def story(self, paragraphs: Sequence[str]) -> str:
        if self.chance(0.12):
            return "<br><br>".join(map(self.keep, paragraphs))
        parts = []
        for text in paragraphs:
            parts.append(f"<p>{self.keep(text)}</p>{self.pitch(0.04)}")
            if self.chance(0.15):
                parts.append(f"<h2>{self.keep(self.headline())}</h2><p>{self.keep(self.paragraph())}</p>")
            if self.chance(0.07):
                parts.append("<ul>" + "".join(f"<li>{self.keep(self.headline())}" for _ in range(3)) + "</ul>")
            if self.chance(0.04):
                rows = (
                    f"<tr><td>{self.keep(self.headline()[:8])}<td>{self.keep(str(self.random.randrange(999)))}"
                    for _ in range(3)
                )
                parts.append(f"<table>{''.join(rows)}</table>")
        return "".join(parts)

    def post(self, text: str) -> str:
        member = self.links([self.headline()[:6]]) + "".join(f"<div>{line}</div>" for line in self.phrases("member", 2))
        actions = self.box("actions", self.links(self.phrases("actions", 3)), 0.7)
        return self.box("post", self.box("member", member) + self.box("said", text) + actions)

    def write(self, is_forum: bool) -> str:
        paragraphs = self.random.choice(self.texts)[: self.random.choice([1, 1, 2, 3, 4, 6, 12, 40])]
        title = self.headline(self.random.choice(paragraphs))
        if self.chance(0.25):
            paragraphs = [re.split(r"(?<=[.。])", text)[0] for text in paragraphs]
        is_hub = not is_forum and self.chance(0.1)
        main = f"<h1>{self.keep(title)}</h1>"
        if is_forum:
            lengths = self.random.choices([6, 20, 60, 400], k=self.random.randint(1, 10))
            replies = [self.paragraph()[: length * (1 if self.is_chinese else 2)] for length in lengths]
            main += "".join(self.post(self.keep(text)) for text in [paragraphs[0], *replies])
        elif is_hub:
            heads = [self.headline() for _ in range(self.random.randint(15, 40))]
            self.truth += heads
            main += self.box("story", self.links(heads))
        else:
            main += self.box("byline", self.phrases("byline")[0], 0.4)
            main = (
                self.box("story", main + self.story(paragraphs))
                if self.chance(0.6)
                else main + self.box("story", self.story(paragraphs))
            )
            comments = "".join(
                f"<div><b>{self.headline()[:6]}</b><p>{escape(self.paragraph()[:120])}</p></div>" for _ in range(3)
            )
            main += self.pitch(0.3) + self.box("comments", f"<h3>{self.phrases('comments')[0]}</h3>{comments}", 0.2)
        noise = self.random.choice([0.1, 0.6, 0.9])
        menu = self.box("menu", self.links(self.phrases("menu", 10)))
        body = self.box("head", menu, 0.5) or (menu if self.chance(0.8) else "")
        main = self.box("main", main + self.teasers(noise / 2) + ("" if is_hub else self.portal()))
        side = self.box("side", self.teasers(1) + self.pitch(0.5) + self.teasers(0.4), noise)
        columns = [main, side] if self.chance(0.7) else [side, main]
        legal = self.phrases("legal", 2)
        foot = self.box("foot", " ".join(legal) if self.chance(0.5) else "<p>" + "<p>".join(legal), 0.85)
        if not self.is_semantic and self.chance(0.3):
            body = f"<table><tr><td>{body}<tr><td>{'<td>'.join(columns)}<tr><td>{foot}</table>"
        else:
            body += self.pitch(noise / 2) + "".join(columns) + foot
        return f"<title>{escape(title) if self.chance(0.8) else ''}</title>{body}"


def made_up_pages(texts: Sequence[str], count: int, *, is_chinese: bool) -> list[dict[str, Any]]:
    """Pages in the corpus's format, whose prose is drawn from `texts`."""
    least = 25 if is_chinese else 70
    prose = [
        found for text in texts if (found := [line for line in text.splitlines() if least < len(line) < 30 * least])
    ]
    pages = []
    for number in range(count):
        page, is_forum = _Page(prose, is_chinese, seed=2 * number + is_chinese), number % 5 == 0
        html, url = page.write(is_forum), f"https://made-up-{number % SITES}.example/"
        kind = "forum" if is_forum else "article"
        pages.append({"id": url, "url": url, "html": html, "text": "\n".join(page.truth), "page_type": kind})
    return pages
