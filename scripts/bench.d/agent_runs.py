"""How often a scripted agent is started for everyday work. The counts are exact."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from hooks import EDITED, EXAM, Project
from measure import Comparison, run

EXAM_FILE = ".claude/skills/skill-0/exam.toml"
SKILL = "---\nname: skill-0\ndescription: Greets people.\n---\nSay hello.\n"
SETTINGS = """\
agent = { use = "command", command = ["sh", "agent.sh"], format = "jsonl" }
run = { sandbox = "off", jobs = 1 }
"""
#: Picks the skill when it is asked to greet, and says hello while the skill does.
AGENT = """\
echo >> {starts}
grep -q Greet && echo '{{"type":"skill","name":"skill-0"}}'
grep -qs hello "$SKILLEXAM_SUBJECT/SKILL.md" && reply=hello
echo '{{"type":"message","text":"'${{reply:-no}}'"}}'
"""
THREE = "".join(EXAM.replace("greets", f"greets-{number}") for number in range(3))
FAILING = EXAM.replace("hello", "goodbye")


class CountedProject(Project):
    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__(binary, folder, 1, 0)
        self.starts = folder / "starts"
        self.write("skillexam.toml", SETTINGS)
        self.write("agent.sh", AGENT.format(starts=shlex.quote(str(self.starts))))
        self.write(EDITED, SKILL)

    def begin(self, exam: str) -> None:
        self.write(EXAM_FILE, exam)
        self.commit()

    def commit(self) -> None:
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        self.git("add", "--all")
        self.git(*author, "commit", "--quiet", "--message", "Change")

    def edit(self) -> None:
        self.write(EDITED, (self.dir / EDITED).read_text() + "Be warm.\n")

    def skillexam(self, arguments: str, *codes: int) -> str:
        """Raises unless it exits with one of `codes`, so that no fault is counted as a saving."""
        argv = [self.binary, *shlex.split(arguments)]
        done = subprocess.run(
            argv, cwd=self.dir, env=self.env, capture_output=True, text=True, check=False
        )
        if done.returncode not in codes:
            raise RuntimeError(f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def tell(self, event: str, **payload: object) -> str:
        payload.update(session_id="bench", cwd=str(self.dir))
        argv = [self.binary, "hook", "claude-code", event]
        return run(argv, self.dir, self.env, json.dumps(payload)).stdout

    def end_turn(self) -> None:
        """As an agent does that runs the exam only when its stop is refused."""
        if '"block"' in self.tell("stop"):
            self.skillexam("run --pending", 0)
            self.tell("stop")

    def count_from_here(self) -> None:
        self.starts.write_text("")


def five_edits(project: CountedProject) -> None:
    project.write("skillexam.toml", SETTINGS + 'gate = { when = "commit" }\n')
    # A release without that setting is measured as it is.
    if "unknown" in project.skillexam("list", 0, 2):
        project.write("skillexam.toml", SETTINGS)
    project.begin(f"trials = 2\n{THREE}")
    project.count_from_here()
    for _ in range(5):
        project.tell("turn-start")
        project.edit()
        project.tell("after-tool", tool_name="Edit", tool_input={"file_path": EDITED})
        project.end_turn()
    project.tell("turn-start")
    project.commit()
    project.tell("after-tool", tool_name="Bash", tool_input={"command": "git commit"})
    project.end_turn()
    project.skillexam("gate --all", 0)


def body_edit(project: CountedProject) -> None:
    query = '[[scenario]]\nid = "{1}-{0}"\nprompt = "{2} {0}."\ninvoke = "{1}"\n'
    kinds = [("auto", "Greet guest"), ("never", "Bake cake")]
    project.begin(THREE + "".join(query.format(n, *kind) for n in range(10) for kind in kinds))
    project.skillexam("run", 0)
    project.edit()
    project.count_from_here()
    project.skillexam("run --pending", 0)
    project.skillexam("gate --all", 0)


def always_fails(project: CountedProject) -> None:
    project.begin(f"trials = 8\n{FAILING}")
    project.count_from_here()
    project.skillexam("run", 1)


def against_again(project: CountedProject) -> None:
    project.begin(THREE)
    project.skillexam("run --against none", 0)
    project.edit()
    project.count_from_here()
    project.skillexam("run --against none", 0)


def why_red(project: CountedProject) -> None:
    """Does what `status` says."""
    project.begin(FAILING)
    project.skillexam("run", 1)
    project.count_from_here()
    advice = re.search(r"See why it is red[^:]*: \S+ (.*)", project.skillexam("status", 0))
    if not advice or "goodbye" not in project.skillexam(advice[1], 0, 1):
        raise RuntimeError("status did not lead to the criterion that failed")


def comparisons(binary: Path, scratch: Path) -> Iterator[Comparison]:
    def comparison(work: Callable[[CountedProject], None], target: int) -> Comparison:
        name = work.__name__.replace("_", "-")

        def count() -> float:
            project = CountedProject(binary, scratch / name)
            work(project)
            return len(project.starts.read_text())

        return Comparison(name, count, "the target", lambda: target, 1, 1, warm_up=0, unit="runs")

    yield comparison(five_edits, 6)
    yield comparison(body_edit, 3)
    yield comparison(always_fails, 3)
    yield comparison(against_again, 3)
    yield comparison(why_red, 0)
