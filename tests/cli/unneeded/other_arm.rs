//! The other arm of `--against` is paid for once.

use super::*;
use crate::project::SKILL_FILE;
use crate::verdicts::rig::{judge_saying, judge_table};

const NONE: &str = "run --against none";

#[test]
fn against_none_again_after_an_edit_takes_3_runs_for_3_scenarios() {
    let project = counting(&three_scenarios());
    let first = project.costs(6, &format!("{NONE} --json")).exits(0).json();
    project.append(SKILL_FILE, "Be warm.\n");
    assert_eq!(project.costs(0, &format!("{NONE} --dry-run --json")).json()["trials"], 3);
    let again = project.costs(3, &format!("{NONE} --json")).exits(0).says("Reusing").json();
    let criteria = |run: &serde_json::Value| run["exams"][0]["comparison"]["criteria"].clone();
    assert_eq!(criteria(&again), criteria(&first));
    assert_eq!(project.receipt_count(), 2);
    project.costs(6, &format!("{NONE} --fresh")).exits(0).never_says("Reusing");
    project.costs(0, "run --fresh").exits(2);
}

#[test]
fn a_run_has_its_own_copy_of_the_kept_transcripts_and_files() {
    let project = counting(&needs("hello"));
    project.append("agent.sh", "echo noted > note.txt\n");
    let first = project.costs(2, &format!("{NONE} --json")).json();
    project.costs(1, NONE);
    std::fs::remove_dir_all(project.path(".skillexam/runs").join(first["id"].as_str().unwrap()))
        .unwrap();
    let files = project.files_in(".skillexam/runs");
    for ending in ["baseline-1.json", "baseline-1.files/note.txt"] {
        assert!(files.iter().any(|file| file.to_string_lossy().ends_with(ending)), "{files:?}");
    }
    project.costs(1, NONE);
    project.sh("rm -r .skillexam/runs").exits(0);
    project.costs(2, NONE);
}

#[test]
fn it_is_kept_by_scenario_version_and_model_and_topped_up() {
    let project = counting(&needs("hello"));
    project.costs(2, NONE);
    project.append(SKILL_FILE, "Be warm.\n").costs(2, "run --against HEAD");
    project.append(SKILL_FILE, "Smile.\n").costs(1, "run --against HEAD");
    project.commit().costs(2, "run --against HEAD");
    project.costs(2, &format!("{NONE} --model other"));
    project.costs(3 + 2, &format!("{NONE} --trials 3"));
    project.costs(1, NONE);
    project.costs(3, &format!("{NONE} --trials 3"));
    project.replace(EXAM_FILE, "use hello", "use Say").costs(2, NONE);
}

#[test]
fn another_judge_replays_only_what_is_judged() {
    let server = judge_saying("pass");
    let judged = "[[scenario]]\nid = \"a\"\nprompt = \"use hello\"\ncriteria = [\"It greets.\"]\n";
    let project = counting(&(needs("hello") + judged));
    project.append("skillexam.toml", &judge_table("openai", &server)).costs(4, NONE).exits(0);
    project.costs(2, NONE).exits(0);
    project.replace("skillexam.toml", "scripted-judge", "another").costs(3, NONE).exits(0);
}

#[test]
fn an_invalid_trial_is_not_kept() {
    let project = counting(&needs("hello"));
    project.append("agent.sh", "test -f \"$text\"\n").costs(2, NONE).exits(3);
    project.append("agent.sh", "true\n").costs(2, NONE).exits(0);
}
