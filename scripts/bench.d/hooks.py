"""The CPU time of each hook, in a git repository of skills with five files each."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from measure import Comparison, Sample, run

SETTINGS = """\
agent = { use = "command", command = ["echo", "hello"] }
run = { sandbox = "off" }
"""
EXAM = """\
[[scenario]]
id = "greets"
prompt = "Greet Ada."
criteria = [{ reply = { contains = "hello" } }]
"""
TEXT = "Say hello, and ask how the day has been.\n" * 40
EDITED = ".claude/skills/skill-0/SKILL.md"
#: How far apart two costs may be and still be called the same.
NOISE = 1.15


class Project:
    def __init__(self, binary: Path, folder: Path, skills: int, receipts: int) -> None:
        self.binary, self.dir, self.session = str(binary), folder / "project", ""
        self.env = {"HOME": str(folder), "PATH": f"{binary.parent}:{os.environ['PATH']}"}
        self.write("skillexam.toml", SETTINGS)
        for number in range(skills):
            for name in ["SKILL.md", "usage.md", "examples.md", "greet.py"]:
                self.write(f".claude/skills/skill-{number}/{name}", f"# {number}\n{TEXT}")
            self.write(f".claude/skills/skill-{number}/exam.toml", EXAM)
        if receipts:
            self.add_old_receipts(skills, receipts)
        # Git reads a file again while it is as new as the index, which would flatter us.
        time.sleep(1.1)
        self.git("init", "--quiet")
        self.git("add", "--all")
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        self.git(*author, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Start")

    def write(self, path: str, text: str) -> None:
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_text(text)

    def git(self, *args: str) -> float:
        return run(["git", *args], self.dir, self.env).cpu

    def add_old_receipts(self, skills: int, count: int) -> None:
        """Copies of one real receipt, for content that is gone. One in ten is red."""
        run([self.binary, "run", EDITED], self.dir, self.env)
        record = json.loads(next(self.dir.glob("receipts/passed/*/*.json")).read_text())
        scenario = record["scenarios"][0]
        for number in range(count):
            name, is_red = f"skill-{number % skills}", number < count // 10
            subject, content = f".claude/skills/{name}", sha256(str(number))
            outcome = "fail" if is_red else "pass"
            del record["checksum"]
            record.update(subject=subject, content=content, fingerprint=content, outcome=outcome)
            record["id"], scenario["digest"] = f"20200101T000000Z-{number:012x}", content
            scenario["trials"][0]["outcome"] = outcome
            record["checksum"] = sha256(json.dumps(record, sort_keys=True, separators=(",", ":")))
            slug = f"{name}-{sha256(subject)[:12]}"
            start = f"failed/{slug}" if is_red else f"passed/{slug}/{content[:12]}"
            self.write(f"receipts/{start}.{record['id']}.json", json.dumps(record))

    def hook(self, event: str, expected: str = "", **payload: object) -> float:
        """Raises unless the reply has `expected` in it, so that no fault is timed as a success."""
        payload.update(session_id=self.session, cwd=str(self.dir))
        argv = [self.binary, "hook", "claude-code", event]
        done = run(argv, self.dir, self.env, json.dumps(payload))
        is_clean = "systemMessage" not in done.stdout and "ignored" not in done.stdout
        if not (is_clean and expected in done.stdout and bool(expected) == bool(done.stdout)):
            raise RuntimeError(f"{event} was to answer {expected!r}, and said {done.stdout!r}")
        return done.cpu

    def new_session(self) -> None:
        """Its turn has started, and the last edit is long enough ago for a look to trust it."""
        time.sleep(0.03)
        self.session = str(uuid.uuid4())
        self.hook("turn-start")

    def edit(self) -> None:
        self.write(EDITED, f"{TEXT}{uuid.uuid4()}\n")

    def after_file_tool(self, expected: str) -> float:
        self.edit()
        return self.hook("after-tool", expected, tool_name="Edit", tool_input={"file_path": EDITED})


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def first_edit(project: Project) -> float:
    return project.after_file_tool("run --pending")


def next_edit(project: Project) -> float:
    first_edit(project)
    return project.after_file_tool("")


def turn_start(project: Project) -> float:
    return project.hook("turn-start")


def after_shell(project: Project) -> float:
    return project.hook("after-tool", tool_name="Bash")


def after_shell_edit(project: Project) -> float:
    project.edit()
    return project.hook("after-tool", "run --pending", tool_name="Bash")


def stop(project: Project) -> float:
    return project.hook("stop")


def stop_pending(project: Project) -> float:
    """The dearer case: a file tool made the edit, so the stop is the first look to read it."""
    first_edit(project)
    return project.hook("stop", '"block"')


def comparisons(binary: Path, scratch: Path) -> Iterator[Comparison]:
    @cache
    def project(skills: int, receipts: int) -> Project:
        return Project(binary, scratch / f"{skills}-{receipts}", skills, receipts)

    def sample(hook: Callable[[Project], float], skills: int, receipts: int = 0) -> Sample:
        def once() -> float:
            project(skills, receipts).new_session()
            return hook(project(skills, receipts))

        return once

    def true(project: Project) -> float:
        return run([shutil.which("true") or "/bin/true"], project.dir, project.env).cpu

    def git_status() -> float:
        return project(1000, 0).git("status")

    for hook in [first_edit, next_edit]:
        name = hook.__name__.replace("_", "-")
        few, many = sample(hook, 10), sample(hook, 1000)
        yield Comparison(f"{name}/10", few, "true", sample(true, 10), 5)
        yield Comparison(f"{name}/1000", many, "true", sample(true, 1000), 5)
        yield Comparison(f"{name}/scaling", many, "with 10 skills", few, NOISE)
    for hook in [turn_start, after_shell, after_shell_edit, stop, stop_pending]:
        name = hook.__name__.replace("_", "-")
        bare, with_receipts = sample(hook, 1000), sample(hook, 1000, 10_000)
        yield Comparison(f"{name}/1000", bare, "git status", git_status, 1.5)
        yield Comparison(f"{name}/receipts", with_receipts, "with none", bare, NOISE)
