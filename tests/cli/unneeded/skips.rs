//! `skip`: not played, a loosening, and then a debt.

use serde_json::json;

use super::*;
use crate::project::{SKILL, SKILL_FILE};

const SKIP: &str = "skip = \"the tracker is down\"\n";

fn accept(project: &Project) {
    project.skillexam(&["review", "--accept", "--reason", "agreed"]).exits(0);
}

#[test]
fn the_gate_is_shut_until_a_person_accepts_and_the_debt_is_open_until_it_passes() {
    let project = counting(&(needs("hello") + &needs("warm")));
    project.skillexam(&["run"]).exits(1);
    let session = project.session("s");
    session.append(EXAM_FILE, SKIP);
    assert_eq!(session.is_refused().matches("the tracker is down").count(), 1);
    project.costs(1, "run").exits(0).says("is skipped").says("review --accept");
    let gate = project.skillexam(&["gate"]).exits(1).all();
    assert_eq!(gate.matches("the tracker is down").count(), 1, "{gate}");
    session.shell("skillexam review --accept --reason mine").exits(1);

    accept(&project);
    session.may_stop();
    project.sh("skillexam gate --all && skillexam gate --since HEAD").exits(0);
    project.append(SKILL_FILE, "Be warm.\n").costs(1, "run --pending").exits(0);
    project.skillexam(&["audit"]).exits(1).says("Skipped scenarios").says("1 open debt");

    project.replace(EXAM_FILE, SKIP, "").skillexam(&["audit"]).exits(1);
    project.costs(1, "run --pending").exits(0);
    project.skillexam(&["audit"]).exits(0);
}

#[test]
fn neither_a_new_scenario_nor_a_commit_gets_a_skip_past_the_gate() {
    let project = counting(&needs("hello"));
    let session = project.session("s");
    session.append(EXAM_FILE, &(needs("warm") + SKIP));
    session.shell("skillexam run --pending").exits(0);
    assert!(session.is_refused().contains("scenario warm, skip"));
    project.commit().skillexam(&["gate", "--all"]).exits(1).says("review --accept");
    project.skillexam(&["status"]).says("awaits a person").never_says("run --pending");
    assert_eq!(project.state_of(SKILL), "pending");
    accept(&project);
    project.commit().skillexam(&["gate", "--all"]).exits(0);

    project.replace(EXAM_FILE, "is down", "is slow").commit();
    project.skillexam(&["gate", "--all"]).exits(1);
}

#[test]
fn an_exam_with_every_scenario_skipped_is_waived_and_not_passed() {
    let project = counting(&(needs("hello") + SKIP));
    project.costs(0, "run --scenario hello").exits(0).says("is skipped");
    project.skillexam(&["gate", "--all"]).exits(1);
    accept(&project);
    project.skillexam(&["gate", "--all"]).exits(0);
    assert_eq!(project.state_of(SKILL), "waived");
}

#[test]
fn skipping_the_only_tagged_scenario_does_not_leave_the_stop_with_nothing_to_ask() {
    let project = counting(&(needs("hello") + &needs("Say") + "tags = [\"smoke\"]\n" + SKIP));
    project.append("skillexam.toml", "[gate]\ntags = [\"smoke\"]\n").commit();
    accept(&project);
    let session = project.session("s");
    session.append(SKILL_FILE, "Be warm.\n");
    assert!(!session.is_refused().contains("--tag"));
}

#[test]
fn reports_name_what_was_skipped() {
    for played in [needs("Say"), String::new()] {
        let project = counting(&(played + &needs("hello") + SKIP));
        let run = project.skillexam(&["run", "--json", "--report", "junit=../run.xml"]).json();
        let skipped = json!({ "subject": SKILL, "id": "hello", "reason": "the tracker is down", "accepted": false });
        assert_eq!(run["skipped"], json!([skipped]));
        assert!(project.read("../run.xml").contains(r#"<skipped message="the tracker is down""#));
    }
}

#[test]
fn a_skip_needs_a_reason() {
    let project = counting(&(needs("hello") + "skip = \" \"\n"));
    project.costs(0, "run").exits(2).says("give a reason").says("exam.toml:5");
}
