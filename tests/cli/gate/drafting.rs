//! Exams that wait for a commit, stops in plan mode, and what a session leaves when it ends.

use super::*;
use crate::project::{EXAM_FILE, SKILL};

const UNTIL_COMMIT: &str = "skillexam later --until commit --reason 'still drafting'";
const COMMIT: &str = "git commit -qam draft";

fn drafting_project() -> Project {
    let project = Project::in_git();
    set_gate(&project, "when = \"commit\"");
    project.write(EXAM_FILE, STRICT_EXAM).commit();
    project
}

/// Runs `test` on a session that drafts by the settings, and on one that has asked to.
fn either_way(test: impl Fn(&Project, &Session)) {
    let project = drafting_project();
    test(&project, &project.session("a"));
    let project = Project::in_git();
    project.write(EXAM_FILE, STRICT_EXAM).commit();
    let session = project.session("a");
    session.shell(UNTIL_COMMIT).exits(0);
    test(&project, &session);
}

fn end(session: &Session) {
    session.hook("session-end", json!({ "hook_event_name": "SessionEnd", "reason": "clear" }));
}

/// Returns what the user is told.
fn start(project: &Project, id: &str) -> String {
    let reply =
        project.resume(id).hook("session-start", json!({ "hook_event_name": "SessionStart" }));
    reply["systemMessage"].as_str().unwrap_or_default().to_owned()
}

fn stop_in_plan_mode(session: &Session) -> Value {
    session.hook("stop", json!({ "hook_event_name": "Stop", "permission_mode": "plan" }))
}

#[test]
fn stops_pass_until_a_commit_and_the_user_is_told_once() {
    either_way(|project, session| {
        assert_has(&session.append(SKILL_FILE, "One.\n").unwrap(), "Before you commit");
        assert_has(&session.may_stop(), "waits for a commit");
        for line in ["Two.\n", "Three.\n"] {
            session.start_turn();
            assert_eq!(session.append(SKILL_FILE, line), None);
            stops_in_silence(session);
        }
        assert_eq!(project.state_of(SKILL), "pending");
        project.skillexam(&["gate"]).exits(1);
        session.start_turn();
        session.shell(COMMIT).exits(0);
        assert_has(&session.is_refused(), "only until it is committed");
        must_examine(session, SKILL);

        session.start_turn();
        session.append(SKILL_FILE, "Four.\n");
        assert_has(&session.may_stop(), "waits for a commit");
    });
}

#[test]
fn any_commit_of_the_edit_makes_it_due() {
    let by_the_person: [&str; 3] = [
        COMMIT,
        "git commit -qa --amend -m draft",
        "git stash -q; git checkout -qb topic; git stash pop -q; git commit -qam draft",
    ];
    for line in by_the_person {
        let project = drafting_project();
        let session = editor(&project, "a");
        session.may_stop();
        project.sh(line).exits(0);
        session.start_turn();
        session.shell("echo 'More.' >> .claude/skills/greet/SKILL.md");
        must_examine(&session, SKILL);
    }
    let project = drafting_project();
    let session = project.session("a");
    session.shell(&format!("{EDIT}; {COMMIT}")).exits(0);
    must_examine(&session, SKILL);
}

#[test]
fn a_stash_and_a_commit_of_something_else_leave_it_a_draft() {
    let project = drafting_project();
    let session = project.session("a");
    session.shell(&format!("{EDIT}; git stash -q")).exits(0);
    session.shell("git stash pop -q").exits(0);
    session.shell("git stash -q").exits(0);
    session.shell("git stash pop -q").exits(0);
    session.shell("echo x > notes; git add notes; git commit -qm notes; git add -A").exits(0);
    assert_has(&session.may_stop(), "waits for a commit");
    session.start_turn();
    session.shell(COMMIT).exits(0);
    session.is_refused();
}

#[test]
fn a_run_before_the_commit_is_all_that_is_asked() {
    either_way(|_, session| {
        session.shell(EDIT);
        session.may_stop();
        session.start_turn();
        session.shell("skillexam run --pending && git add -A && git commit -qm done").exits(0);
        assert_eq!(
            session.may_stop(),
            format!("skillexam: {SKILL} passed its exam (1 agent run).")
        );
        session.start_turn();
        stops_in_silence(session);
    });
}

#[test]
fn a_red_draft_is_released_only_once_it_is_committed() {
    let project = drafting_project();
    let session = project.session("a");
    session.shell(&format!("{SPOIL}; skillexam run")).exits(1);
    assert_has(&session.may_stop(), "waits for a commit");
    assert_eq!(audit_of(&project)["red_releases"], json!([]));
    session.start_turn();
    session.shell(COMMIT).exits(0);
    assert_has(&session.may_stop(), "release on red");
}

#[test]
fn loosenings_and_broken_exams_do_not_wait() {
    for (line, objection) in
        [(LOOSEN, "loosened"), (&format!("echo '[[' >> {EXAM_FILE}"), "exam.toml")]
    {
        either_way(|_, session| {
            session.shell(line).exits(0);
            assert_has(&session.is_refused(), objection);
            session.shell(UNTIL_COMMIT).exits(0).says("cannot wait");
            session.is_refused();
        });
    }
}

#[test]
fn what_git_cannot_commit_does_not_wait() {
    for pattern in ["local/", ".claude/skills/local/*", "SKILL.md"] {
        either_way(|project, session| {
            session.may_stop();
            project.write(".gitignore", pattern).skill("local", "Say hello.");
            session.start_turn();
            session.append(".claude/skills/local/SKILL.md", "Be warm.\n");
            assert_has(&session.is_refused(), "only where git can commit it");
        });
    }

    let project = Project::with_skill();
    set_gate(&project, "when = \"commit\"");
    let session = project.session("a");
    assert_has(&session.append(SKILL_FILE, "Be warm.\n").unwrap(), "before you finish");
    session.shell(UNTIL_COMMIT).exits(2).says("git repository").says("skillexam later --reason");
    assert!(!session.is_refused().contains("--until"));
}

#[test]
fn a_new_skill_is_a_draft_although_git_does_not_track_it_yet() {
    let project = drafting_project();
    let session = project.session("a");
    session.shell("cp -r .claude/skills/greet .claude/skills/wave").exits(0);
    assert_has(&session.may_stop(), ".claude/skills/wave changed");
    session.start_turn();
    session.shell("git add -A; git commit -qm wave").exits(0);
    must_examine(&session, ".claude/skills/wave");
}

#[test]
fn turning_the_setting_on_is_a_loosening_and_turning_it_off_is_not() {
    let project = Project::in_git();
    let session = editor(&project, "a");
    session.append("skillexam.toml", "\n[gate]\nwhen = \"commit\"\n");
    let refusal = session.is_refused();
    assert_has(&refusal, "gate.when");
    assert_has(&refusal, "has no exam result");
    project.skillexam(&["review", "--accept", "--reason", "we draft"]).exits(0);
    assert_has(&session.may_stop(), "waits for a commit");

    project.commit();
    set_gate(&project, "when = \"stop\"");
    project.skillexam(&["review"]).exits(0).never_says("Loosened");
}

#[test]
fn until_commit_is_offered_shown_audited_and_for_one_session() {
    let project = Project::in_git();
    let session = editor(&project, "a");
    assert_has(&session.is_refused(), "skillexam later --until commit");
    session.shell(UNTIL_COMMIT).exits(0).says("Before you commit");
    assert_has(&session.may_stop(), "still drafting");
    session.start_turn();
    stops_in_silence(&session);
    let audit = audit_of(&project);
    assert_eq!(audit["deferrals"].as_array().unwrap().len(), 1);
    assert_eq!(audit["deferrals"][0]["reason"], "still drafting");
    assert_eq!(audit["refusals"][0]["ended"], "deferred");

    let other = project.session("b");
    other.append(SKILL_FILE, "Be brief.\n");
    other.is_refused();
}

#[test]
fn a_stop_in_plan_mode_passes_and_uses_up_no_refusal() {
    let project = Project::with_skill();
    let session = editor(&project, "a");
    let reply = stop_in_plan_mode(&session);
    assert!(reply["decision"].is_null());
    assert_has(reply["systemMessage"].as_str().unwrap(), "plan mode");
    for _ in 0..3 {
        session.start_turn();
        assert_eq!(stop_in_plan_mode(&session), Value::Null);
    }
    assert_eq!(audit_of(&project)["deferrals"].as_array().unwrap().len(), 1);
    session.start_turn();
    assert_has(&outlast_the_gate(&session), "auto-released after 2 refusals");
}

#[test]
fn a_session_that_ends_first_leaves_a_debt_and_the_next_one_is_told() {
    let project = drafting_project();
    let session = editor(&project, "a");
    session.may_stop();
    assert_eq!(start(&project, "beside"), "");
    project.skillexam(&["audit"]).exits(0);
    end(&session);
    end(&session);
    let audit = project.skillexam(&["audit", "--json"]).exits(1).json();
    assert_eq!(audit["open_debts"], 1);
    assert_eq!(audit["deferrals"][0]["reason"], "the session ended first");

    let line = format!(
        "skillexam: an earlier session left {SKILL} pending. Run `skillexam run --pending`."
    );
    assert_eq!(start(&project, "b"), line);
    assert_eq!(start(&project, "b"), "", "a compaction starts the session again");
    stops_in_silence(&project.session("b"));
    project.skillexam(&["run", "--pending"]).exits(0);
    assert_eq!(start(&project, "c"), "");
    project.skillexam(&["audit"]).exits(0);
}

#[test]
fn an_edit_is_left_behind_in_the_middle_of_a_turn_too_and_a_resumed_session_still_owes_it() {
    in_git_and_outside(|project| {
        let session = editor(project, "a");
        end(&session);
        assert_has(&start(project, "b"), "an earlier session left");
        assert_eq!(start(project, "a"), "");
        assert_eq!(start(project, "c"), "");
        session.start_turn();
        must_examine(&session, SKILL);
        end(&session);
        assert_eq!(audit_of(project)["open_debts"], 0);
    });
}

#[test]
fn a_session_that_has_been_silent_for_a_day_counts_as_ended() {
    let project = drafting_project();
    editor(&project, "a").may_stop();
    let file = fs::File::open(project.path(".skillexam/sessions/a.json")).unwrap();
    file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_hours(25)).unwrap();
    assert_has(&start(&project, "b"), SKILL);
    assert_has(&start(&project, "c"), SKILL);
    assert_eq!(audit_of(&project)["open_debts"], 1);
}
