//! Skills, commands and rules under the home folder.

use super::*;
use crate::project::{EXAM, SKILL};

const ROOT: &str = "../home/.config/skillexam";

/// The project has a skill at the same path as the personal one.
fn with_personal_subjects(project: &Project) {
    project.sh("cp -r .claude ../home/").exits(0);
    project.skillexam(&["init", "--user", "--host", "claude-code"]).exits(0);
    let settings = SETTINGS.replace("\"./agent.sh\"", "\"echo\", \"hello\"");
    project.write(&format!("{ROOT}/skillexam.toml"), settings);
    for (name, path) in [("command", ".claude/commands/wave.md"), ("rule", ".claude/CLAUDE.md")] {
        project.write(&format!("../home/{path}"), "Say hello.\n");
        project
            .write(&format!("{ROOT}/exams/{name}.toml"), format!("subject = \"{path}\"\n{EXAM}"));
    }
}

#[test]
fn they_are_gated_from_any_project_and_the_command_works_there() {
    in_git_and_outside(|project| {
        with_personal_subjects(project);
        let session = project.session("a");
        for path in [SKILL_FILE, ".claude/commands/wave.md", ".claude/CLAUDE.md"] {
            assert_has(&session.append(&format!("../home/{path}"), "More.\n").unwrap(), "--user");
            must_examine(&session, "--user");
        }
        assert_eq!(project.files_in(&format!("{ROOT}/receipts")).len(), 3);
        assert_eq!(project.state_of(SKILL), "unexamined");
    });
}

#[test]
fn a_shell_edit_counts_from_a_folder_that_is_no_project() {
    let project = Project::with_skill();
    with_personal_subjects(&project);
    let session = project.session_in("a", &project.outside);
    session.shell(&format!("cd; {EDIT}"));
    must_examine(&session, "--user");
}

#[test]
fn one_refusal_names_the_commands_for_both_roots() {
    let project = Project::in_git();
    with_personal_subjects(&project);
    let session = project.session("a");
    session.shell(&format!("{EDIT}; cd; {EDIT}"));
    let refusal = session.is_refused();
    for command in refusal.lines().filter(|line| line.starts_with("  skillexam run")) {
        session.shell(command).exits(0);
    }
    stops_with_a_pass(&session);
}

#[test]
fn later_and_the_ratchet_reach_them() {
    let project = Project::with_skill();
    with_personal_subjects(&project);
    let session = project.session("a");
    session.shell(&format!("rm ~/{SKILL}/exam.toml"));
    assert_has(&session.is_refused(), "review --accept --user");
    session.shell("skillexam later --reason asking").exits(0);
    session.may_stop();
    project.skillexam(&["review", "--accept", "--user"]).exits(0);
    session.start_turn();
    stops_in_silence(&session);
}
