"""The manual's pages, parsed. A test that takes `page` runs on each."""

import re
import shlex
from itertools import groupby
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Page:
    def __init__(self, path):
        self.path = path
        self.tokens = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
        self.blocks = [(token.info, token.content) for token in self.tokens if token.type == "fence"]
        self.inline = [child for token in self.tokens for child in token.children or ()]
        self.spans = [token.content for token in self.inline if token.type == "code_inline"]

    @staticmethod
    def commands(language, block):
        """Each shell command on one line, with the output that is shown for it."""
        block = re.sub(r"\\\n|(?<=\|)\n", " ", block)
        if language == "console":
            return [tuple(part.split("\n", 1)) for part in re.split(r"(?m)^\$ ", block)[1:]]
        return [(line, "") for line in block.splitlines() if not language and _PROGRAM.search(line)]

    @staticmethod
    def pipeline(command):
        """The words of each program."""
        words = shlex.split(command, comments=True)
        return [list(own) for is_bar, own in groupby(words, "|".__eq__) if not is_bar]


_PROGRAM = re.compile(r"\b(matrex|python|pytest|make|pip) ")


@pytest.fixture(scope="session")
def pages():
    return {path: Page(path) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


@pytest.fixture(params=[ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.stem)
def page(request, pages):
    return pages[request.param]
