"""HTML that arrives a batch of lines at a time."""

import re
from collections.abc import Iterable, Iterator

from matrex_core.corpus.formats.html_pieces import whole_lines

_OPENING = re.compile(r"<([a-z][^\s/<>]*)", re.IGNORECASE)


def whole_line_batches(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """`whole_lines` of them all. A line waits only while a later one could still be joined to it."""
    waiting = list[str]()
    for batch in batches:
        lines = waiting + batch
        end_tags = "".join(f"</{name}>" for name in reversed(_OPENING.findall("\n".join(lines))))
        # Whatever is open would run on into a further line that ends it.
        endings = end_tags, f"\"'>-->]]>{end_tags}"
        settled = min((whole_lines([*lines, ending])[:-1] for ending in endings), key=len)
        waiting = lines[sum(line.count("\n") + 1 for line in settled) :]
        yield settled
    if waiting:
        yield whole_lines(waiting)
