"""How many agent runs a proof of coverage takes, and how often chance fools it."""

from __future__ import annotations

import json
import random
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_runs import SETTINGS, CountedProject
from hooks import EDITED
from measure import Comparison

#: By scenario, the rules that it needs.
TESTED = [[3, 20], [13], [24]]
SEEDS = 50
RULES = "".join(
    (f"\n## Part {rule // 8}\n\n" if rule % 8 == 0 else "") + f"- Rule {rule}.\n"
    for rule in range(32)
)
#: Repeats the skill, except in the runs that are listed in a file.
AGENT = """\
echo >> {starts}
grep -qx $(wc -l < {starts}) {slips} && echo no || cat "$SKILLEXAM_SUBJECT/SKILL.md"
"""


class ProvedProject(CountedProject):
    """Its real text has receipts."""

    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__(binary, folder)
        self.slips = folder / "slips"
        self.slips.write_text("")
        files = {name: shlex.quote(str(folder / name)) for name in ["starts", "slips"]}
        self.write("skillexam.toml", SETTINGS.replace(', format = "jsonl"', ""))
        self.write("agent.sh", AGENT.format(**files))
        self.write(EDITED, "---\nname: skill-0\ndescription: Has rules.\n---\n" + RULES)
        scenario = '[[scenario]]\nid = "s{}"\nprompt = "Go."\ncriteria = [{{ reply.contains = {} }}]\n'
        words = [json.dumps([f"Rule {rule}." for rule in rules]) for rules in TESTED]
        self.begin("".join(scenario.format(*each) for each in enumerate(words)))
        self.skillexam("run", 0)

    def caught(self, flags: str = "") -> set[str]:
        self.count_from_here()
        self.skillexam(f"coverage --prove --fresh --report json=../found.json {flags}", 0)
        found = json.loads((self.dir / "../found.json").read_text())["instructions"]
        return {each["text"] for each in found if each["state"] == "caught"}

    def runs(self) -> float:
        return len(self.starts.read_text())


EXPECTED = {f"- Rule {rule}." for rules in TESTED for rule in rules}


def whole_proof(project: ProvedProject) -> float:
    if project.caught() != EXPECTED:
        raise RuntimeError("the proof did not name exactly the tested lines")
    return project.runs()


def one_line_edit(project: ProvedProject) -> float:
    """The edit mends a line that one scenario needs, and has no receipt yet."""
    text = (project.dir / EDITED).read_text()
    project.write(EDITED, text.replace("Rule 13.", "Rule thirteen."))
    project.commit()
    project.write(EDITED, text.replace("Rule 13.", "Rule 13. Mind it."))
    if len(project.caught("--since HEAD")) != 1:
        raise RuntimeError("the edit was not caught")
    return project.runs()


def caught_by_chance(project: ProvedProject) -> float:
    """In percent of the untested instructions, where one run in ten fails at random."""
    wrong = 0
    for seed in range(SEEDS):
        chance = random.Random(seed)
        project.slips.write_text("".join(f"{n}\n" for n in range(1, 999) if chance.random() < 0.1))
        wrong += len(project.caught() - EXPECTED)
    return 100 * wrong / (SEEDS * (32 - len(EXPECTED)))


def comparisons(binary: Path, scratch: Path) -> Iterator[Comparison]:
    def comparison(work: Callable[[ProvedProject], float], target: int, unit: str) -> Comparison:
        name = work.__name__.replace("_", "-")

        def measure() -> float:
            return work(ProvedProject(binary, scratch / name))

        return Comparison(name, measure, "the target", lambda: target, 1, 1, warm_up=0, unit=unit)

    yield comparison(whole_proof, 48, "runs")
    yield comparison(one_line_edit, 7, "runs")
    yield comparison(caught_by_chance, 2, "%")
