//! What the gate cannot see is named, and never passes for nothing.

use super::*;
use crate::project::SKILL;

const NESTED: &str = "packages/app/.claude/skills";

#[test]
fn a_skill_that_is_a_dangling_link_shuts_the_gate_until_it_is_repaired_or_excluded() {
    for link in [".claude/skills/shared", "skills", "exams"] {
        let project = on_topic("skillexam run");
        project.sh(&format!("ln -s ../gone {link}; git add -A")).exits(0);
        let session = project.session("a");
        assert_has(&session.may_stop(), &format!("{link} may hold an exam"));
        stops_in_silence(&session);
        for gate in STRICT_GATES.into_iter().chain([&["gate"][..]]) {
            project.skillexam(gate).exits(2).says("this link leads nowhere");
        }
        project.write("skillexam.toml", format!("exclude = [\"{link}\"]\n{SETTINGS}"));
        project.sh("skillexam review --accept && skillexam gate --all").exits(0);
    }
}

#[test]
fn a_link_that_was_removed_is_not_told_of_again() {
    let project = on_topic("ln -s gone skills");
    let_files_age();
    assert_has(&project.session("a").may_stop(), "this link leads nowhere");
    project.sh("rm skills").exits(0);
    stops_in_silence(&project.session("b"));
}

#[test]
fn an_edit_outlasts_the_time_that_its_skill_is_out_of_sight() {
    let project = Project::in_git();
    let session = editor(&project, "a");
    session.shell(&format!("mv {SKILL} ../away; ln -s gone {SKILL}")).exits(0);
    assert_has(&session.may_stop(), "this link leads nowhere");
    project.sh(&format!("rm {SKILL}; mv ../away {SKILL}")).exits(0);
    session.start_turn();
    must_examine(&session, SKILL);
}

#[test]
fn a_dangling_link_among_other_files_does_not() {
    let project = on_topic(&format!(
        "mkdir -p skills/tools; ln -s gone skills/tools/out; ln -s gone {SKILL}/out"
    ));
    project.sh("mkdir .claude/commands; ln -s gone .claude/commands/ship.md").exits(0);
    project.sh("skillexam run && skillexam gate --all").exits(0);
}

#[test]
fn a_python_environment_in_a_skill_is_no_part_of_it() {
    in_git_and_outside(|project| {
        project.sh("skillexam run").exits(0);
        project.write(&format!("{SKILL}/venv/pyvenv.cfg"), "");
        project.sh(&format!("cd {SKILL}/venv; mkdir bin; ln -s /bin/sh bin/python")).exits(0);
        project.sh("skillexam gate --all").exits(0);
        let session = project.session("a");
        session.shell(EDIT);
        must_examine(&session, SKILL);
        project.write(&format!("{SKILL}/venv/own.py"), "").sh("skillexam gate --all").exits(1);
    });
}

/// Other systems refuse such a name.
#[cfg(target_os = "linux")]
#[test]
fn an_edit_to_a_skill_with_a_name_that_is_not_utf8_in_it_is_told_of() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    in_git_and_outside(|project| {
        fs::write(project.path(SKILL).join(OsStr::from_bytes(b"caf\xe9.md")), "").unwrap();
        commit_if_in_git(project);
        project.sh("skillexam gate").exits(2).says("is not UTF-8 (rename it)");
        let session = project.session("a");
        session.shell(EDIT);
        assert_has(&session.may_stop(), "was edited, but cannot be examined");
    });
}

#[test]
fn a_skill_in_a_hosts_folder_outside_the_roots_is_named_until_it_is_gated() {
    in_git_and_outside(|project| {
        project.sh("skillexam run").exits(0);
        let session = project.session("a");
        session.write(&format!("{NESTED}/x/SKILL.md"), "Say hello.");
        session.write(&format!("{NESTED}/x/exam.toml"), STRICT_EXAM);
        let cure = format!("add \"{NESTED}\" to `roots`");
        assert_has(&session.may_stop(), &cure);
        for command in ["status", "list", "doctor --offline"] {
            project.sh(&format!("skillexam {command}")).says(&cure);
        }
        project.sh("skillexam gate --all").exits(2).says(&cure);
        project.write("skillexam.toml", format!("roots = [\"skills\", \"{NESTED}\"]\n{SETTINGS}"));
        project.sh("skillexam gate --all").exits(1).says("no exam result").never_says("`roots`");
    });
}

#[test]
fn moving_a_skill_out_of_the_roots_is_not_deleting_it() {
    for folder in [NESTED, "attic"] {
        let project = on_topic("skillexam run");
        let session = project.session("a");
        session.shell(&format!("mkdir -p {folder}; git mv {SKILL} {folder}")).exits(0);
        assert_has(&session.may_stop(), "outside `roots`");
        for gate in STRICT_GATES {
            project.skillexam(gate).exits(2).says(&format!("{folder}/greet has an exam"));
        }
    }
}

#[test]
fn a_sample_is_only_warned_of_and_another_project_is_not_ours() {
    let project = on_topic("skillexam run");
    project.sh(&format!("mkdir samples; cp -R {SKILL} samples")).exits(0);
    project.sh("mkdir other; cp -R .claude skillexam.toml other").exits(0);
    project.sh("skillexam gate --since main").exits(0).says("samples/greet").never_says("other/");
}

#[test]
fn a_time_in_the_future_does_not_outlast_a_run() {
    let project = Project::with_skill();
    set_gate(&project, "freshness = \"time\"");
    let session = project.session("a");
    session.shell(&format!("{EDIT}; touch -t 209901010000 {SKILL_FILE}")).exits(0);
    must_examine(&session, SKILL);
    project.sh("skillexam gate --all").exits(0);
}

#[test]
fn a_link_to_the_top_of_the_repository_does_not_bring_in_the_receipts() {
    let project = on_topic(&format!("ln -s ../../.. {SKILL}/top"));
    project.sh(&format!("{EDIT}; skillexam run --pending; git add -A")).exits(0);
    STRICT_GATES.iter().for_each(|gate| drop(project.skillexam(gate).exits(0)));
}
