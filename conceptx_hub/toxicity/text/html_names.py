"""HTML's elements and attributes, by how they are read."""

import re

BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol optgroup option p pre
    search section select summary table tbody td textarea tfoot th thead title tr ul""".split()  # noqa: SIM905
)
ELEMENTS = BLOCKS | frozenset(
    """a abbr acronym area audio b base bdi bdo big button canvas circle cite code col colgroup data del dfn em embed
    font g i iframe img input ins kbd label link map mark meta meter nobr noscript o:p object output path picture
    progress q rect rp rt ruby s samp script small source span strike strong style sub sup svg template time track tt u
    use var video wbr""".split()  # noqa: SIM905
)
BORROWED = {"blockquote": "quotes", "code": "code", "pre": "code"}

# Attributes. Of any other, even the name may be somebody's word.
WORDED = frozenset({"alt", "aria-label", "content", "href", "label", "placeholder", "title", "value"})
_SWITCHES = (
    r"(?:data|aria)-[\w-]*|allowfullscreen|async|autoplay|checked|contenteditable|controls|defer|disabled|download"
    r"|hidden|itemscope|loop|muted|nowrap|open|playsinline|readonly|required|reversed|selected"
)
NEEDS_NO_VALUE = re.compile(rf"{_SWITCHES}|alt|class|href|style|title")
TECHNICAL = re.compile(
    rf"{_SWITCHES}|v?align|allow|bgcolor|border|cell(?:padding|spacing)|charset|cite|class|color|(?:col|row)span|d"
    r"|datetime|decoding|dir|face|fill|frameborder|height|id|item(?:prop|type)|lang|loading|name|referrerpolicy|rel"
    r"|role|sizes?|spellcheck|src(?:set)?|start|style|tabindex|target|type|viewbox|width|xlink:href|xmlns"
)
