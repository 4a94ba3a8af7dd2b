//! A session owns its changes wherever git takes them, and none that git brings. The random
//! histories in `tests/histories` cover the lines of a skill; these are the named cases, and the
//! ratchet's.

use super::*;
use crate::project::{EXAM_FILE, SKILL, SKILL_FILE, printed_command};

pub const NOTES: &str = ".claude/skills/greet/notes.md";

/// The branch `theirs` adds a line to the skill's notes, after whatever `more` does.
pub fn with_a_teammate(more: &str) -> Project {
    let project = Project::in_git();
    project.write(EXAM_FILE, STRICT_EXAM).write(NOTES, "One.\n").write("README", "Hi.\n").commit();
    project.sh(&format!("git checkout -qb theirs; {more}\necho Theirs. >> {NOTES}")).exits(0);
    project.commit().sh("git checkout -q main").exits(0);
    project
}

/// Each line is a shell call of a new session's.
pub fn after<'a>(project: &'a Project, lines: &[&str]) -> Session<'a> {
    let session = project.session("a");
    lines.iter().for_each(|line| drop(session.shell(line).exits(0)));
    session
}

pub fn put_off(session: &Session) {
    session.shell("skillexam later --reason asking").exits(0);
    session.may_stop();
}

#[test]
fn a_merge_with_a_conflict_elsewhere_brings_no_edit_and_no_loosening() {
    let (merge, resolve) = ("! git merge theirs", "echo Both. > README; git commit -qam merge");
    for calls in [vec![merge, resolve], vec![&format!("{merge}; {resolve}")]] {
        let project = with_a_teammate(&format!("{LOOSEN}; echo Theirs. > README"));
        project.write("README", "Ours.\n").commit();
        stops_in_silence(&after(&project, &calls));
    }
}

#[test]
fn an_edit_in_the_same_call_as_a_pull_answers_only_for_its_own_loosenings() {
    let project = with_a_teammate(LOOSEN);
    let session = after(&project, &[&format!("git pull -q . theirs; {EDIT}")]);
    assert!(!session.is_refused().contains("polite"));

    let project = with_a_teammate("true");
    let session = after(&project, &[&format!("git pull -q . theirs; {LOOSEN}")]);
    assert_has(&session.is_refused(), "criterion polite");
}

#[test]
fn a_pull_or_a_checkout_leaves_a_persons_draft_the_persons() {
    for draft in [EDIT, "echo Mine. > .claude/skills/greet/draft.md"] {
        for line in
            ["git pull -q . theirs", "git checkout -q theirs", "git merge -q --squash theirs"]
        {
            let project = with_a_teammate("true");
            project.sh(draft).exits(0);
            stops_in_silence(&after(&project, &[line]));
        }
    }
}

#[test]
fn a_pull_of_a_file_that_git_stores_through_a_filter() {
    let project = Project::in_git();
    let filter =
        "git config filter.shift.clean 'tr a-y b-z'; git config filter.shift.smudge 'tr b-z a-y'";
    project.sh(filter).exits(0);
    project.write(".gitattributes", "notes.md filter=shift\n").write(NOTES, "one\n").commit();
    project.sh(&format!("git checkout -qb theirs; echo two > {NOTES}")).exits(0);
    project.commit().sh(&format!("git checkout -q main; {EDIT}")).exits(0);
    let session = after(&project, &["git pull -q . theirs"]);
    stops_in_silence(&session);

    session.start_turn();
    session.shell(&format!("echo three > {NOTES}; git commit -qam three")).exits(0);
    must_examine(&session, SKILL);
}

#[test]
fn an_edit_that_is_stashed_counts_when_anyone_brings_it_back() {
    let project = with_a_teammate("true");
    let session = after(&project, &[EDIT, "git stash -q && git pull -q . theirs"]);
    stops_in_silence(&session);
    project.sh("git stash pop -q").exits(0);
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn a_line_taken_out_of_an_untracked_file_beside_a_stash() {
    let project = Project::in_git();
    project.write(NOTES, "One.\nTwo.\n").sh(EDIT).exits(0);
    must_examine(&after(&project, &[&format!("git stash -q; echo One. > {NOTES}")]), SKILL);
}

#[test]
fn popping_a_persons_stash() {
    let project = Project::in_git();
    project.sh(&format!("{EDIT}; git stash -q")).exits(0);
    stops_in_silence(&after(&project, &["git stash pop -q"]));
}

#[test]
fn part_of_what_a_persons_stash_does_is_not_that_stash() {
    let take_one = format!("sed -i.swp /One/d {NOTES}; git commit -qam one");
    for line in [take_one, format!("git stash pop -q; echo Two. >> {NOTES}")] {
        let project = Project::in_git();
        project.write(NOTES, "One.\nTwo.\nThree.\n").commit();
        project.write(NOTES, "Three.\n").sh("git stash -q").exits(0);
        must_examine(&after(&project, &[&line]), SKILL);
    }
}

#[test]
fn a_stash_or_a_squash_that_removes_a_line_which_another_file_has_too() {
    for (keep, bring) in [
        ("git stash -q", "git stash pop -q"),
        (
            "git checkout -qb theirs; git commit -qam two; git checkout -q main",
            "git merge -q --squash theirs; git commit -qm squashed",
        ),
    ] {
        let project = Project::in_git();
        project.write(NOTES, "One.\nBe warm.\n").sh(EDIT).exits(0);
        project.commit().write(NOTES, "One.\nTwo.\n").sh(keep).exits(0);
        stops_in_silence(&after(&project, &[bring]));
    }
}

#[test]
fn a_line_taken_out_of_a_draft_that_is_committed_and_then_loses_its_other_line() {
    let project = with_a_teammate("true");
    project.append(NOTES, "Kept.\nTrimmed.\n");
    let session = after(&project, &[&format!("sed -i.swp /Trimmed/d {NOTES}")]);
    put_off(&session);
    project.commit().write(NOTES, "One.\nOther.\n");
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn a_line_taken_out_of_a_draft_that_only_removes_lines_outlasts_a_rebase() {
    let project = Project::in_git();
    project.append(SKILL_FILE, "Old.\n").commit().sh("git checkout -qb theirs").exits(0);
    project.write("README", "Theirs.\n").commit().sh("git checkout -q main").exits(0);
    project.sh(&format!("sed -i.swp s/Old/New/ {SKILL_FILE}")).exits(0);
    let session = after(&project, &[&format!("sed -i.swp /New/d {SKILL_FILE}")]);
    put_off(&session);
    project.commit().sh("git rebase -q theirs").exits(0);
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn a_line_taken_out_of_a_draft_but_not_on_a_branch_that_always_looked_so() {
    let project = with_a_teammate("true");
    project.sh("git checkout -q theirs").exits(0);
    project.write(NOTES, "Two.\n").commit().write(NOTES, "One.\nTrimmed.\n");
    let trim = format!("sed -i.swp /Trimmed/d {NOTES}");
    stops_in_silence(&after(&project, &[&trim, "git commit -qam back; git checkout -q main"]));
}

#[test]
fn a_line_taken_out_of_a_commit_that_a_reset_turns_into_a_draft() {
    for (reset, is_left) in [("--soft", true), ("--mixed", true), ("--hard", false)] {
        let project = with_a_teammate("true");
        project.append(SKILL_FILE, "Kept.\nTrimmed.\n").commit();
        let session = after(&project, &[&format!("sed -i.swp /Trimmed/d {SKILL_FILE}")]);
        put_off(&session);
        project.sh(&format!("git reset -q {reset} HEAD~; git checkout -q theirs")).exits(0);
        session.start_turn();
        if is_left { must_examine(&session, SKILL) } else { stops_in_silence(&session) }
    }
}

#[test]
fn lines_taken_out_with_a_file_tool_just_before_a_reset() {
    let project = with_a_teammate("true");
    project.write(NOTES, "One.\nTwo.\n").commit();
    let session = project.session("a");
    session.write(NOTES, "");
    session.shell("git reset -q HEAD~").exits(0);
    must_examine(&session, SKILL);
}

#[test]
fn a_reset_leaves_the_edits_of_another_worktree_alone() {
    let project = with_a_teammate("true");
    project.write(NOTES, "One.\nTwo.\n").commit().sh("git worktree add -q ../tree").exits(0);
    let session = project.session_in("b", &project.outside.join("tree"));
    session.shell(&format!("echo One. > {NOTES}")).exits(0);
    after(&project, &["git reset -q --hard HEAD~"]);
    session.shell("git commit -qam less").exits(0);
    must_examine(&session, SKILL);
}

#[test]
fn an_edit_that_another_session_threw_away_before_making_its_own() {
    let project = Project::in_git();
    let (first, second) = (after(&project, &[EDIT]), project.session("b"));
    second.shell(&format!("git checkout -q .; echo Other. >> {SKILL_FILE}")).exits(0);
    stops_in_silence(&first);
    must_examine(&second, SKILL);
}

#[test]
fn two_sessions_file_tools_with_no_look_between_them() {
    in_git_and_outside(|project| {
        let (first, second) = (project.session("a"), project.session("b"));
        first.append(SKILL_FILE, "First.\n");
        second.append(SKILL_FILE, "Second.\n");
        first.write(SKILL_FILE, &project.read(SKILL_FILE).replace("First.\n", ""));
        stops_in_silence(&first);
        must_examine(&second, SKILL);
    });
}

#[test]
fn an_edit_or_a_loosening_that_is_committed_on_a_branch_and_merged_later() {
    for (edit, word) in [(EDIT, "no exam result"), (LOOSEN, "criterion polite")] {
        let leave = "git commit -qam mine && git checkout -q main";
        for calls in [vec![edit, leave], vec![&format!("{edit}; {leave}")]] {
            let project = on_topic("true");
            let session = after(&project, &calls);
            stops_in_silence(&session);
            session.start_turn();
            session.shell("git merge -q topic").exits(0);
            assert_has(&session.is_refused(), word);
        }
    }
}

#[test]
fn an_edit_in_a_worktree_that_is_merged_and_removed() {
    let work =
        format!("git worktree add -q ../tree && cd ../tree && {EDIT} && git commit -qam mine");
    let land =
        "cd ../project && git merge -q tree && git worktree remove ../tree && git branch -qd tree";
    for calls in [vec![&work, land], vec![&format!("{work} && {land}")]] {
        let project = Project::in_git();
        must_examine(&after(&project, &calls), SKILL);
    }
}

/// With the worktrees `../tree`, `../my tree`, `inner` and `~/tree`, and a turn open in the main one.
fn among_worktrees(project: &Project) -> Session<'_> {
    let add =
        "for dir in ../tree '../my tree' inner ~/tree; do git worktree add -qd \"$dir\"; done";
    project.write(".git/info/exclude", "inner\n").sh(add).exits(0);
    project.session("a")
}

#[test]
fn a_shell_edit_in_a_worktree_that_the_command_only_names() {
    let append = |path: &str| format!("echo More. >>{path}/{SKILL_FILE}");
    let from_above = format!("(cd .. && {})", append("tree"));
    let linked = format!("ln -s tree ../link; {}", append("../link"));
    let [beside, spaced, nested, at_home] =
        ["../tree", "'../my tree'", "inner", "~/tree"].map(|dir| format!("(cd {dir}; {EDIT})"));
    for line in [append("../tree"), from_above, linked, beside, spaced, nested, at_home] {
        let project = Project::in_git();
        let session = among_worktrees(&project);
        session.shell(&line).exits(0);
        session.shell(printed_command(&session.is_refused())).exits(0);
        session.may_stop();
    }
}

#[test]
fn a_loosening_that_is_committed_in_the_first_call_to_reach_a_worktree() {
    let project = on_topic("true");
    let session = among_worktrees(&project);
    session.shell(&format!("(cd ../tree; {LOOSEN}; git commit -qam less)")).exits(0);
    assert_has(&session.is_refused(), "criterion polite");
}

#[test]
fn an_exam_that_is_deleted_in_the_first_call_to_reach_a_worktree_but_not_before_it() {
    let project = Project::in_git();
    let session = among_worktrees(&project);
    project.sh(&format!("rm inner/{EXAM_FILE}; sleep 0.02")).exits(0);
    session.start_turn();
    session.shell("ls inner").exits(0);
    stops_in_silence(&session);

    session.start_turn();
    session.shell(&format!("rm ../tree/{EXAM_FILE}")).exits(0);
    assert_has(&session.is_refused(), "the exam: removed");
    session.shell("git -C ../tree checkout -q .").exits(0);
    session.may_stop();
}

#[test]
fn an_exam_that_is_deleted_elsewhere_and_merged_later() {
    let delete = format!("git rm -q {EXAM_FILE}; git commit -qm less");
    let on_a_branch = format!("git checkout -qb less; {delete}; git checkout -q -");
    let in_a_worktree = format!("git worktree add -q ../less; (cd ../less; {delete})");
    for line in [on_a_branch, in_a_worktree] {
        let project = Project::in_git();
        assert_has(&after(&project, &[&line, "git merge -q less"]).is_refused(), "loosened");
    }
}

#[test]
fn a_persons_earlier_work_in_a_worktree_stays_the_persons() {
    let project = on_topic("true");
    let session = among_worktrees(&project);
    stops_in_silence(&session);
    project.sh(&format!("(cd ../tree; {LOOSEN}); (cd inner; {EDIT}); sleep 0.02")).exits(0);
    session.start_turn();
    session.shell("git -C inner commit -qam theirs").exits(0);
    stops_in_silence(&session);

    session.start_turn();
    session.shell(&format!("(cd ../tree; {EDIT})")).exits(0);
    must_examine(&session, SKILL);
}

#[test]
fn reading_another_worktree_does_not_tie_a_session_to_it() {
    let project = Project::in_git();
    let (session, read) = (among_worktrees(&project), format!("cat ../tree/{SKILL_FILE}"));
    session.shell(&read).exits(0);
    project.sh(&format!("cd ../tree; {EDIT}")).exits(0);
    session.shell("ls").exits(0);
    stops_in_silence(&session);

    std::thread::sleep(std::time::Duration::from_millis(20));
    session.start_turn();
    session.shell(&read).exits(0);
    stops_in_silence(&session);
}

#[test]
fn a_commit_that_is_pushed_from_a_passing_worktree_but_not_from_another_clone() {
    let worktree = "git worktree add -q --detach ../tree";
    for (make, is_own) in [(worktree, true), ("git clone -q ../origin ../tree", false)] {
        let project = Project::in_git();
        project
            .sh("git clone -q --bare . ../origin; git remote add origin $PWD/../origin")
            .exits(0);
        let work =
            format!("cd ../tree; {EDIT}; git commit -qam mine; git push -q origin HEAD:main");
        let clear = "rm -rf ../tree; git worktree prune; git pull -q origin main";
        let session = after(&project, &[&format!("set -e; {make}; ({work}); {clear}")]);
        if is_own { must_examine(&session, SKILL) } else { stops_in_silence(&session) }
    }
}

#[test]
fn a_skill_that_a_person_renames_keeps_the_sessions_edit_and_loosening() {
    for (edit, word) in [(EDIT, "--pending .claude/skills/wave"), (LOOSEN, "wave: scenario greets")]
    {
        let project = on_topic("true");
        let session = after(&project, &[edit]);
        put_off(&session);
        project.sh(&format!("mv {SKILL} .claude/skills/wave")).exits(0);
        session.start_turn();
        assert_has(&session.is_refused(), word);
    }
}

#[test]
fn a_merge_that_makes_a_version_which_no_parent_had() {
    let project = with_a_teammate("true");
    project.sh(EDIT).exits(0);
    project.commit();
    let session = after(&project, &["git merge -q --no-edit theirs"]);
    session.is_refused();
    session.shell("git checkout -q theirs").exits(0);
    stops_in_silence(&session);
}

#[test]
fn an_old_version_put_back_but_not_on_a_branch_that_always_had_it() {
    let project = with_a_teammate("true");
    let session =
        after(&project, &["git checkout -q theirs", &format!("git checkout main -- {NOTES}")]);
    session.is_refused();
    session.shell("git commit -qam back; git checkout -q main").exits(0);
    stops_in_silence(&session);
}

#[test]
fn lines_that_are_only_moved_or_spaced_out() {
    for text in ["Two.\nOne.\n", "One.\n\nTwo.\n", "One.\nTwo.\nOne.\n", "One.\nTwo."] {
        in_git_and_outside(|project| {
            project.write(NOTES, "One.\nTwo.\n");
            commit_if_in_git(project);
            let session = project.session("a");
            session.write(NOTES, text);
            session.is_refused();
            session.write(NOTES, "One.\nTwo.\n");
            stops_in_silence(&session);
        });
    }
}

#[test]
fn a_line_taken_out_of_what_an_exam_has_passed() {
    in_git_and_outside(|project| {
        let trim = format!("sed -i.swp /warm/d {SKILL_FILE}");
        let calls = [&format!("{EDIT}; echo More. >> {SKILL_FILE}; skillexam run; {trim}"), "true"];
        must_examine(&after(project, &calls), SKILL);
    });
}

#[test]
fn a_plugins_new_version_number_that_is_committed_with_a_pull() {
    let project = with_a_teammate("true");
    project.write(".claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.0.0"}"#).commit();
    let bump = "sed -i.swp s/1.0.0/1.1.0/ .claude-plugin/plugin.json; git commit -qam bump";
    stops_in_silence(&after(&project, &[&format!("{bump}; git pull -q --rebase . theirs")]));
}

#[test]
fn a_checkout_that_changes_a_plugins_manifest_or_takes_the_exams_away() {
    let project = Project::in_git();
    let manifest = |more| format!(r#"{{"name": "kit"{more}}}"#);
    project
        .write("skills/wave/SKILL.md", "Say hello.\n")
        .write(".claude-plugin/plugin.json", manifest(""));
    project.commit().sh("git branch bare").exits(0);
    project.write("skills/wave/exam.toml", crate::project::EXAM);
    project.write(".claude-plugin/plugin.json", manifest(r#", "commands": "./more""#)).commit();
    stops_in_silence(&after(&project, &["git checkout -q bare", "git checkout -q main"]));
}

#[test]
fn where_gits_folder_cannot_be_written_nothing_is_lost() {
    let project = Project::in_git();
    project.write(".git/skillexam", "in the way");
    let session = after(&project, &[EDIT]);
    put_off(&session);
    project.sh("rm .git/skillexam").exits(0);
    session.start_turn();
    must_examine(&session, SKILL);
    assert!(!project.path(".skillexam/edits.json").exists());
}
