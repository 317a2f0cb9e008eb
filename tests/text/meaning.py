"""Markup whose meaning must survive, each with what the Markdown must then hold. It is the same in a browser."""

CODE = "```python\ndef f(x):\n    y = x\n\n    return y\n```"
LINES = ["def f(x):", "    y = x", "", "    return y"]
MATHML = "<math><semantics><mi>v</mi><annotation encoding='application/x-tex'>v = \\frac{Q}{A}</annotation></semantics></math>"
CLIPPED = "position:absolute;clip:rect(1px,1px,1px,1px);height:1px;width:1px;overflow:hidden"


def lines(form):
    return "\n".join(
        form.format(number=at, line=line, spaced=line.replace(" ", "&nbsp;")) for at, line in enumerate(LINES, 1)
    )


def sentence(middle):
    return f"<p>The engineers say that {middle} is what the new wall was built for.</p>"


CASES = {
    "KaTeX": (
        sentence(
            f"<span class=katex><span class=katex-mathml style='{CLIPPED}'>{MATHML}</span><span class=katex-html>v=AQ</span></span>"
        ),
        "that $v = \\frac{Q}{A}$ is",
    ),
    "MathJax 2": (
        sentence(
            "<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type='math/tex'>x^2<y</script>"
        ),
        "that $x^2< y$ is",
    ),
    "MathJax 3": (
        sentence(
            f"<mjx-container><mjx-math>x2</mjx-math><mjx-assistive-mml style='{CLIPPED}'>"
            "<math><msqrt><msub><mi>α</mi><mn>12</mn></msub></msqrt></math></mjx-assistive-mml></mjx-container>"
        ),
        "that $\\sqrt{\\alpha_{12}}$ is",
    ),
    "MathML": (
        sentence("<math display=block><mfrac><mi>a</mi><mn>2</mn></mfrac><mo>≤</mo><mi>x</mi></math>"),
        "$$\\frac{a}{2}\\leq x$$",
    ),
    "MediaWiki": (
        sentence(
            f"<span class=mwe-math-element><span style='display:none' class=mwe-math-mathml-inline>{MATHML}</span><img alt=v></span>"
        ),
        "that $v = \\frac{Q}{A}$ is",
    ),
    "unset TeX": (sentence("<span class='math inline'>\\(a_1 * b_1\\)</span>"), "that $a_1 * b_1$ is"),
    "scripts": (
        sentence("10<sup>-6</sup> of CO<sub>2</sub> on the 1<sup>st</sup>, x<sub>max</sub>"),
        "10⁻⁶ of CO₂ on the 1st, x\\_(max)",
    ),
    "struck": (
        sentence("<s>£40</s>£25 or <span style='text-decoration:line-through'>£9</span>"),
        "~~£40~~ £25 or ~~£9~~ is",
    ),
    "footnote": (
        sentence("1952<sup><a href=#n1>[1]</a></sup>")
        + "<ol><li id=n1>From the log of the harbour. <a class=footnote-backref href=#>↩</a></ol>",
        "1952[^1] is",
        "\n\n[^1]: From the log of the harbour.",
    ),
    "gutter cell": (
        "<div class=highlight-python><table><tr><td class=linenos><pre>1\n2\n3\n4</pre><td><pre>"
        + "\n".join(LINES)
        + "</pre></table></div>",
        CODE,
    ),
    "numbered rows": (
        "<table class='highlight python'>"
        + lines("<tr><td>{number}<td style='white-space:pre;font-family:monospace'>{line}</td></tr>")
        + "</table>",
        CODE,
    ),
    "numbered spans": (
        "<pre lang=python><button>Copy</button>" + lines("<span class=lineno>{number} </span>{line}") + "</pre>",
        CODE,
    ),
    "indented listing": ("<blockquote><pre class=language-python>" + lines("{line}") + "</pre></blockquote>", CODE),
    "boxes of lines": ("<div class='code python'>" + lines("<div class=line>{spaced}</div>") + "</div>", CODE),
    "breaks": ("<p><code class=language-python>" + lines("{spaced}<br>") + "</code></p>", CODE),
    "details": (
        "<details><summary>Is it open?</summary>" + sentence("the gate") + "</details>",
        "Is it open?\n\nThe engineers",
    ),
    "accordion": (
        f"<h3><button>Is it open?</button></h3><div class=collapse hidden>{sentence('the gate')}</div>",
        "### Is it open?\n\nThe eng",
    ),
    "closed tab": (f"<div class=tab-pane style='display:none'>{sentence('the tab')}</div>", "that the tab is"),
    "ticks": (
        "<table><tr><th>Berth<th>Free<tr><td>North<td><input type=checkbox checked><tr><td>South<td><i class='fa fa-times'></i></table>",
        "| North | ☑ |\n| South | ✗ |",
    ),
    "icon fonts": (sentence("<i class=material-icons>anchor</i>\ue900this"), "that this is"),
}
