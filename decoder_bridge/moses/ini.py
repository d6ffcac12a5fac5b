"""The syntax of moses.ini."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.errors import InputError
from matrex_core.progress import notice

COMMAND_LINE = 0  # In place of a line number.
# The features that take no settings: our name for each, and its kind in an ini.
PLAIN_FEATURES = {
    f"{kind}0": kind for kind in ("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion")
}
ABBREVIATIONS = {
    "f": "config",
    "i": "input-file",
    "dl": "distortion-limit",
    "s": "stack",
    "b": "beam-threshold",
    "v": "verbose",
    "th": "threads",
    "ttl": "ttable-limit",
    "cbp": "cube-pruning-pop-limit",
    "xi": "xml-input",
    "mp": "monotone-at-punctuation",
}


class Line(NamedTuple):
    number: int
    text: str


class FeatureLine(NamedTuple):
    number: int
    kind: str
    name: str
    settings: dict[str, str]


@dataclass(frozen=True)
class Ini:
    path: FilePath
    sections: dict[str, list[Line]]
    flags: frozenset[str]  # The sections that came from the command line.

    @classmethod
    def read(cls, path: FilePath, flags: Mapping[str, Sequence[str]] | None = None) -> Self:
        """As in Moses, a flag of the command line replaces the section of the same name."""
        sections: dict[str, list[Line]] = {}
        current = None
        for number, line in enumerate(read_lines(path), 1):
            text = line.partition("#")[0].strip()
            if text.startswith("[") and text.endswith("]"):
                name = text[1:-1].strip()
                current = sections.setdefault(ABBREVIATIONS.get(name, name), [])
            elif text and current is None:
                raise line_error(path, number, "this is no moses.ini: expected a section such as [feature]")
            elif text and current is not None:
                current.append(Line(number, text))
        given = {name: [Line(COMMAND_LINE, word) for word in words] for name, words in (flags or {}).items()}
        return cls(path, sections | given, frozenset(given))

    def error(self, number: int, cause: str) -> InputError:
        return InputError(cause) if number == COMMAND_LINE else line_error(self.path, number, cause)

    def words(self, section: str) -> list[str]:
        return [word for line in self.sections.get(section, []) for word in line.text.split()]

    def text(self, section: str, default: str) -> str:
        if section in self.sections and len(self.sections[section]) != 1:
            raise InputError(f"{section} takes one value")
        return self.sections[section][0].text if section in self.sections else default

    def is_on(self, section: str) -> bool:
        return section in self.sections and self.words(section) not in (["0"], ["false"], ["no"])

    def integer(self, section: str, default: int) -> int:
        if section not in self.sections:
            return default
        (first, *_) = self.sections[section] or [Line(COMMAND_LINE, "")]
        return self.as_integer(first.number, section, first.text)

    def as_integer(self, number: int, name: str, text: str) -> int:
        try:
            return int(text)
        except ValueError as error:
            raise self.error(number, f"{name} takes a whole number, not {text!r}") from error

    def features(self) -> list[FeatureLine]:
        features, unnamed = [], Counter[str]()
        for line in self.sections.get("feature", []):
            kind, settings = self._settings(line)
            if "name" not in settings:
                settings["name"] = f"{kind}{unnamed[kind]}"
                unnamed[kind] += 1
            features.append(FeatureLine(line.number, kind, settings.pop("name"), settings))
        settings_of = {feature.name: feature.settings for feature in features}
        for line in self.sections.get("feature-overwrite", []):
            name, settings = self._settings(line)
            if name not in settings_of:
                raise self.error(line.number, f"there is no feature {name} to overwrite")
            settings_of[name].update(settings)
        return features

    def _settings(self, line: Line) -> tuple[str, dict[str, str]]:
        first, *words = line.text.split() or [""]
        if stray := [word for word in words if "=" not in word]:
            raise self.error(
                line.number, f"expected key=value, found {stray[0]!r}; a path cannot hold spaces"
            )
        return first, dict(word.split("=", 1) for word in words)

    def weights(self) -> dict[str, tuple[int, list[float]]]:
        """Each feature's line number and weights."""
        weights: dict[str, tuple[int, list[float]]] = {}
        for section in ("weight", "weight-overwrite"):
            values: list[float] | None = None
            for number, text in self.sections.get(section, []):
                for word in text.replace("=", "= ").split():
                    if word.endswith("="):
                        weights[word[:-1]] = number, (values := [])
                        continue
                    try:
                        values.append(float(word))  # type: ignore[union-attr]
                    except (AttributeError, ValueError) as error:
                        raise self.error(number, f"expected Name= and its weights, found {word!r}") from error
        return weights

    def file_of(self, feature: FeatureLine) -> Path:
        """Relative paths start from the ini's folder. Like Moses, it tries the name with .gz too."""
        if "path" not in feature.settings:
            raise self.error(feature.number, f"{feature.name} has no path=")
        path, folder = Path(feature.settings["path"]), Path(self.path).parent
        for place in (folder / path, path, folder / path.name):
            if found := next((file for file in (place, Path(f"{place}.gz")) if _is_file(file)), None):
                if place != folder / path:
                    notice(f"There is no {folder / path}; reading {found.absolute()} in its place.")
                return found
        raise self.error(feature.number, f"there is no file {folder / path}")


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # Such as a name that is too long.
        return False


def weight_lines(weights: Mapping[str, Iterable[float]]) -> list[str]:
    return [f"{name}= {' '.join(f'{value:.8g}' for value in values)}" for name, values in weights.items()]


def ini_spelling(path: Path) -> str | None:
    """An absolute path as Moses can read it; None if it cannot."""
    text = str(path.resolve())
    return None if len(text.split()) > 1 or "#" in text or "=" in text else text
