"""Pages that a server sends with HTTP 200 in place of the one that was asked for."""

import re
from urllib.parse import urlsplit

from imgfilter.capture import Capture
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.text import ParsedArticle

# An article about error pages or CAPTCHAs uses the same words, but says far more. The limits are in bytes, as a
# Chinese character says about as much as three letters.
_MOST_NOTICE_BYTES, _MOST_FORM_BYTES, _MOST_BLANK_BYTES = 900, 1500, 200

_TITLE_PARTS = re.compile(r"\s+[-–—·•»/]+\s+|\s*(?:[|｜_]|::|--|——)\s*|(?<=[\u4e00-\u9fff])[-－—]")
_CHALLENGE_TITLE = re.compile(
    r"\W*(?:just a moment|one moment,? please|one more step|attention required|access (?:to this page has been )?denied"
    r"|pardon our interruption|(?:security|browser|robot|bot|human|captcha) (?:check(?:point)?|verification|challenge)"
    r"|are you (?:a )?(?:robot|human)|ddos-guard|captcha|request (?:rejected|blocked)|client challenge"
    r"|making sure you.re not a bot|.{0,6}(?:安全|人机|人機|访问|滑动|身份)[验驗][证證]"
    r"|验证码|访问(?:受限|异常|被拒绝)|环境异常)\W*",
    re.IGNORECASE,
)
_CHALLENGE_TEXT = re.compile(
    r"(?:verif(?:y|ying)|confirm(?:ing)?|check(?:ing)?|prove|make sure)(?: that| if)? you(?:.re| are) (?:not )?(?:a )?"
    r"(?:real )?(?:human|person|robot|bot)|checking (?:your browser|if the site connection)"
    r"|enable javascript and cookies to"
    r"|unusual (?:traffic|activity) from your|(?:complete|solve) the (?:security check|captcha)|press (?:&|and) hold to"
    r"|(?:enter|type) the characters you see|you have been blocked|incapsula incident|please enable js and disable"
    r"|请(?:先)?(?:完成|进行|通过|输入).{0,8}验证(?:码)?.{0,4}(?:继续|访问)|[拖滑]动.{0,6}滑块|正在(?:验证|检查)您|检测到.{0,12}异常(?:访问|流量|请求)",
    re.IGNORECASE,
)
_CHALLENGE_MARKUP = re.compile(
    r"captcha-delivery\.com|_Incapsula_Resource|px-captcha|_cf_chl_opt|awswaf\.com|challenge-form"
)
CHALLENGE_HEADERS = "cf-mitigated", "x-amzn-waf-action"

_MISSING_THING = r"(?:page|file|article|post|product|item|content|url|resource|document)"
_NOT_FOUND = (
    rf"(?:(?:the|this|that|your) )?(?:requested )?(?:{_MISSING_THING} )?(?:(?:was |is |could |can)?not (?:be )?found"
    r"|(?:can|could)n?.t be found)|nothing (?:was )?found"
    rf"|(?:(?:the|this|that) )?{_MISSING_THING} "
    r"(?:does(?:n.t| not) exist|(?:is )?(?:no longer|not|un) ?available|no longer exists)"
    rf"|we (?:can|could)(?:n?.t| ?not) (?:seem to )?find (?:that|this|the) {_MISSING_THING}(?: you.{{0,30}})?"
    r"|(?:[您你][所要]{0,2}(?:访问|查找|请求|浏览|找)的|该|此)?(?:页面|頁面|网页|網頁|文章|内容|商品)(?:不存在|未找到|没有?找到|找不到|已?[被]?删除|丢失|走丢|不见)了?(?:或.{0,10})?"
    r"|(?:找不到|未找到|没有找到|无法找到)(?:该|此|[您你].{0,4}的)?(?:页面|頁面|网页|網頁)"
)
_SORRY = r"(?:(?:oops|whoops|uh.oh|sorry|(?:http )?error|404|很?抱歉|对不起|哎呀|出错了|错误)\W*)"
_NOT_FOUND_TITLE = re.compile(
    rf"\W*(?:{_SORRY}*(?:{_NOT_FOUND})\W*{_SORRY}*|(?:(?:http |error )*404\W*(?:error|page|错误|页面)?\W*))",
    re.IGNORECASE,
)
_NOT_FOUND_TEXT = re.compile(
    rf"{_MISSING_THING} (?:that )?you(?:.re| are| were|.ve| have)? (?:looking for|requested|trying to \w+) "
    r"(?:(?:can|could|was|does)(?:n?.t| ?not)|no longer|is(?:n.t| not| no longer)"
    r"|m(?:ight|ay) have been (?:re)?moved|has been (?:re)?moved)"
    r"|requested url .{0,200}was not found|[您你].{0,4}的(?:页面|頁面|网页|網頁).{0,4}(?:不存在|删除|找不到)",
    re.IGNORECASE,
)

_SIGN_IN_URL = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?[io]n|service(?:login)|passport|sso|auth(?:wall|orize|enticate)?)(?![a-z])",
    re.IGNORECASE,
)
_LONGEST_NAME = 32  # characters; a longer title, or step of a path, is that of an article about signing in
_SIGN_IN_TITLE = re.compile(r"\b(?:log|sign)[- ]?[io]n\b|登[录錄陆入]", re.IGNORECASE)


def check_is_content(capture: Capture, article: ParsedArticle) -> None:
    """Raise InputError for a bot challenge, a "not found" page, or a sign-in page that a redirect led to."""
    if any(name in capture.headers for name in CHALLENGE_HEADERS):
        raise InputError(capture.name, Cause.CHALLENGE, "the site says that this page is one")
    # A site may fill its "not found" page with links to other pages, which are then taken for the body.
    size = len(article.text.encode())
    if size > _MOST_FORM_BYTES and article.page_type != "hub":
        return
    tree = article.tree
    titles = [
        *_TITLE_PARTS.split(tree.title.strip()[:300]),
        *(tree.text_in(heading)[:300] for heading in tree.find("h1")[:3]),
    ]
    is_notice = size <= _MOST_NOTICE_BYTES
    if is_notice and _is_challenge(titles, article.page_text, capture.html or ""):
        raise InputError(capture.name, Cause.CHALLENGE, "the site asks whether its reader is a person")
    if size <= _MOST_FORM_BYTES and _is_sign_in(capture, article, titles):
        raise InputError(capture.name, Cause.SIGN_IN, "it redirects to a sign-in page; see --storage-state")
    is_titled = (is_notice or article.page_type == "hub") and any(map(_NOT_FOUND_TITLE.fullmatch, titles))
    if is_titled or (size <= _MOST_NOTICE_BYTES // 2 and _NOT_FOUND_TEXT.search(article.text)):
        raise InputError(capture.name, Cause.SOFT_404, "the page says so, though its status does not")


def _is_challenge(titles: list[str], text: str, html: str) -> bool:
    """A challenge stands alone. A form on a real page may have one too, but then there is the site around it."""
    size = len(text.encode())
    if size > _MOST_FORM_BYTES:
        return False
    is_asked = size <= _MOST_NOTICE_BYTES and _CHALLENGE_TEXT.search(text)
    return bool(
        is_asked
        or any(map(_CHALLENGE_TITLE.fullmatch, titles))
        or (size <= _MOST_BLANK_BYTES and _CHALLENGE_MARKUP.search(html))
    )


def _is_sign_in(capture: Capture, article: ParsedArticle, titles: list[str]) -> bool:
    """Two of three signs must agree, since many a front page has a password field."""
    asked, reached = (urlsplit(url or "") for url in (capture.requested or capture.url, capture.url))
    places = [f"{url.hostname}{url.path.rstrip('/')}".removeprefix("www.") for url in (asked, reached)]
    if places[0] == places[1] or _names_sign_in(places[0]):
        return False
    has_password = any(article.tree.get(field, "type").lower() == "password" for field in article.tree.find("input"))
    is_titled = any(_SIGN_IN_TITLE.search(title) for title in titles if len(title) <= _LONGEST_NAME)
    return has_password + _names_sign_in(places[1]) + is_titled >= 2


def _names_sign_in(place: str) -> bool:
    return any(_SIGN_IN_URL.search(step) for step in place.split("/") if len(step) <= _LONGEST_NAME)
