"""Finding a language among the regional codes of a file."""

import re
from collections.abc import Collection

from matrex_core.corpus.files import FilePath, display_name
from matrex_core.errors import InputError
from matrex_core.text.languages import base_language

_LANGUAGE_AT_END = re.compile(r"(?<![^\W_])([a-z]{2,3}(?:[-_][a-z]{2,4})?)[)\]]?$", re.IGNORECASE)


def standard_code(code: str) -> str:
    """de-DE for DE_de: files differ in case and separator, even within themselves."""
    language, *rest = re.split("[-_]", code.strip())
    return "-".join([language.lower(), *(tag.title() if len(tag) == 4 else tag.upper() for tag in rest)])


def matching_codes(wanted: str, codes: Collection[str]) -> list[str]:
    """The code itself, or else those that only add to it or leave some of it out: de-AT is not de-DE."""
    asked = _subtags(wanted)
    same = [code for code in codes if _subtags(code) == asked]
    return same or [code for code in codes if code and (asked <= (own := _subtags(code)) or own <= asked)]


def choose_code(wanted: str | None, codes: Collection[str], path: FilePath, option: str) -> str:
    """The one of `codes` that is meant. Without a wish, there must be only one."""
    found = matching_codes(wanted, codes) if wanted else [*codes]
    if len(found) == 1:
        return found[0]
    name, side = display_name(path), "source " * ("source" in option) + "target " * ("target" in option)
    if not codes:
        raise InputError(f"{name} has no {side}text" + (f" in {wanted}" if wanted else ""))
    cause = f"has several languages that could be the {side}text's" if found else f"has no text in {wanted}"
    raise InputError(f"{name} {cause}; pass {option} {' or '.join(sorted(found or codes))}")


def language_in(name: str, language: str | None) -> tuple[int, int] | None:
    """Where a column's name, such as title_en or Title (en-GB), ends in that language."""
    for start in range(len(name) if language else 0):
        if (end := _LANGUAGE_AT_END.match(name, start)) and matching_codes(language or "", [end[1]]):
            return end.span(1)
    return None


def _subtags(code: str) -> set[str | None]:
    return {base_language(code), *standard_code(code).split("-")[1:]}
