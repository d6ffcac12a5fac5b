"""`matrex align` beside eflomal on a large tokenised corpus: whole processes' time and memory.

python benchmarks/aligner_scale.py SRC TGT [--memory SIZE] [--eflomal PROGRAM [--patience N]]
"""

import argparse
import tempfile
from pathlib import Path

from processes import matrex, print_header, print_row, within


def eflomal_command(program: str, source: Path, target: Path, forward: Path, reverse: Path) -> list:
    """Both directions, with four-letter stems."""
    stems = "--source-prefix", 4, "--target-prefix", 4
    return [program, "-s", source, "-t", target, "-f", forward, "-r", reverse, "--overwrite", *stems]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--eflomal", help="its eflomal-align")
    parser.add_argument("--patience", type=float, help="stop eflomal once it has taken N times our time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work, files = Path(folder), (options.source, options.target)
        (work / "warm").write_text("a ||| b\n")
        matrex("align", work / "warm")  # Compiles the kernels.
        ours = matrex("align", *files, "--memory", options.memory, "-o", work / "links")
        print_header("Aligner", "Seconds", "Peak MB", "Times our time (target 2)")
        print_row("MaTrEx", f"{ours.seconds:.1f}", f"{ours.megabytes:,.0f}", 1)
        if not options.eflomal:
            return
        limit = options.patience and options.patience * ours.seconds
        # Stopped, it would leave its temporary files behind.
        command = ["env", f"TMPDIR={work}", *eflomal_command(options.eflomal, *files, work / "f", work / "r")]
        if peer := within(limit, *command):
            ratio = peer.seconds / ours.seconds
            print_row("eflomal", f"{peer.seconds:.1f}", f"{peer.megabytes:,.0f}", f"{ratio:.1f}")
        else:
            print_row("eflomal", f"stopped at {limit:.1f}", "", f"over {options.patience:g}")


if __name__ == "__main__":
    main()
