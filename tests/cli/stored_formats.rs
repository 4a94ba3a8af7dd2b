//! What each format version stored still opens, whole.

use serde_json::json;

use crate::project::{Project, printed_command};

fn stored(version: impl std::fmt::Display) -> Project {
    let project = Project::empty();
    project.set_env(
        "SAMPLE",
        &format!("{}/tests/fixtures/formats/{version}", env!("CARGO_MANIFEST_DIR")),
    );
    project.sh("cp -R \"$SAMPLE/.\" . && { ! test -d state || mv state .skillexam; }").exits(0);
    project
}

#[test]
fn version_1_receipts_still_cover_what_they_covered() {
    let project = stored(1);
    project.skillexam(&["status"]).exits(0).never_says("is ignored");
    let states = ["passed", "failed", "waived", "released", "set-aside"]
        .map(|name| project.state_of(&format!("skills/{name}")));
    assert_eq!(states, ["passed", "failed", "waived", "pending", "pending"]);
}

#[test]
fn version_1_records_and_logs_are_all_in_the_audit() {
    let audit = stored(1).skillexam(&["audit", "--since", "2026-01-01", "--json"]).exits(1).json();
    for list in ["waivers", "auto_releases", "red_releases", "deferrals", "loosenings", "set_aside"]
    {
        assert_eq!(audit[list].as_array().unwrap().len(), 1, "{list} in {audit:#}");
    }
    assert_eq!(
        (&audit["blocked"], &audit["refusals"][0]["ended"]),
        (&json!(1), &json!("auto-released"))
    );
    assert!(audit["last_read"].is_string());
}

#[test]
fn version_1_pins_still_match_and_its_runs_still_render() {
    let project = stored(1);
    project.skillexam(&["guard", "check"]).exits(0);
    project.skillexam(&["report", "--format", "html=-"]).says("skills/failed").says("Say hi.");
}

#[test]
fn version_1_receipts_of_eval_files_count_unless_they_missed_a_file() {
    let project = stored("1-evals");
    let states = ["limited", "spelt", "scaffolded", "mocked"]
        .map(|name| project.state_of(&format!("skills/{name}")));
    assert_eq!(states, ["passed", "passed", "pending", "pending"]);

    let removed = project.skillexam(&["prune", "--json"]).exits(0).json()["removed"].to_string();
    let gone = ["limited", "spelt", "scaffolded", "mocked"].map(|name| removed.contains(name));
    assert_eq!(gone, [false, false, true, true]);
}

#[test]
fn a_run_of_the_present_reading_takes_the_place_of_a_version_1_receipt() {
    let project = stored("1-evals");
    project.script("agent.sh", "echo goodbye").skillexam(&["run", "limited"]).exits(1);
    assert_eq!(project.state_of("skills/limited"), "failed");
}

#[test]
fn version_1_acceptances_still_hold_for_a_session_and_since_a_commit() {
    let project = stored("1-accepted");
    project.skillexam(&["review"]).exits(0).says("Nothing awaits");
    let history =
        "git init -q && mv receipts .. && cp -R before/. . && git add -A && git commit -qm a";
    project.sh(&format!("{history} && cp -R \"$SAMPLE/.\" .")).exits(0);
    project.skillexam(&["gate", "--since", "HEAD"]).exits(0);

    let unaccepted = project.sh("rm -r receipts/reviews; skillexam review --json").exits(1).json();
    assert_eq!(unaccepted["loosenings"].as_array().unwrap().len(), 6, "{unaccepted:#}");
}

#[test]
fn a_session_that_was_open_is_still_refused_for_its_own_edit_and_no_other() {
    for sample in ["1-session", "2-session"] {
        let project = stored(sample);
        assert_eq!(project.state_of("skills/by-shell"), "pending");
        let [a, b, c, idle] = ["a", "b", "c", "idle"].map(|id| project.resume(id));
        assert_eq!(idle.may_stop(), "");
        for (session, subject) in [(a, "skills/by-shell"), (b, "skills/by-tool")] {
            let refusal = session.is_refused();
            assert_eq!(printed_command(&refusal), format!("skillexam run --pending {subject}"));
            session.shell(printed_command(&refusal)).exits(0);
            assert!(session.may_stop().contains("passed its exam"));
        }
        assert!(c.is_refused().contains("criterion hello"), "{sample}");
    }
}

#[test]
fn version_1_receipts_of_triggers_count_for_their_content_and_with_later_trials() {
    let project = stored("1-triggers");
    project.skillexam(&["prune"]).exits(0).says("Removed 0");
    let states = || ["passed", "failed"].map(|name| project.state_of(&format!("skills/{name}")));
    assert_eq!(states(), ["passed", "failed"]);
    project.write("agent.sh", r#"echo '{"type":"skill","name":"failed"}'"#);
    project.skillexam(&["run", "failed"]).exits(1);
    project.append("skills/passed/SKILL.md", "Be warm.\n");
    assert_eq!(states(), ["pending", "flaky"]);
}
