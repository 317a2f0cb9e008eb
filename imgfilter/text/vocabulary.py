"""The tags, attributes and class words that the cleaner knows."""

from imgfilter.model import NODE_ATTRIBUTE

BOLD_WEIGHT = 600
"""The least CSS font weight that looks bold."""

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

BOX_TAGS = """address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main marquee menu nav noscript ol p
    plaintext pre search section summary table tbody td tfoot th thead tr ul xmp"""
OPAQUE_TAGS = "audio canvas embed iframe object select svg textarea video"
UNSEEN_TAGS = "annotation annotation-xml datalist link meta noembed noframes rp rt script style template title"
LABEL_TAGS = "a abbr label small span strong time"
VOID_TAGS = "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"
RAW_TAGS = "iframe noembed noframes plaintext script style xmp"
SKIPPED_TAGS = "datalist select svg template"
_OTHER_TAGS = """amp-img b big cite code del em font head i ins kbd mark math mjx-assistive-mml mjx-container picture q
    s samp strike sub sup tt u var frameset colgroup ruby bdi bdo dfn data nobr map output acronym"""

NAMING_ATTRIBUTES = "class id role itemprop data-testid aria-hidden aria-label rel slot"
TEX_ATTRIBUTES = "data-latex data-tex data-math data-formula"
BACKGROUND_ATTRIBUTES = f"""{NODE_ATTRIBUTE}-background data-bg data-background data-background-image data-bg-image
    data-setbg"""
_OTHER_ATTRIBUTES = f"hidden style name {NODE_ATTRIBUTE} itemtype {NODE_ATTRIBUTE}-box {NODE_ATTRIBUTE}-text"

_KNOWN = (BOX_TAGS, OPAQUE_TAGS, UNSEEN_TAGS, LABEL_TAGS, VOID_TAGS, _OTHER_TAGS)
_KNOWN_ATTRIBUTES = (NAMING_ATTRIBUTES, TEX_ATTRIBUTES, BACKGROUND_ATTRIBUTES, _OTHER_ATTRIBUTES)
NAMES = ["", *dict.fromkeys(" ".join(_KNOWN + _KNOWN_ATTRIBUTES).split())]
"""Tags and attributes share these numbers. Any other has the number 0."""
NUMBERS = {name: number for number, name in enumerate(NAMES)}


class Name:
    """What the words in an element's tag, class, id, role and label call it. Each is one bit.

    They are read in inner loops, where the member of an enum would take ten times as long.
    """

    STATE = 1
    """Leads a class that describes the element's surroundings, such as "has-sidebar", which then says nothing."""
    FRAME = 1 << 1
    """The site around the page: its header, menus, sidebars and footer."""
    ADVERTISEMENT = 1 << 2
    ASIDE = 1 << 3
    """Within the page, but beside its point: teasers, sharing, the author's box."""
    DIALOG = 1 << 4
    PANEL = 1 << 5
    """A tab or a part of an accordion, which a reader opens with one click."""
    SLIDE = 1 << 6
    CAPTION = 1 << 7
    TITLE = 1 << 8
    PRICE = 1 << 9
    SPOKEN = 1 << 10
    """For screen readers only."""
    COMMENT = 1 << 11
    REVIEW = 1 << 12
    DESCRIPTION = 1 << 13
    CARD = 1 << 14
    FILTER = 1 << 15
    CHECKOUT = 1 << 16
    PRODUCT = 1 << 17
    CONCEALED = 1 << 18
    """A style sheet may hide it, at least on some screens."""
    HEADER = 1 << 19
    MENU = 1 << 20
    FOOTER = 1 << 21
    CLONE = 1 << 22
    LOGO = 1 << 23
    ICON = 1 << 24
    ORNAMENT = 1 << 25
    ICON_FONT = 1 << 26
    CREDIT = 1 << 27
    CODE = 1 << 28
    LINE = 1 << 29
    LINE_NUMBER = 1 << 30
    MATH = 1 << 31
    FOOTNOTE = 1 << 32
    BACKLINK = 1 << 33
    STRUCK = 1 << 34
    TICK = 1 << 35
    CROSS = 1 << 36
    AUTHOR = 1 << 37
    PLACEHOLDER = 1 << 38
    BREADCRUMB = 1 << 39
    SIDEBAR = 1 << 40
    SIDE_NOTE = 1 << 41
    """In a card, a text other than its title."""
    PERMALINK = 1 << 42
    STATED = 1 << 43
    """A fact that the cleaner took from the page's JSON-LD."""


SCORED_NAMES = [name for name in vars(Name) if name.isupper() and Name.FRAME <= vars(Name)[name] <= Name.CONCEALED]
"""The scorer counts the words under each of these, whose bits stand in a row."""

# A word with a hyphen is two words in a row, however the page joins them: "tab-pane", "tab_pane" or "tabPane".
WORDS = {
    Name.STATE: "has with no is tag category",
    Name.FRAME: """nav navbar navigation menu sidebar side-bar aside footer foot masthead topbar top-bar breadcrumb
        breadcrumbs crumb crumbs contentinfo complementary copyright cookie cookies pagination site-header""",
    Name.ADVERTISEMENT: """ad ads adv advert adverts advertisement advertisements advertising advertorial adsbygoogle
        adslot adunit adbox sponsor sponsored sponsors dfp taboola outbrain guanggao 广告 廣告""",
    Name.ASIDE: """related recommend recommended recommendation recommendations share sharing social newsletter avatar
        author promo""",
    Name.HEADER: "header head top banner masthead topbar",
    Name.MENU: "nav navbar navigation menu submenu megamenu dropdown subnav topnav mainnav",
    Name.FOOTER: "footer foot contentinfo copyright",
    Name.DIALOG: "dialog modal popup lightbox cookie cookies consent drawer overlay tooltip",
    Name.PANEL: """accordion collapse collapsed collapsible faq faqs tabpanel tabpane tabcontent tab-pane tab-panel
        tab-content tabs-panel tabs-content expander-content toggle-content spoiler read-more more-text""",
    Name.SLIDE: "slide slides slider slideshow carousel swiper slick owl gallery splide glide flickity lunbo",
    Name.CLONE: "clone cloned duplicate",
    Name.LOGO: "logo logos sitelogo logotype brand wordmark",
    Name.ICON: "icon icons favicon ico emoji emoticon smilie smilies smiley avatar avatars gravatar badge",
    Name.ORNAMENT: "spacer divider separator ornament decoration decorative",
    Name.ICON_FONT: "material-icons material-symbols",
    Name.CAPTION: """caption captions figcaption cutline thumbcaption imagecaption img-desc pic-desc image-desc
        image-description photo-desc img-text pic-text image-text photo-text img-title pic-title image-title
        photo-title img-note pic-note""",
    Name.CREDIT: "credit credits attribution",
    Name.TITLE: "title tit headline heading name hed",
    Name.CODE: """code codeblock codehilite highlight highlighter syntaxhighlighter hljs prism shiki chroma crayon
        enlighter codecolorer prettyprint cm-content ace-content view-lines""",
    Name.LINE: "line",
    Name.LINE_NUMBER: """gutter gutters lineno linenos linenum linenumber linenumbers line-number line-numbers line-num
        line-no ln lnt blob-num crayon-nums pre-numbering""",
    Name.MATH: "math katex mathjax latex tex arithmatex equation",
    Name.FOOTNOTE: "footnote noteref fnref",
    Name.BACKLINK: "backlink backref footnote-back reversefootnote footnote-return",
    Name.STRUCK: "strike strikethrough line-through old-price price-old was-price price-was compare-at",
    Name.TICK: "check checkmark tick yes",
    Name.CROSS: "cross xmark fa-times fa-close icon-close icon-x icon-no",
    Name.PRICE: "price prices",
    Name.AUTHOR: "author authors byline",
    Name.SPOKEN: "sr-only visually-hidden visuallyhidden screen-reader offscreen",
    Name.COMMENT: "comment comments commenter reply replies testimonial testimonials user profile member",
    Name.REVIEW: "review reviews rating ratings testimonial testimonials qa ugc yotpo jdgm okendo bazaarvoice stamped",
    Name.DESCRIPTION: """description desc specs spec specification specifications details features overview ingredients
        rte highlights""",
    Name.CARD: "card cards tile tiles teaser result results listing",
    Name.FILTER: "filter filters facet facets refinement refinements sort sorting",
    Name.CHECKOUT: "cart basket checkout shipping delivery returns payment financing variant variants swatch swatches",
    Name.PRODUCT: "product pdp",
    Name.STATED: "imgfilter-stated",
    Name.BREADCRUMB: "breadcrumb breadcrumbs crumb crumbs",
    Name.SIDEBAR: "sidebar side-bar aside complementary",
    Name.CONCEALED: "hidden hide d-none invisible mobile",
    Name.SIDE_NOTE: """btn button badge tags categories label date time meta kicker eyebrow rating count subtitle
        sub-title desc description intro summary""",
    Name.PERMALINK: "anchor headerlink permalink hash-link heading-link",
    Name.PLACEHOLDER: "placeholder blur blurred lqip",
}
