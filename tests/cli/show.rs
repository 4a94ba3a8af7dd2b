//! Looking at a result costs no agent run.

use serde_json::{Value, json};

use crate::project::{EXAM, EXAM_FILE, PARROT, Project, SETTINGS, SKILL, SKILL_FILE};

const SHOW: &str = "skillexam show .claude/skills/greet";

/// Its exam has failed, and the agent left two files.
fn red() -> Project {
    let project = Project::in_git();
    project.append("skillexam.toml", "confirm = 0\n").skill("greet", "Say \x1b[31mnothing.");
    project.agent(&format!("echo draft > note.md; printf '\\0\\1' > chart.png; {PARROT}"));
    project.skillexam(&["run"]).exits(1).says(&format!("{SHOW} --scenario greets"));
    project
}

fn results(project: &Project, args: &[&str]) -> Vec<Value> {
    let shown = project.skillexam(&[&["show", "--json"], args].concat()).exits(0).json();
    shown["results"].as_array().unwrap().clone()
}

fn outcomes(project: &Project, args: &[&str]) -> Vec<Value> {
    results(project, args).iter().map(|result| result["outcome"].clone()).collect()
}

#[test]
fn it_prints_the_reason_the_transcript_and_the_files_and_runs_nothing() {
    let project = red();
    project.agent("touch started");
    let runs = project.files_in(".skillexam/runs");
    for args in [&["show"][..], &["show", "greet"], &["show", "--scenario", "greets"]] {
        let shown = project.skillexam(args).exits(0).says(r#"does not contain "hello""#);
        let shown = shown.says("| Greet Ada.").says(r"| Say \u{1b}[31mnothing.").says("| draft");
        shown.says("chart.png (2 bytes)").never_says("\x1b").never_says("edited since");
    }
    let kept = &results(&project, &[])[0]["files"][1]["kept"];
    assert_eq!(project.read(kept.as_str().unwrap()), "draft\n");
    assert_eq!(project.files_in(".skillexam/runs"), runs);
}

#[test]
fn every_failure_names_it() {
    let project = red();
    project.append("skillexam.toml", "[gate]\nrequire = \"pass\"\n");
    for command in
        ["status", "gate", "run --pending", "report --format md=-", "report --format junit=-"]
    {
        project.sh(&format!("skillexam {command}")).says(SHOW).never_says(".json");
    }
    let session = project.session("a");
    session.append(SKILL_FILE, "Be brief.\n");
    session.shell("skillexam run --pending").exits(1);
    assert!(session.is_refused().contains(SHOW));
}

#[test]
fn it_finds_the_run_that_explains_the_present_standing() {
    let project = red();
    let first = results(&project, &[])[0]["run"].as_str().unwrap().to_owned();
    project.skillexam(&["run", "--pending"]).exits(1).says("[receipt]");
    assert_eq!(results(&project, &[])[0]["run"], first);

    project.agent("echo hello").skillexam(&["run"]).exits(1).says("FLAKY");
    assert_eq!(outcomes(&project, &["greet"]), ["fail", "flaky"]);

    let broken = project.read(SKILL_FILE);
    project.append(SKILL_FILE, "Say hello.\n").skillexam(&["show"]).says("edited since");
    project.skillexam(&["run"]).exits(0);
    assert_eq!(outcomes(&project, &["greet"]), ["pass"]);
    assert_eq!(outcomes(&project, &["--run", &first]), ["fail"]);
    assert_eq!(outcomes(project.write(SKILL_FILE, broken), &["greet"]), ["fail", "flaky"]);
}

#[test]
fn a_receipt_stands_in_for_a_run_on_another_machine() {
    let project = red();
    let run = results(&project, &[])[0]["run"].as_str().unwrap().to_owned();
    project.sh("rm -r .skillexam").exits(0);
    for args in [&["show"][..], &["show", "greet", "--run", &run]] {
        let shown = project.skillexam(args).exits(0).says("not on this machine");
        shown.says("FAIL").says("hello: reply").says("receipts/failed/");
    }
    assert_eq!(results(&project, &[])[0]["criteria"][0]["verdict"], "fail");
}

#[test]
fn many_failures_come_without_transcripts_until_one_is_named() {
    let project = red();
    project.write(EXAM_FILE, ["a", "b", "c", "d"].map(|id| EXAM.replace("greets", id)).concat());
    project.skillexam(&["run"]).exits(1);
    let shown = project.skillexam(&["show"]).exits(0).never_says("Transcript");
    let shown = shown.says(&format!("{SHOW} --scenario a"));
    assert_eq!(shown.stdout.matches("does not contain").count(), 4);
    project.skillexam(&["show", SKILL, "--scenario", "d"]).exits(0).says("Transcript");
}

#[test]
fn what_is_not_saved_is_an_error_with_the_next_command() {
    let project = Project::with_skill();
    project.skillexam(&["show", "greet"]).exits(2).says("`skillexam run greet` makes one");
    project.skillexam(&["run"]).exits(0);
    project.skillexam(&["show", "--scenario", "greet"]).exits(2).says("did you mean `greets`?");
    project.skillexam(&["show", "--run", "../x"]).exits(2).says("skillexam report --list");
    project.sh("rm .skillexam/runs/*/*/*.json").exits(0);
    project.skillexam(&["show"]).exits(0).says("transcript is missing");
}

#[test]
fn list_and_status_fold_subjects_with_no_exam_unless_asked() {
    let project = Project::with_skill();
    for name in ["a", "b", "c", "d"] {
        project.write(&format!(".claude/commands/{name}.md"), "Do it.\n");
    }
    for command in ["list", "status"] {
        let folded = project.skillexam(&[command]).exits(0).says(SKILL);
        folded.says("4 subjects: a.md, b.md, c.md, …").never_says("d.md");
        for asking in ["--all", ".claude"] {
            project.skillexam(&[command, asking]).exits(0).says(".claude/commands/d.md");
        }
        let json = project.skillexam(&[command, "--json"]).json();
        assert_eq!(json["subjects"].as_array().unwrap().len(), 5);
    }
}

#[test]
fn a_long_transcript_keeps_its_evidence_and_many_passes_are_only_counted() {
    let project = Project::with_skill();
    let settings = SETTINGS.replace("[run]", "format = \"jsonl\"\n[run]\nconfirm = 0");
    let call = |command: &str| {
        let output = "a line\n".repeat(200) + "the end of " + command;
        json!({ "type": "tool", "role": "shell", "input": { "command": command }, "output": output })
    };
    let steps = [json!({ "type": "skill", "name": "greet" }), call("ls"), call("rm")];
    project.write("skillexam.toml", settings);
    project.write("steps.jsonl", steps.map(|step| format!("{step}\n")).concat());
    project.agent(&format!("cat '{}'", project.path("steps.jsonl").display()));
    let scenario = |id: &str, check: &str| {
        let criterion = format!(r#"{check} = {{ role = "shell", input = "rm" }}"#);
        EXAM.replace("greets", id).replace(r#"reply = { contains = "hello" }"#, &criterion)
    };
    let passes = (0..13).map(|number| scenario(&format!("s{number}"), "called"));
    project.write(EXAM_FILE, passes.collect::<String>() + &scenario("keeps", "not_called"));
    project.skillexam(&["run"]).exits(1);

    let shown = project.skillexam(&["show"]).exits(0).says("PASS 13 results");
    shown.says("(199 more lines)").says("the end of rm").never_says("the end of ls");
    project.skillexam(&["show", "--json"]).says("the end of ls");
}
