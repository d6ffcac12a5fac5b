import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit


def anchors(page):
    """As GitHub makes them."""
    headings = [text.content for tag, text in pairwise(page.tokens) if tag.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_relative_links_lead_to_files_and_headings(page, pages):
    def exists(link):
        target = (page.path.parent / unquote(link.path)).resolve() if link.path else page.path
        return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(pages[target]))

    links = [urlsplit(token.attrs[key]) for token in page.inline for key in {"href", "src"} & {*token.attrs}]
    assert [link.geturl() for link in links if not link.scheme and not exists(link)] == []
