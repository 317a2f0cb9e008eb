import pickle
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgfilter import ArgumentError, Query, clean
from imgfilter.text.syntax import parse_query
from imgfilter.text.words import _grammar, is_spaced, tokens


@pytest.mark.parametrize(
    ("expression", "matching", "other"),
    [
        ("art", "Modern ART.", "a party"),
        ("C++", "in c++17", "in C and C#"),
        ("C#", "C#, mostly", "C++"),
        ("c", "plain C.", "C++ or C#"),
        ("node.js", "Node.js!", "node js"),
        (".NET", "ASP.NET", "a net"),
        ("comput*", "Computers", "recompute"),
        ('"new yor*"', "New Yorkers", "new and york"),
        ('"new york"', "New\n  York", "new\n\nyork"),
        ("cooperate", "co\xadoper\u200bate", "co operate"),
        ("café", "CAFE\u0301", "cafe"),
        ("a b", "b a", "a"),
        ("a OR b AND c", "a", "b"),
        ("(a or b) and c", "b c", "a"),
        ("a not b", "a", "a b"),
        ("NOT a", "", "a"),
        ("NOT NOT a", "a", ""),
        ('"and" "not"', "not and", "and"),
        ("android orange note", "note orange android", "android"),
        ("机器学习", "這是機器\n學習的書", "机器\n\n学习"),
        ("臺灣", "在台湾", "台北"),
        ("乾", "乾隆", "隆"),
        ("中国", "在中国", "其中，国家"),
        ('"你好，世界"', "你好, 世界", "你好"),
        ("python", "用Python写", "pythonic"),
        ("東京タワー", "あの東京ﾀﾜｰです", "東京のタワー"),
        ("（猫\u3000ＯＲ 狗） “ｐｅｔ shop”", "狗 Pet Shop", "狗 shop pet"),
        ("हिन्दी", "यह हिन्दी है", "हिन्द"),
    ],
)
def test_matches(expression, matching, other):
    query = pickle.loads(pickle.dumps(Query(expression)))
    assert query.matches(matching)
    assert not query.matches(other)


@pytest.mark.parametrize(
    ("expression", "column", "problem"),
    [
        ("", 1, "word is missing"),
        ("a AND", 6, "word is missing"),
        ("a AND OR b", 7, "word is missing"),
        ("OR a", 1, "word is missing"),
        ("()", 2, "word is missing"),
        ("title:", 7, "word is missing"),
        ("(a OR b", 8, "closing bracket"),
        ("a) b", 2, "closes nothing"),
        ('a "b c', 3, "never closed"),
        ("a*b", 2, "only end"),
        ("a && b", 3, "no letter"),
        ("a -b", 3, "NOT"),
        ("NOT " * 5000 + "a", 405, "nested"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_query_points_at_its_column(expression, column, problem):
    with pytest.raises(ArgumentError, match=f"column {column}: .*{problem}"):
        Query(expression)


PAGE = """<title>Harbour news</title><style>.velvet {}</style><nav><a href=/>Home</a> <a href=/s>Recipes</a></nav>
<article><p>The <b>light</b>house keeper rang the bell at dawn, and the fish&nbsp;&amp; chips shop opened.</p>
<p>Boats came in on the tide, one after another, under a low sun</p><p>flower sellers were waiting on the quay.</p>
</article><script>velvet()</script>"""


@pytest.mark.parametrize(
    ("expression", "in_body", "in_page"),
    [
        ('lighthouse "fish & chips"', True, True),
        ("recipes", False, True),
        ("velvet", False, False),
        ('sunflower OR "sun flower"', False, False),
        ("harbour title:(news OR sport)", True, True),
        ("title:keeper", False, False),
    ],
)
def test_scopes(expression, in_body, in_page):
    query, article = Query(expression), clean(PAGE)
    assert (bool(query.search(article)), bool(query.search(article, "page"))) == (in_body, in_page)


def test_a_match_names_its_terms_and_shows_one():
    match = Query('(Tide OR whale) boat* NOT (bell AND whale) "low sun"').search(clean(PAGE))
    assert match.to_json() == {
        "terms": ["Tide", "boat*", "low sun"],
        "snippet": "Boats came in on the tide, one after another, under a low sun",
    }


def test_the_snippet_finds_a_word_deep_in_a_paragraph():
    snippet = Query("网页").search(clean(f"<p>{'ﬁsh, ' * 900}這個網頁{' and so on' * 900}")).snippet
    assert "這個網頁" in snippet
    assert len(snippet) < 200


def combine(parts):
    pairs = st.tuples(parts, st.sampled_from(["and", "or", "and not"]), parts)
    return pairs.map(lambda pair: f"({' '.join(pair)})") | parts.map(lambda part: f"(not {part})")


@settings(derandomize=True, deadline=None)
@given(st.recursive(st.sampled_from("abcd"), combine), st.sets(st.sampled_from("abcd")))
def test_operators_agree_with_python(expression, present):
    assert Query(expression).matches(" ".join(present)) == eval(expression, {name: name in present for name in "abcd"})


PIECES = st.sampled_from(["a", "B", "c++", "C#", ".", " ", "\n\n", "，", "國", "国", "中", "é", "1", "_"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES, max_size=30).map("".join), st.lists(PIECES, max_size=2).map("".join), st.booleans())
def test_an_index_of_the_tokens_finds_what_the_query_does(text, tail, prefix):
    expression = f'"a{tail}"' + "*" * prefix
    index = sqlite3.connect(":memory:")
    index.execute("""CREATE VIRTUAL TABLE pages USING fts5(body, tokenize="ascii tokenchars '+#.'")""")
    index.execute("INSERT INTO pages VALUES (?)", [" ".join(tokens(text))])
    phrase = f'"{" ".join(parse_query(expression).tokens)}"' + "*" * prefix
    assert bool(index.execute("SELECT 1 FROM pages(?)", [phrase]).fetchone()) == Query(expression).matches(text)


@settings(derandomize=True)
@given(st.text() | st.text("ab1_+#. \n,é\u0301’中한ก。"))
def test_the_quick_rules_for_spaced_text_are_the_full_ones(text):
    for quick, full in zip(_grammar(is_spaced(text)), _grammar(False), strict=True):
        assert quick.findall(text) == full.findall(text)
