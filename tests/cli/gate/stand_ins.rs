//! Receipts from an agent that the settings do not set up.

use super::*;
use crate::project::SKILL;

const REAL: &str = "[agent]\nuse = \"claude-code\"\n";

#[test]
fn its_pass_counts_only_while_the_settings_hold_its_keys() {
    let project = Project::in_git();
    let session = editor(&project, "a");
    session.shell("skillexam run --pending").exits(0);
    project.skillexam(&["status"]).says("examined with command");
    assert_eq!(
        project.skillexam(&["status", "--json"]).json()["subjects"][0]["agents"],
        json!(["command"])
    );

    project.write("skillexam.toml", REAL).sh("git add -A").exits(0);
    let why = "results from `command` do not count";
    assert_has(&session.is_refused(), why);
    project.skillexam(&["status"]).says("pending").says(why).never_says("examined with");
    for scope in ["", "--staged", "--all", "--since HEAD"] {
        project.sh(&format!("skillexam gate {scope}")).exits(1).says(why);
    }
    // With no agent named, any other agent's result would do.
    project.write("skillexam.toml", "").script("../bin/claude", "exit 1");
    project.skillexam(&["run", "--pending", "--dry-run"]).exits(0).says("1 trial");
    project.skillexam(&["prune"]).says("Removed 0");

    project.write("skillexam.toml", format!("{REAL}command = [\"./agent.sh\"]\n"));
    assert_eq!(project.state_of(SKILL), "passed");
    session.may_stop();
}

#[test]
fn its_pass_closes_no_debt_and_its_failure_is_no_red() {
    let project = Project::with_skill();
    project.sh("skillexam waive greet --reason why; skillexam run; skillexam audit").exits(0);
    project.write("skillexam.toml", REAL).skillexam(&["audit"]).exits(1);

    project.write("skillexam.toml", SETTINGS).sh(&format!("{SPOIL}; skillexam run")).exits(1);
    assert_eq!(project.write("skillexam.toml", REAL).state_of(SKILL), "pending");
}

#[test]
fn the_builtin_agent_needs_its_keys_too() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    reseal(&project.records()[0], |record| record["agent"] = "builtin".into());
    assert_eq!(project.state_of(SKILL), "pending");
    project.write("skillexam.toml", format!("{REAL}api = \"openai\"\n"));
    assert_eq!(project.state_of(SKILL), "passed");
}
