//! The price, before a run and after it. The scripted agent reports 25 cents for each trial.

use serde_json::{Value, json};

use super::*;
use crate::gate::reseal;
use crate::project::{SKILL_FILE, printed_command};
use crate::verdicts::rig::{judge_saying, judge_table};

fn charging(exam: &str) -> Project {
    let project = counting(exam);
    project.append("agent.sh", "echo '{\"type\":\"usage\",\"cost_usd\":0.25}'\n").commit();
    project
}

/// Two scenarios and two queries, each of two trials, that have passed.
fn examined() -> Project {
    let queries = query("yes", "Greets", "auto") + &query("no", "Bake", "never");
    let project = charging(&format!("trials = 2\n{}{}{queries}", needs("hello"), needs("Say")));
    project.costs(8, "run").exits(0);
    project.commit();
    project
}

fn estimate(project: &Project, flags: &str) -> Value {
    project.costs(0, &format!("run --dry-run --json {flags}")).json()["estimate"].take()
}

#[track_caller]
fn assert_says(said: impl ToString, words: &str) {
    assert!(said.to_string().contains(words), "no {words:?} in {}", said.to_string());
}

#[test]
fn with_no_receipt_only_the_counts_are_known() {
    let judged = "[[scenario]]\nid = \"a\"\nprompt = \"use hello\"\ncriteria = [\"A.\", \"B.\"]\n";
    let skipped = needs("Say") + "skip = \"later\"\n";
    let project = charging(&format!("trials = 2\n{}{judged}{skipped}", needs("hello")));
    assert_eq!(
        estimate(&project, ""),
        json!({ "agent_runs": 4, "judge_requests": 4, "cost_usd": null, "seconds": null })
    );
    project.costs(0, "run --dry-run").says("4 agent runs and 4 judge requests. Leave out");
}

#[test]
fn each_vote_is_a_request() {
    let server = judge_saying("pass");
    let project = charging("[[scenario]]\nid = \"a\"\nprompt = \"use it\"\ncriteria = [\"A.\"]\n");
    project.append("skillexam.toml", &(judge_table("openai", &server) + "votes = 3\n"));
    let run = project.costs(2, "run --trials 2 --json").exits(0).json();
    assert_eq!(run["estimate"]["judge_requests"], server.requests().len());
}

#[test]
fn the_reminder_the_refusal_the_dry_run_and_the_run_agree() {
    const BODY: &str = "4 agent runs (about $1.00)";
    let project = examined();
    let session = project.session("s");
    let reminder = session.append(SKILL_FILE, "Be warm.\n").unwrap();
    assert_says(reminder, &format!("{BODY}, or 8 agent runs (about $2.00) if the frontmatter"));
    let refusal = session.is_refused();
    assert_says(&refusal, &format!("takes {BODY}."));
    project.costs(0, "run --pending --dry-run").says(BODY);
    session.shell(printed_command(&refusal)).exits(0).says(BODY).says("(4 agent runs, $1.0000)");
    assert_eq!(project.prompts().len(), 4);
    session.may_stop();

    session.start_turn();
    session.write(SKILL_FILE, &project.read(SKILL_FILE).replace("people", "all"));
    assert_says(session.is_refused(), "takes 8 agent runs (about $2.00).");
}

#[test]
fn a_reminder_has_the_cost_of_a_run_that_was_made_since_the_last_look() {
    let project = charging(&needs("hello"));
    let session = project.session("s");
    project.costs(1, "run").exits(0);
    assert_says(
        session.append(SKILL_FILE, "Be warm.\n").unwrap(),
        "takes 1 agent run (about $0.25).",
    );
}

#[test]
fn an_edit_to_the_exam_is_priced_once_that_has_been_read() {
    let project = examined();
    let session = project.session("s");
    let reminder = session.append(EXAM_FILE, &needs("people")).unwrap();
    assert!(reminder.contains("run --pending") && !reminder.contains("agent run"), "{reminder}");
    assert_says(session.is_refused(), "takes 2 agent runs (about $0.50).");

    let session = project.session("t");
    project.append(EXAM_FILE, &needs("Greets"));
    let reminder = session.hook("after-tool", json!({ "tool_name": "Bash" }));
    assert_says(reminder, "takes 4 agent runs (about $1.00).");
}

#[test]
fn a_refusal_prices_only_the_tags_that_it_asks_for() {
    let project = charging(&(needs("hello") + &needs("Say") + "tags = [\"smoke\"]\n"));
    project.append("skillexam.toml", "[gate]\ntags = [\"smoke\"]\n").commit();
    let session = project.session("s");
    assert_says(session.append(SKILL_FILE, "Be warm.\n").unwrap(), "takes 2 agent runs.");
    assert_says(session.is_refused(), "takes 1 agent run.");
}

#[test]
fn a_damaged_note_costs_the_reminder_only_its_price() {
    let project = examined();
    let session = project.session("s");
    project.sh("for note in .skillexam/tariffs/*; do echo '{' > $note; done").exits(0);
    let reminder = session.append(SKILL_FILE, "Be warm.\n").unwrap();
    assert!(reminder.contains("run --pending") && !reminder.contains("agent run"), "{reminder}");
}

#[test]
fn a_kept_arm_is_free_and_another_agent_or_model_has_no_known_cost() {
    let project = charging(&needs("hello"));
    project.costs(1, "run");
    assert_eq!(estimate(&project, "--against none")["cost_usd"], 0.5);
    assert_eq!(project.costs(2, "run --against none --json").json()["agent_runs"], 2);
    assert_eq!(estimate(&project, "--against none")["cost_usd"], 0.25);
    for flags in ["--model other", "--agent builtin"] {
        assert_eq!(estimate(&project, flags)["cost_usd"], Value::Null);
    }
    assert_eq!(estimate(&project, "--pending")["cost_usd"], 0.0);
}

#[test]
fn the_time_allows_for_trials_that_run_at_once() {
    let project = charging(&needs("hello"));
    let receipt = project.costs(1, "run --json").json()["exams"][0]["receipt"].take();
    reseal(&project.path(receipt.as_str().unwrap()), |receipt| {
        receipt["scenarios"][0]["trials"][0]["seconds"] = json!(40.0);
    });
    assert_eq!(estimate(&project, "--trials 5 --jobs 4")["seconds"], 80.0);
    for (trials, time) in [(1, "40 seconds"), (4, "3 minutes"), (150, "100 minutes")] {
        project.costs(0, &format!("run --dry-run --trials {trials}")).says(&format!("and {time})"));
    }
}
