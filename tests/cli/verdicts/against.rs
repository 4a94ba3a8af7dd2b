//! `run --against`: whether the exam tests anything.

use serde_json::Value;

use super::rig::{HELLO, scenario};
use crate::project::{EXAM_FILE, Project, SKILL, SKILL_FILE};

const AGENT: &str = r#"echo Ada; cat "$SKILLEXAM_SUBJECT/SKILL.md" 2>/dev/null; true"#;
const NAME: &str = r#"{ id = "name", reply = { contains = "Ada" } }"#;

fn shifts(run: &Value) -> Vec<&str> {
    let criteria = run["exams"][0]["comparison"]["criteria"].as_array().unwrap();
    criteria.iter().map(|criterion| criterion["shift"].as_str().unwrap()).collect()
}

#[test]
fn against_none_shows_what_passes_either_way_and_its_failures_do_not_count() {
    let project = Project::with_skill();
    project.agent(AGENT).write(EXAM_FILE, scenario("greets", &format!("{HELLO}, {NAME}")));
    let run = project.skillexam(&["run", "--against", "none", "--json"]).exits(0).json();
    assert_eq!(shifts(&run), ["better", "passes-either-way"]);
    assert_eq!(run["exams"][0]["scenarios"][0]["counted"], 1);
    assert_eq!((project.state_of(SKILL).as_str(), project.receipt_count()), ("passed", 1));
}

#[test]
fn against_a_commit_shows_what_got_worse_or_that_the_change_is_not_covered() {
    let project = Project::in_git();
    project.append(SKILL_FILE, "Be warm.\n");
    project.skillexam(&["run", "--against", "HEAD"]).exits(0).says("The change is not covered");
    project.skill("greet", "Say goodbye.");
    let run = project
        .skillexam(&["run", "--against", "HEAD", "--json"])
        .exits(1)
        .never_says("not covered");
    assert_eq!(shifts(&run.json()), ["worse"]);
    project.skill("greet", "Say hello.");
    assert_ne!(project.state_of(SKILL), "passed", "the old version's arm left no receipt");
}

#[test]
fn the_old_version_has_its_files_as_a_checkout_would_and_not_as_a_filter_stores_them() {
    let project = Project::in_git();
    let filter =
        "git config filter.shift.clean 'tr a-y b-z'; git config filter.shift.smudge 'tr b-z a-y'";
    project.sh(filter).exits(0);
    project.agent(r#"cat "$SKILLEXAM_SUBJECT/word.bin""#);
    project.write(".gitattributes", "*.bin filter=shift\n");
    project.write(&format!("{SKILL}/word.bin"), "hello").commit().append(SKILL_FILE, "Be warm.\n");
    let run = project.skillexam(&["run", "--against", "HEAD", "--json"]).exits(0).json();
    assert_eq!(shifts(&run), ["passes-either-way"]);
}

#[test]
fn an_outage_in_the_other_arm_leaves_the_comparison_open() {
    let project = Project::with_skill();
    let run =
        project.skillexam(&["run", "--against", "none", "--json"]).exits(3).says("incomplete");
    assert_eq!(shifts(&run.never_says("not covered").json()), ["unknown"]);
}

fn with_trials(trials: usize) -> Project {
    let project = Project::in_git();
    let exam = format!("trials = {trials}\n{}", scenario("greets", HELLO));
    project.agent(AGENT).write(EXAM_FILE, exam);
    project
}

#[test]
fn a_difference_that_may_be_chance_is_called_a_lean_in_every_format() {
    let project = with_trials(3);
    let run = ["run", "--against", "none", "--report", "md=r.md", "--report", "html=r.html"];
    let run = project.skillexam(&run).exits(0).says("(0/3 without, 3/3 with; 4 trials would tell)");
    let page = project.read("r.html").split_once("<body>").unwrap().1.to_owned();
    for report in [run.stdout, project.read("r.md"), page] {
        assert!(report.contains("leans up") && !report.contains("better"), "{report}");
        assert!(report.contains("run .claude/skills/greet --against none --trials 4"), "{report}");
    }
    let run = project.skillexam(&["report", "--json"]).json();
    let comparison = &run["exams"][0]["comparison"];
    assert_eq!((shifts(&run), &comparison["covered"]), (vec!["better"], &Value::Bool(true)));
    let test = &comparison["criteria"][0]["test"];
    assert_eq!((&test["significant"], &test["trials_needed"]), (&false.into(), &4.into()));
    assert_eq!(comparison["baseline_trials"]["greets"][2]["outcome"], "fail");
}

#[test]
fn four_trials_can_show_that_it_is_better() {
    let run = with_trials(4).skillexam(&["run", "--against", "none"]).exits(0);
    run.says("better").says("(0/4 without, 4/4 with; p = 0.029)").never_says("--trials");
}

/// An arm that stopped at its first failure would look worse than it is.
#[test]
fn a_comparison_plays_every_trial_of_both_arms_although_the_outcome_is_settled() {
    let project = with_trials(5);
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("hello", "goodbye"));
    let run = project.skillexam(&["run", "--against", "HEAD", "--jobs", "1"]).exits(1);
    run.says("worse").says("(5/5 then, 0/5 now; p = 0.008)");
}
