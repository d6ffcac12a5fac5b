"""The marks at the edges of a token that say how it joins its neighbours."""

JOIN = "￭"  # No space on this side.
APART = "␣"  # A space on this side.
_GUARD = "⸬"  # Stands between the edge and text that would be taken for a mark.
RESERVED = (JOIN, APART, _GUARD)


def add_marks(left: str, text: str, right: str) -> str:
    if text.startswith(RESERVED) or text.endswith(RESERVED):
        text = f"{_GUARD}{text}{_GUARD}"
    return f"{left}{text}{right}"


def split_marks(token: str) -> tuple[str, str, str]:
    """The inverse of `add_marks`. The text is never empty."""
    left = right = ""
    if len(token) > 1 and token[0] in (JOIN, APART):
        left, token = token[0], token[1:]
    if len(token) > 1 and token[-1] in (JOIN, APART):
        token, right = token[:-1], token[-1]
    if len(token) > 2 and token[0] == token[-1] == _GUARD:
        token = token[1:-1]
    return left, token, right


def without_marks(token: str) -> str:
    return split_marks(token)[1]
