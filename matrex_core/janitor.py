"""A script that outlives a killed MaTrEx, to stop its outside programs and remove their folder.

Each line of its input is the id of a process that has started or, the second time, ended.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def main(folder: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Job schedulers send it to every process at once.
    running: set[int] = set()
    for line in sys.stdin:  # It ends when MaTrEx does, however that happens.
        running ^= {int(line)}
    for process in running:
        with contextlib.suppress(OSError):
            os.kill(process, signal.SIGTERM)
    time.sleep(0.2 if running else 0)  # They may still be writing.
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
