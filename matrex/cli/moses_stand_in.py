"""`matrex-moses`: our decoder behind the flags of the `moses` command."""

import re
import sys

from matrex.cli.failures import guarded, leave
from matrex_core.errors import InputError

USAGE = """\
Usage: matrex-moses -f moses.ini [-i INPUT] [FLAG ...]

  -threads N|all                    -distortion-limit N
  -n-best-list FILE N [distinct]    -search-algorithm 0|1
  -show-weights                     -stack N
  -weight-overwrite 'LM0= 0.5'      -cube-pruning-pop-limit N
  -feature-overwrite 'NAME K=V'     -ttable-limit N
  -alignment-output-file FILE       -monotone-at-punctuation
  -print-alignment-info             -print-alignment-info-in-n-best
  -xml-input exclusive|inclusive|constraint|ignore|pass-through

As in Moses, a flag replaces the ini's section of the same name."""
_FLAG = re.compile(r"--?([a-z][a-z0-9-]*)")


def main() -> None:
    leave(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    return guarded(lambda: _run(_flags(arguments or ["-help"])))


def _flags(arguments: list[str]) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    values = None
    for argument in arguments:
        if flag := _FLAG.fullmatch(argument):
            values = flags[flag[1]] = []
        elif values is None:
            raise InputError(f"expected a flag such as -f, found {argument!r}")
        else:
            values.append(argument)
    return flags


def _run(flags: dict[str, list[str]]) -> None:
    if flags.keys() & {"h", "help"}:
        print(USAGE)
        return
    from decoder_bridge.moses.stand_in import run_as_moses

    run_as_moses(flags)
