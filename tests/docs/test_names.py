"""Every command, option, function and keyword that the manual names exists, in prose as in examples."""

import ast
import inspect
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
import typer

import matrex as mx
from matrex.cli.main import app

ROOT = Path(__file__).parents[2]
OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
OF_OTHER_PROGRAMS = {"--discount_fallback"}
PUT_TOGETHER = {"MATREX_MOSES2"}  # The code builds these names from parts.
MATREX = typer.main.get_command(app)


def options_of(command):
    own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


def options_in(path):
    """A script may share its parser with the modules beside it that it imports."""
    source = path.read_text("utf-8")
    beside = (path.with_name(f"{name}.py") for name in re.findall(r"(?m)^from (\w+) import", source))
    return set(OPTION.findall(source)).union(*(options_in(other) for other in beside if other.exists()))


def command_faults(words, whole=False):
    """`whole` is for an example, which unlike a mention must have all that the command requires."""
    if words[0] == "python" and words[1:] and words[1].endswith(".py"):
        if not (ROOT / words[1]).exists():
            return [words[1]]
        return set(OPTION.findall(" ".join(words[2:]))) - options_in(ROOT / words[1])
    if "matrex" not in words:
        return []
    command, words = MATREX, words[words.index("matrex") + 1 :]
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        if words[0] not in command.commands:
            return [words[0]]
        command, words = command.commands[words[0]], words[1:]
    if whole and not any(word.isupper() or word[0] in "[." for word in words):
        try:
            command.make_context("matrex", words[: words.index(">")] if ">" in words else [*words])
        except typer.TyperException as error:
            return [error.format_message()]
    return set(OPTION.findall(" ".join(word for word in words if " " not in word))) - options_of(command)


@cache
def api():
    found = {}
    for name in mx.__all__:
        with suppress(ImportError, mx.MatrexError):  # It needs an extra.
            found[name] = getattr(mx, name)
    return found


def call_faults(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("mx", "matrex"):
            if node.attr not in mx.__all__ and not list(ROOT.glob(f"matrex/{node.attr}*")):
                yield node.attr
        if isinstance(node, ast.Call):
            name, *members = re.sub(r"^(mx|matrex)\.", "", ast.unparse(node.func)).split(".")
            if name in api() and len(members) < 2 and all(map(str.isidentifier, members)):
                try:
                    function = getattr(api()[name], *members) if members else api()[name]
                    keywords = {keyword.arg: None for keyword in node.keywords}
                    inspect.signature(function).bind_partial(*node.args, **keywords)
                except (AttributeError, TypeError) as error:
                    yield f"{ast.unparse(node)}: {error}"


@cache
def words_of_the_code():
    files = [path for top in ROOT.glob("*/__init__.py") for path in top.parent.rglob("*.py")]
    files += [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("tests/*/*.py"), *ROOT.glob("tests/*.py")]
    return {word for path in files for word in re.findall(r"\w+", path.read_text("utf-8"))}


def test_examples_fit_the_commands_and_signatures(page):
    faults = []
    for language, block in page.blocks:
        faults += call_faults(block) if language == "python" else []
        for command, _ in page.commands(language, block):
            for words in page.pipeline(command):
                faults += [f"{command}: {fault}" for fault in command_faults(words, whole=True)]
    assert faults == []


def test_prose_names_what_exists(page):
    known = options_of(MATREX).union(OF_OTHER_PROGRAMS, *map(options_in, ROOT.glob("benchmarks/*.py")))
    faults = []
    for span in page.spans:
        words = span.split()
        if words[0] in ("matrex", "python"):
            faults += command_faults(words)
        elif words[0] in MATREX.commands:
            faults += command_faults(["matrex", *words])
        elif span.startswith("--"):
            faults += set(OPTION.findall(span)) - known
        else:
            with suppress(SyntaxError):
                faults += call_faults(re.sub(r"=(?=[,)])", "=_", span))
            # Methods, fields and variables of the environment have no owner here to look them up in.
            names = re.findall(r"(\w+)\(|^([a-z]+(?:_[a-z]{3,})+|MATREX_\w+|(?:[A-Z][a-z]+){2,})$", span)
            faults += {"".join(name) for name in names} - words_of_the_code() - PUT_TOGETHER
    assert faults == []


@pytest.mark.parametrize(
    "command",
    [
        "matrex trian a b",
        "matrex train a b -o c --cluster-address d",
        "matrex train a b",
        "matrex nmt look MODEL --beam N",
        "python benchmarks/sweep.py DATA --fast",
    ],
)
def test_a_wrong_command_is_noticed(command):
    assert command_faults(command.split(), whole=True)


@pytest.mark.parametrize("code", ["mx.trian(a)", "mx.use_cluster(address=a)", "mx.TextAligner.fit(a)"])
def test_a_wrong_call_is_noticed(code):
    assert list(call_faults(code))
