"""Pages to clean."""

PROSE = [
    "The harbour reopened on Monday after a winter of repairs, and the first boats came in before dawn.",
    "Engineers replaced two hundred metres of the sea wall, which storms had cracked in three places.",
    "Fishermen say that the deeper harbour channel will let them land their catch at any state of the tide.",
]
CHINESE = [
    "经过一个冬天的维修，港口于周一重新开放，第一批渔船在天亮之前就已经驶入码头。",
    "工程人员更换了两百米长的防波堤，去年的几场风暴曾使堤身出现三处裂缝。",
    "渔民表示，港口航道加深以后，无论涨潮还是落潮，他们都可以随时靠岸卸货。",
]
URL = "https://news.example/local/harbour.html"


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def page(main, head="<title>Harbour reopens - Coast Daily</title>"):
    return f"""<html><head>{head}</head><body>
    <header><a href="/"><img data-imgfilter=1 src="/mark.png"></a>
      <nav><ul><li><a href="/">Home</a><li><a href="/sport">Sport</a><li><a href="/food">Recipes</a></ul></nav></header>
    <main>{main}</main>
    <aside><h3>Most read</h3><ul><li><a href="/1"><img data-imgfilter=2 src="t.jpg">Ten ways to cook a turnip</a>
      <li><a href="/2">Mayor opens the new car park</a></ul></aside>
    <footer><p>© 2024 Coast Daily. All rights reserved.</p></footer></body></html>"""


def story(extra="", lead=""):
    return page(
        f"<article><h1>Harbour reopens</h1>{lead}{paragraphs(PROSE[:2])}{extra}{paragraphs(PROSE[2:])}</article>"
    )
