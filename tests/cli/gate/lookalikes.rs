//! A session's own work that looks like somebody else's, and the other way round.

use super::ownership::{NOTES, after, put_off, with_a_teammate};
use super::*;
use crate::project::{SKILL, SKILL_FILE};

#[test]
fn typing_what_another_branch_has_is_an_edit_and_copying_its_commit_is_none() {
    let typed = format!("echo Theirs. >> {NOTES}; git add -A");
    let taken = format!("git checkout theirs -- {NOTES}");
    for (line, is_own) in [
        (typed.as_str(), true),
        (&taken, true),
        ("git merge -q --squash theirs", false),
        ("sh -c 'git cherry-pick -n theirs'", false),
    ] {
        let project = with_a_teammate("true");
        let session = after(&project, &[&format!("{line}; git commit -qm more")]);
        if is_own { must_examine(&session, SKILL) } else { stops_in_silence(&session) }
    }
}

#[test]
fn typing_what_a_stash_has_is_an_edit_and_applying_it_is_none() {
    for (line, is_own) in [(&*format!("{EDIT}; git add -A"), true), ("git stash apply -q", false)] {
        let project = Project::in_git();
        project.sh(&format!("{EDIT}; git stash -q")).exits(0);
        let session = after(&project, &[line]);
        if is_own { must_examine(&session, SKILL) } else { stops_in_silence(&session) }
    }
}

#[test]
fn a_script_is_asked_about_a_step_that_git_has_no_record_of() {
    for (steps, is_recorded) in [
        ("git merge -q --squash theirs; git commit -qm squashed", false),
        ("git merge -q --squash theirs", true),
        ("git cherry-pick theirs", true),
        ("git stash pop -q", true),
    ] {
        let project = with_a_teammate("true");
        project.sh(&format!("{EDIT}; git stash -q; echo '{steps}' > ../land")).exits(0);
        let session = after(&project, &["sh ../land"]);
        if is_recorded { stops_in_silence(&session) } else { must_examine(&session, SKILL) }
    }
}

#[test]
fn an_edit_that_is_examined_in_its_own_call_stays_settled_in_another_worktree() {
    let project = Project::in_git();
    project.sh("git worktree add -q ../tree").exits(0);
    let session = project.session("a");
    session.shell(&format!("cd ../tree; {EDIT}; git commit -qam mine")).exits(0);
    session
        .shell(&format!(
            "cd ../tree; echo More. >> {SKILL_FILE}; git commit -qam more; skillexam run"
        ))
        .exits(0);
    session.shell("git merge -q tree").exits(0);
    session.may_stop();
}

#[test]
fn a_result_for_a_similar_commit_in_another_worktree_settles_no_draft() {
    let project = with_a_teammate("true");
    project.sh("git worktree add -q ../tree").exits(0);
    project.write(NOTES, "Trimmed.\n");
    let session = after(&project, &[&format!(": > {NOTES}")]);
    put_off(&session);
    let other = project.session_in("b", &project.outside.join("tree"));
    other.shell(&format!("echo Other. > {NOTES}; git commit -qam other; skillexam run")).exits(0);
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn taking_out_a_line_that_was_written_and_committed_since_the_last_look() {
    let project = with_a_teammate("true");
    let (first, second) = (project.session("a"), project.session("b"));
    first.append(NOTES, "Two.\n");
    second.shell(&format!("git commit -qam two; echo One. > {NOTES}")).exits(0);
    must_examine(&second, SKILL);
}

#[test]
fn a_commit_in_a_passing_worktree_that_does_what_a_persons_draft_does() {
    let project = Project::in_git();
    project.sh(EDIT).exits(0);
    let work = format!("git worktree add -q ../tree; (cd ../tree; {EDIT}; git commit -qam mine)");
    let calls = [&format!("{work}; git worktree remove ../tree"), "git checkout -qf tree"];
    must_examine(&after(&project, &calls), SKILL);
}
