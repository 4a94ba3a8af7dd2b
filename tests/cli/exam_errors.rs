//! A wrong exam or settings file gets its line and its fix.

use crate::project::{EXAM, EXAM_FILE, Project};

const HEAD: &str = "[[scenario]]\nid = 'a'\nprompt = 'Go.'\n";

#[test]
fn a_wrong_exam_names_the_line_and_the_fix() {
    let project = Project::with_skill();
    for (exam, line, says) in [
        (format!("trails = 3\n{HEAD}"), 1, "did you mean `trials`?"),
        (
            format!("{HEAD}criteria = [\n{{ not_caled = {{ role = 'web' }} }}]"),
            5,
            "did you mean `not_called`?",
        ),
        (
            format!("{HEAD}criteria = [{{ file = {{ path = 'a', contain = 'b' }} }}]"),
            4,
            "did you mean `contains`?",
        ),
        (
            format!("{HEAD}criteria = [{{ called = {{ role = 'shel' }} }}]"),
            4,
            "did you mean `shell`?",
        ),
        (format!("{HEAD}invoke = 'Auto'"), 4, "did you mean `auto`?"),
        (
            format!("{HEAD}criteria = [{{ reply = {{ matches = '(' }} }}]"),
            4,
            "not a regular expression",
        ),
        (format!("{HEAD}criteria = [{{ reply = {{}} }}]"), 4, "`reply` needs"),
        (format!("{HEAD}criteria = [{{ reply = {{ contains = '' }} }}]"), 4, "give some text"),
        (format!("{HEAD}criteria = [{{ id = 'x' }}]"), 4, "exactly one of"),
        (format!("{HEAD}criteria = [{{ judge = 'x', command = ['true'] }}]"), 4, "exactly one of"),
        (format!("{HEAD}files = {{ '../x' = '' }}"), 4, "leads outside"),
        (format!("{HEAD}fixture = 'exam/none'"), 2, "no fixture folder"),
        (
            format!("{HEAD}criteria = [{{ command = ['{{exam}}/none.sh'] }}]"),
            2,
            "nothing at `{exam}/none.sh`",
        ),
        (format!("{HEAD}\n{HEAD}"), 6, "two scenarios have the id `a`"),
        (format!("covers = ['gone.py']\n{HEAD}"), 1, "does not exist"),
        (format!("pass_rate = 80\n{HEAD}"), 1, "such as 0.8"),
        ("[[scenario]]\nid = 'a'\n".to_owned(), 1, "`prompt` is missing"),
        ("\n\n[[scenario]\n".to_owned(), 3, "error"),
    ] {
        project.write(EXAM_FILE, &exam);
        project.skillexam(&["run"]).exits(2).says(&format!("{EXAM_FILE}:{line}:")).says(says);
    }
}

#[test]
fn wrong_settings_name_the_line_and_the_fix() {
    let project = Project::with_skill();
    for (settings, says) in [
        ("[agent]\nuse = 'claude'", "did you mean `claude-code`?"),
        ("[run]\ntimeout = 'soon'", "such as \"90s\""),
        ("[run]\njobs = 0", "from 1 to 256"),
    ] {
        project.write("skillexam.toml", settings);
        project.skillexam(&["status"]).exits(2).says("skillexam.toml:2:").says(says);
    }
}

#[test]
fn a_central_exam_must_name_a_subject_that_exists() {
    let project = Project::with_skill();
    project.write("exams/a.toml", EXAM);
    project.skillexam(&["list"]).exits(2).says("does not say what it examines");
    project.write("exams/a.toml", format!("subject = 'skills/gone'\n{EXAM}"));
    project
        .skillexam(&["list"])
        .exits(2)
        .says("exams/a.toml:1:")
        .says("no skill or file at `skills/gone`");
}

#[test]
fn one_broken_exam_does_not_stop_the_others_and_never_exits_0() {
    let project = Project::with_skill();
    project.skill("other", "Say hello.").write(EXAM_FILE, "[[scenario");
    project.skillexam(&["run"]).exits(2).says("1 passed");
    assert_eq!(project.state_of(".claude/skills/other"), "passed");
    project.skillexam(&["gate", "--all"]).exits(2);
}
