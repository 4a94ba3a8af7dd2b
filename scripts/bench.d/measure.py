"""What every suite measures with."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

WARM_UP = 3

#: Does the work once, and returns what it cost.
Sample = Callable[[], float]


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Sample
    against: str
    theirs: Sample
    #: The most that ours may cost, as a multiple of theirs.
    limit: float
    rounds: int = 40
    warm_up: int = WARM_UP
    #: "ms" and "s" show a sample in seconds; any other unit shows it as it is.
    unit: str = "ms"

    def show(self, cost: float) -> str:
        places = 0 if self.unit == "runs" else 2
        return f"{cost * 1000 if self.unit == 'ms' else cost:.{places}f} {self.unit}"

    def medians(self) -> tuple[float, float]:
        """The two take turns, so that a busy machine weighs on both alike."""
        pairs = [(self.ours(), self.theirs()) for _ in range(self.warm_up + self.rounds)]
        ours, theirs = zip(*pairs[self.warm_up :], strict=True)
        return statistics.median(ours), statistics.median(theirs)


@dataclass(frozen=True)
class Finished:
    #: User and system time of the process and of the children that it waited for, in seconds.
    cpu: float
    stdout: str


def run(argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: str = "") -> Finished:
    """Raises unless the program exits with 0."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        given.write(stdin)
        given.seek(0)
        child = subprocess.Popen(argv, cwd=cwd, env=env, stdin=given, stdout=printed)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        stdout = printed.read()
    if child.returncode != 0:
        raise RuntimeError(f"{argv} exited with {child.returncode}:\n{stdout}")
    return Finished(usage.ru_utime + usage.ru_stime, stdout)
