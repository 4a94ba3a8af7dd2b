//! `show`, `run --failed`, `--trials` and `--model`.

use super::*;
use crate::project::{SKILL, SKILL_FILE};
use crate::support::model::Reply;
use crate::verdicts::rig::{model_playing, played_by};

const REST: &str = "To play the rest: skillexam run --pending .claude/skills/greet";

#[test]
fn finding_out_why_an_exam_is_red_takes_no_run() {
    let project = counting(&needs("absent"));
    project.skillexam(&["run"]).exits(1);
    let status = project.costs(0, "status").stdout;
    let advice = status.lines().find_map(|it| it.strip_prefix("See why it is red: skillexam "));
    project.costs(0, advice.unwrap()).says(r#"the reply does not contain "hello""#);
}

#[test]
fn failed_plays_what_failed_last_time_and_leaves_the_rest_pending() {
    let project = counting(&(needs("hello") + &needs("warm")));
    project.costs(0, "run --failed").exits(0).says("Nothing failed last time");
    project.skillexam(&["run"]).exits(1);
    project.append(SKILL_FILE, "Be warm.\n").costs(1, "run --failed").exits(0).says(REST);
    project.skillexam(&["gate"]).exits(1);
    project.costs(0, "run --failed").exits(0);
    project.costs(1, "run --pending").exits(0);
}

#[test]
fn fewer_trials_than_the_exam_asks_for_never_cover_it() {
    let project = counting(&format!("trials = 3\n{}", needs("hello")));
    let session = project.session("s");
    session.append(SKILL_FILE, "Be warm.\n");
    project.costs(1, "run --trials 1").exits(0).says("does not cover it").says(REST);
    assert_eq!(project.state_of(SKILL), "pending");
    session.is_refused();
    project.costs(2, "run --pending").exits(0).says("3/3 passed");
    session.may_stop();
}

#[test]
fn a_failure_in_too_few_trials_is_reported_and_covers_nothing_while_the_rate_is_in_reach() {
    let project = counting(&format!("trials = 4\npass_rate = 0.5\n{}", needs("absent")));
    project.costs(1, "run --trials 1").exits(1).says("FAIL");
    assert_eq!(project.state_of(SKILL), "pending");
}

#[test]
fn a_number_of_trials_that_was_asked_for_is_played_in_full() {
    let project = counting(&(needs("hello") + &needs("absent")));
    project.costs(10, "run --trials 5").exits(1).says("5/5 passed").says("0/5 passed");
    project.costs(0, "run --trials 0").exits(2);
}

#[test]
fn a_pass_with_another_model_says_why_the_exam_is_still_red() {
    let failing = model_playing(vec![Reply::text("No.")]);
    let project = played_by("openai", &failing);
    project.skillexam(&["run"]).exits(1);
    let passing = model_playing(vec![Reply::text("hello")]);
    project.write(
        "skillexam.toml",
        project.read("skillexam.toml").replace(&failing.url(), &passing.url()),
    );
    project
        .skillexam(&["run", "--model", "other"])
        .exits(1)
        .says("an earlier run of this same content failed");
}

#[test]
fn model_takes_the_place_of_the_settings() {
    let server = model_playing(vec![Reply::text("hello")]);
    let project = played_by("openai", &server);
    project.append("skillexam.toml", "[agents.builtin]\nmodel = \"own\"\n");
    project.skillexam(&["run", "--model", "other"]).exits(0);
    assert_eq!(server.requests()[0].body["model"], "other");

    let both = "skillexam run --model other --agent builtin --agent codex";
    project.sh(both).exits(2).says("--model is for one agent");
    counting(&needs("hello")).costs(1, "run --model other").says("only labels its trials");
}
