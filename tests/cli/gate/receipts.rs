//! Only a real receipt for this subject opens the gate.

use super::*;
use crate::project::SKILL;

/// Runs the exam, spoils its receipt, and returns the refusal.
#[track_caller]
fn refusal_after(spoil: impl FnOnce(&Path)) -> String {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    session.shell("skillexam run --pending").exits(0);
    spoil(&project.records()[0]);
    project.skillexam(&["gate"]).exits(1).says("is ignored");
    let refusal = session.is_refused();
    must_examine(&session, SKILL);
    refusal
}

#[test]
fn a_placeholder() {
    for text in ["", "{}", "passed", r#"{"schema": 1, "outcome": "pass"}"#] {
        assert_has(&refusal_after(|file| fs::write(file, text).unwrap()), "is ignored");
    }
}

#[test]
fn an_edited_receipt() {
    let edit = |file: &Path| {
        fs::write(file, fs::read_to_string(file).unwrap().replace("\"command\"", "\"codex\""))
            .unwrap();
    };
    assert_has(&refusal_after(edit), "checksum");
}

#[test]
fn a_newer_schema_is_named_as_such() {
    assert_has(
        &refusal_after(|file| reseal(file, |record| record["schema"] = json!(2))),
        "a newer skillexam",
    );
}

#[test]
fn the_receipt_of_an_identical_skill() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    session.shell(&format!("cp -r {SKILL} .claude/skills/twin; skillexam run")).exits(0);
    let [own, twins] = &project.records()[..] else { panic!("two receipts") };
    fs::copy(twins, own).unwrap();
    assert_has(&session.is_refused(), SKILL);
    reseal(own, |record| record["subject"] = json!(SKILL));
    must_examine(&session, SKILL);
}

#[test]
fn a_spoilt_red_receipt_is_told_of_though_the_gate_is_open() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    project.agent("echo no").skillexam(&["run"]).exits(1);
    fs::write(&project.files_in("receipts/failed")[0], "{}").unwrap();
    project.agent("echo hello").skillexam(&["run"]).exits(0);
    assert_has(&session.may_stop(), "is ignored");
}

#[test]
fn a_receipt_that_git_gave_other_line_ends_still_counts() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    let file = &project.records()[0];
    fs::write(file, fs::read_to_string(file).unwrap().replace('\n', "\r\n")).unwrap();
    assert_eq!(project.state_of(SKILL), "passed");
}
