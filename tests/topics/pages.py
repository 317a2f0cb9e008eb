"""Made-up pages on three topics."""

import random

TOPICS = {
    "cooking": "oven flour butter recipe simmer garlic dough saucepan pepper roast",
    "space": "orbit rocket planet galaxy telescope comet launch astronaut nebula lunar",
    "体育": "足球 比赛 球队 冠军 教练 联赛 进球 球员 篮球 决赛",
}
FILLER = "today people often think about many different things which happen around here every week"


def prose(chance, vocabulary, length=40):
    return " ".join(chance.choices(vocabulary.split(), k=length)) + "."


def page(text, title="", url=None):
    return {"url": url, "html": f"<title>{title}</title><article><p>{text}</p></article>"}


def labelled_pages(each=12, seed=0):
    chance = random.Random(seed)
    labels = list(TOPICS) * each
    return [page(prose(chance, f"{TOPICS[label]} {FILLER}")) for label in labels], labels
