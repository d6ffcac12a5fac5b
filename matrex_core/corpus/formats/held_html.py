"""The text of an XML segment, which may itself be HTML, on its way to a translator of HTML and back."""

import html
import re

from matrex_core.text.inline import ENTITY, TAG

_MARKUP = re.compile(f"{TAG}|{ENTITY}|<!--.*?-->", re.DOTALL)


def is_html(text: str) -> bool:
    return _MARKUP.search(text) is not None


def as_html(text: str) -> str:
    return text if is_html(text) else html.escape(text, quote=False)


def spelt_like(source: str, translation: str) -> str:
    """HTML as plain text if `source` is. Otherwise only the signs that are bare in `source` become so."""
    if not is_html(source):
        return html.unescape(translation)
    words = _MARKUP.sub("", source)
    for sign in "<>&":
        if sign in words and html.escape(sign) not in source:
            translation = translation.replace(html.escape(sign), sign)
    return translation
