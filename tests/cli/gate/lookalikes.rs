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

#[test]
fn a_squash_of_a_branch_that_the_same_call_deletes() {
    let project = Project::in_git();
    let theirs = format!("git worktree add -q ../theirs; cd ../theirs; {EDIT}; git commit -qam it");
    project.sh(&format!("({theirs}); git worktree remove ../theirs")).exits(0);
    stops_in_silence(&after(&project, &["git merge -q --squash theirs; git branch -qD theirs"]));
}

#[test]
fn a_reset_brings_what_it_undoes_unless_it_is_hard() {
    let trim = format!("echo One. > {NOTES}");
    let retype = format!("git reset -q --hard main; {trim}");
    for (line, is_own) in [("git reset -q --soft HEAD~", false), (&retype, true)] {
        let project = with_a_teammate("true");
        project.sh("git merge -q theirs; git checkout -q theirs").exits(0);
        project.sh(&format!("{trim}; git commit -qam back; git checkout -q main")).exits(0);
        let session = after(&project, &[&format!("git checkout -q theirs; {line}")]);
        if is_own { must_examine(&session, SKILL) } else { stops_in_silence(&session) }
    }
}

#[test]
fn a_rebase_whose_resolution_gives_the_version_of_an_earlier_commit() {
    let project = Project::in_git();
    project.write(NOTES, "One.\nTwo.\n").commit().sh("git checkout -qb theirs").exits(0);
    project.write(NOTES, "One.\n").commit().sh("git checkout -q main").exits(0);
    project.append(SKILL_FILE, "More.\n").commit().write(NOTES, "Two.\n");
    project.sh("git commit -qam 'Drop the first line'").exits(0);
    let resolve = format!("sed -i.swp '/^[<=>]/d' {NOTES}; git add {NOTES}");
    let line = format!("git rebase theirs; {resolve}; GIT_EDITOR=true git rebase --continue");
    must_examine(&after(&project, &[&line]), SKILL);
}

#[test]
fn a_stash_that_restores_only_its_untracked_files() {
    let project = Project::in_git();
    project.write(NOTES, "One.\n").write("README", "Hi.\n").sh("git add README").exits(0);
    project.sh(&format!("git commit -qm hi; {EDIT}; echo Old. > README; git stash -qu")).exits(0);
    stops_in_silence(&after(&project, &["echo New. > README; ! git stash pop -q"]));
    assert_eq!(project.read(NOTES), "One.\n");
}

#[test]
fn a_removal_that_comes_with_a_merge_which_has_halted_elsewhere() {
    let project = with_a_teammate("echo Theirs. > README");
    project.write("README", "Ours.\n").commit();
    let trim = format!("git checkout -q theirs; echo One. > {NOTES}; git commit -qam less");
    let session = after(&project, &[&format!("{trim}; git checkout -q main")]);
    stops_in_silence(&session);
    session.start_turn();
    session.shell("! git merge theirs").exits(0);
    must_examine(&session, SKILL);
}
