"""Fonts for pictures that hold text in any script."""

from contextlib import suppress

from matplotlib.font_manager import fontManager, get_font

_DEFAULT = "DejaVu Sans"  # It comes with Matplotlib, which does not look further by itself.


def fonts_for(text: str) -> list[str]:
    """The names of installed fonts that together have the text's characters, as far as any do."""
    chosen, missing = [], set(map(ord, text))
    for font in sorted(
        fontManager.ttflist, key=lambda font: (font.name != _DEFAULT, "Sans" not in font.name)
    ):
        if missing and font.name not in chosen and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                if covered := missing & get_font(font.fname).get_charmap().keys():
                    chosen.append(font.name)
                    missing -= covered
    return chosen or [_DEFAULT]
