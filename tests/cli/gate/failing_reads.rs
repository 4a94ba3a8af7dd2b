//! Each file and folder cannot be read, in turn. The gate never takes that for its absence.

use std::os::unix::fs::symlink;

use super::*;

/// Runs `attempt` once for each path of the project, with that path unreadable.
///
/// Permission bits do not stop root. A link to a name that is too long fails for everybody, and
/// with another error than "no such file".
fn with_each_unreadable(project: &Project, attempt: impl Fn(&str)) {
    let walk = walkdir::WalkDir::new(&project.dir).min_depth(1).sort_by_file_name().into_iter();
    // The gate does not read what is kept of runs, and git reads its own folder.
    let walk = walk.filter_entry(|entry| !entry.path().parent().unwrap().ends_with(".git"));
    let paths = walk.map(|entry| entry.unwrap().into_path());
    let paths: Vec<_> =
        paths.filter(|it| !it.starts_with(project.path(".skillexam/runs"))).collect();
    assert!(paths.len() > 8, "{paths:?}");
    project.sh("cp -pR . ../whole").exits(0);
    for path in paths {
        fs::rename(&path, project.outside.join("aside")).unwrap();
        symlink("x".repeat(300), &path).unwrap();
        attempt(path.strip_prefix(&project.dir).unwrap().to_str().unwrap());
        project.sh("cd ..; rm -rf project aside; cp -pR whole project").exits(0);
    }
}

fn never_opens(change: &str) {
    let project = on_topic("echo 'Smile.' > .claude/skills/greet/notes.md");
    project.sh(change).exits(0);
    STRICT_GATES.iter().for_each(|gate| drop(project.skillexam(gate).exits(1)));
    with_each_unreadable(&project, |path| {
        for gate in STRICT_GATES {
            let run = project.skillexam(gate);
            assert!(matches!(run.code, Some(1..=3)), "{gate:?} without {path}: {}", run.all());
        }
    });
}

#[test]
fn no_gate_opens_on_an_edit() {
    never_opens(&refused_changes()[0]);
}

#[test]
fn no_gate_opens_on_a_loosening() {
    never_opens(&refused_changes()[1]);
}

#[test]
fn no_gate_opens_on_a_flaky_result() {
    never_opens(&refused_changes()[2]);
}

#[test]
fn no_gate_opens_on_an_edit_under_a_central_exam_or_gated_eval_files() {
    let project = Project::in_git();
    let case = r#"{"prompt": "Hi.", "assertions": [{"type": "contains", "value": "hello"}]}"#;
    set_gate(&project, "imported = true");
    project.sh("skillexam run").exits(0);
    project.commit().write("skills/new/SKILL.md", "Say hello.");
    let central = format!("subject = \"skills/new\"\n{STRICT_EXAM}");
    for (exam, text) in [("skills/new/evals/evals.json", case), ("exams/team/new.toml", &central)] {
        project.write(exam, text).skillexam(&["gate", "--all"]).exits(1);
        with_each_unreadable(&project, |path| {
            let run = project.skillexam(&["gate", "--all"]);
            assert!(matches!(run.code, Some(1..=3)), "without {path}: {}", run.all());
        });
        project.sh(&format!("rm -r {exam} ../whole")).exits(0);
    }
}

#[test]
fn a_stop_is_never_silent_and_never_refused_for_ever() {
    let project = on_topic("true");
    let session = project.session("a");
    session.shell(EDIT);
    with_each_unreadable(&project, |path| {
        let first = session.stop();
        let says_something = first["reason"].is_string() || first["systemMessage"].is_string();
        assert!(says_something, "silent without {path}");
        let is_let_go = |reply: Value| reply["decision"].is_null();
        assert!(is_let_go(first) || (0..2).any(|_| is_let_go(session.stop())), "held by {path}");
    });
}

#[test]
fn a_stop_takes_no_pass_for_granted_while_a_red_receipt_cannot_be_read() {
    let project = on_topic("true");
    let session = project.session("a");
    session.shell(&refused_changes()[2]);
    let red =
        fs::read_dir(project.path("receipts/failed")).unwrap().next().unwrap().unwrap().path();
    let aside = project.outside.join("aside");
    fs::rename(&red, &aside).unwrap();
    symlink("x".repeat(300), &red).unwrap();
    assert_has(&project.skillexam(&["gate"]).exits(2).all(), "may hold a failure");
    assert_has(&session.may_stop(), "may hold a failure");

    fs::rename(&aside, &red).unwrap();
    assert_has(&session.may_stop(), "flaky");
    assert_eq!(audit_of(&project)["red_releases"].as_array().unwrap().len(), 1);
}

#[test]
fn a_stop_tells_of_the_lost_terms_that_would_have_shown_a_loosening() {
    let project = on_topic("true");
    let session = project.session("a");
    session.shell(LOOSEN);
    project.sh("skillexam run && rm -r .skillexam/terms").exits(0);
    let reply = session.stop().to_string();
    assert!(reply.contains("is missing") || reply.contains("polite"), "{reply}");
}
