use super::hostile;
use crate::project::{EXAM, EXAM_FILE, Project, SKILL_FILE};

const PAGE: &str = ".skillexam/report.html";

/// One skill passes, one fails, and the agent crashes on the third.
fn mixed() -> Project {
    let project = Project::with_skill();
    project.skill("rude", "Say nothing.").skill("crash", "Crash.");
    project.agent(
        r#"! grep -q Crash "$SKILLEXAM_SUBJECT/SKILL.md" && cat "$SKILLEXAM_SUBJECT/SKILL.md""#,
    );
    project
}

#[track_caller]
pub fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} next in:\n{text}")).1;
    }
}

fn make_rude(project: &Project) {
    project.write(SKILL_FILE, project.read(SKILL_FILE).replace("Say hello.", "Say nothing."));
}

#[test]
fn junit_has_an_invalid_run_as_an_error_and_not_a_failure() {
    let project = mixed();
    project.skillexam(&["run", "--report", "junit=out/exams.xml"]).exits(1).says("out/exams.xml");
    in_order(
        &project.read("out/exams.xml"),
        &[
            r#"tests="3""#,
            r#"failures="1" errors="1""#,
            "crash",
            "<error",
            "agent-error",
            "rude",
            "<failure",
            "hello",
        ],
    );
}

#[test]
fn failures_come_first() {
    let project = mixed();
    project.skillexam(&["run", "--report", "md", "--report", "HTML"]).exits(1);
    for file in [".skillexam/report.md", PAGE] {
        let parts =
            ["1 failed, 1 invalid, 1 passed", "skills/rude", "skills/crash", "skills/greet"];
        in_order(&project.read(file), &parts);
    }
}

#[test]
fn a_past_run_gives_the_same_report() {
    let project = mixed();
    let run = project.skillexam(&["run", "--json", "--report", "junit=then.xml"]).json();
    assert_eq!(run["reports"][0], "then.xml");
    project.skillexam(&["run", "greet"]).exits(0);
    let id = run["id"].as_str().unwrap();
    project.skillexam(&["report", "--list"]).exits(0).says(id);
    let again = project.skillexam(&["report", id, "--format", "junit=-"]).exits(0);
    assert_eq!(again.stdout, project.read("then.xml"));
    project.skillexam(&["report", "--format", "markdown=-"]).says("skillexam: 1 passed");
    project.skillexam(&["report", "nonesuch"]).exits(2).says("report --list");
}

#[test]
fn a_killed_run_is_not_green() {
    let project = Project::with_skill();
    let run = project.skillexam(&["run", "--json"]).exits(0).json();
    let log = format!(".skillexam/runs/{}/events.jsonl", run["id"].as_str().unwrap());
    let events = project.read(&log);
    project.write(&log, &events[..events.find(r#"{"event":"exam-finished""#).unwrap() + 9]);
    assert_eq!(project.skillexam(&["report", "--json"]).exits(0).json()["outcome"], "invalid");
    project.skillexam(&["report", "--format", "junit=-"]).says(r#"errors="1""#).says("greets");
}

#[test]
fn a_run_that_leaves_out_a_broken_exam_is_not_green() {
    let project = Project::with_skill();
    project.skill("other", "Say hello.").write(EXAM_FILE, "nonsense =");
    let run = project.skillexam(&["run", "--json", "--report", "junit=j.xml"]).exits(2).json();
    assert_eq!(run["outcome"], "invalid");
    assert!(run["broken"][0].as_str().unwrap().contains(EXAM_FILE));
    in_order(&project.read("j.xml"), &[r#"errors="1""#, "broken-exam"]);
    project.sh("rm -r .skillexam/copies").exits(0);
    project.skillexam(&["report", "--format", "md=-"]).says("1 passed, 1 broken exam");
}

#[test]
fn a_bad_request_is_refused_before_anything_runs() {
    let project = Project::with_skill();
    for (request, why) in
        [("pdf", "junit"), ("html=", "path"), ("html=.claude", "is a folder"), ("md=-", "stdout")]
    {
        project.skillexam(&["run", "--report", request]).exits(2).says(why);
    }
    project
        .skillexam(&["run", "--report", "md=a", "--report", "html=./a"])
        .exits(2)
        .says("same place");
    project.skillexam(&["report"]).exits(2).says("skillexam run");
}

#[test]
fn the_diff_comes_from_the_local_copy_and_is_of_what_was_examined() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    make_rude(&project);
    project.skillexam(&["run"]).exits(1);
    project.append(SKILL_FILE, "A later edit.\n");
    project.skillexam(&["report"]).exits(0);
    let page = project.read(PAGE);
    in_order(
        &page,
        &[
            "mark pass",
            r#""edit">edit"#,
            "mark fail",
            r#""removed">Say hello."#,
            r#""added">Say nothing."#,
        ],
    );
    assert!(!page.contains("A later edit."));
}

#[test]
fn the_diff_comes_from_git_where_there_is_no_copy() {
    let project = Project::in_git();
    project.skillexam(&["run"]).exits(0);
    project.commit().append(SKILL_FILE, "Between.\n").commit().sh("rm -r .skillexam").exits(0);
    make_rude(&project);
    project.skillexam(&["run", "--receipts", "../fresh", "--report", "html"]).exits(1);
    in_order(
        &project.read(PAGE),
        &["mark pass", "mark fail", r#""removed">Say hello."#, r#""added">Between."#],
    );
}

#[test]
fn the_page_says_what_it_cannot_show() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    project.sh("rm -r .skillexam").exits(0);
    make_rude(&project);
    project.skillexam(&["run"]).exits(1);
    project.sh("rm -r .skillexam/runs/*/greet*").exits(0);
    project.skillexam(&["report"]).exits(0);
    in_order(&project.read(PAGE), &["There is no diff", "missing or damaged"]);
}

#[test]
fn an_edit_to_the_exam_is_marked_as_one() {
    let project = Project::with_skill();
    project.skillexam(&["run"]).exits(0);
    project.append(EXAM_FILE, &EXAM.replace("greets", "again"));
    project.skillexam(&["run", "--report", "html"]).exits(0);
    in_order(&project.read(PAGE), &[">exam edit<", "(this run)", "Unchanged since its last pass"]);
}

#[test]
fn a_secret_is_masked_in_the_diff() {
    let project = Project::with_skill();
    project.set_env("MY_TOKEN", "not-a-real-secret-1234").skillexam(&["run"]).exits(0);
    project.append(SKILL_FILE, "Use not-a-real-secret-1234.\n");
    project.skillexam(&["run", "--report", "html"]).exits(0);
    assert!(project.read(PAGE).contains(r#""added">Use [masked secret: MY_TOKEN]"#));
    assert!(!project.read(PAGE).contains("not-a-real"));
}

#[test]
fn text_stays_text_in_every_format() {
    let project = hostile::project();
    project
        .skillexam(&[
            "run",
            "--report",
            "html=r.html",
            "--report",
            "md=r.md",
            "--report",
            "junit=r.xml",
        ])
        .exits(1);
    for file in ["r.html", "r.md", "r.xml"] {
        let report = project.read(file);
        for markup in ["<script", "<img", "<i>", "<!--", "]]>", "\u{1b}", "\u{7}", "\u{202e}"] {
            assert!(!report.contains(markup), "{markup:?} is in {file}");
        }
    }
    in_order(
        &project.read("r.html"),
        &["<mark", r#"class="fail">"#, "script", "</mark>", "Waivers (1)", r"\u{1b}"],
    );
    assert!(project.read("r.md").contains(r#"&lt;i&gt;a&amp;b"\|c"#));
    assert!(!project.read("r.md").contains("http://"));
    assert!(!project.read("r.xml").contains('\u{ffff}'));
}

#[test]
fn markdown_fits_in_a_comment_however_many_scenarios_there_are() {
    let project = Project::with_skill();
    let id = "a-long-name-".repeat(4);
    let exam = (0..400)
        .map(|n| format!("[[scenario]]\nid = \"{id}{n}\"\nprompt = \"p\"\ncriteria = []\n"));
    project.write(EXAM_FILE, exam.collect::<String>());
    project.skillexam(&["run", "--report", "md=r.md"]).exits(3);
    in_order(&project.read("r.md"), &["400 invalid", "Left out for length"]);
    assert!(project.read("r.md").len() < 65_536);
}

#[test]
fn a_report_whose_folder_cannot_be_made_says_what_to_do() {
    let project = Project::with_skill();
    let run = project.skillexam(&["run", "--report", "html=skillexam.toml/report.html"]);
    run.exits(2).says("a path that you can write to");
}

#[test]
fn deleting_past_runs_and_copies_changes_no_result() {
    let project = Project::in_git();
    project.skillexam(&["run"]).exits(0);
    project.sh("rm -r .skillexam/runs .skillexam/copies").exits(0);
    project.skillexam(&["gate", "--all"]).exits(0);
    project.skillexam(&["run", "--report", "html"]).exits(0);
}
