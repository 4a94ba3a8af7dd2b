//! What a subject names outside itself is staged, hashed and gated with it.

use super::{SAVE, SAVE_EXAM, SAVE_FILE, kit, page};
use crate::project::{EXAM, Project, SKILL, SKILL_FILE, printed_command};

const RULES: &str = "kit/common/rules.md";

#[test]
fn each_way_of_naming_is_followed_one_step() {
    for (body, names) in [
        ("Read ${CLAUDE_PLUGIN_ROOT}/common/rules.md.", &[RULES][..]),
        ("Read [the rules](../../common/rules.md#top).", &[RULES]),
        ("Read [them][1].\n\n[1]: ../../common/rules.md", &[RULES]),
        ("Run `cat ../../common/rules.md`.", &[RULES]),
        ("Read ${CLAUDE_PLUGIN_ROOT}/common/<topic>.md", &["kit/common/other.md", RULES]),
        (
            "Use /kit:helper, then kit:checker.",
            &["kit/agents/review.md", "kit/skills/helper/SKILL.md"],
        ),
        ("Read ${CLAUDE_PLUGIN_ROOT}/common/rules.md—then go.", &[RULES]),
        ("Read \"${CLAUDE_PLUGIN_ROOT}/common/my notes.md\".", &["kit/common/my notes.md"]),
        ("Run `tidy --all`, and not untidy-up.", &["kit/bin/tidy"]),
        ("cd ../.. or ../../common; import '../lib/x'; toolkit:helper; /kit:save", &[]),
    ] {
        let project = kit(body);
        project.write("kit/bin/tidy", "x").write("kit/bin/up", "x");
        if body.contains("my notes") {
            project.write("kit/common/my notes.md", "x");
        }
        project.append(RULES, "See [more](../agents/review.md).\n");
        assert_eq!(project.names_of(SAVE), names, "{body}");
        project.skillexam(&["list"]).exits(0).never_says("warning");
    }
}

#[test]
fn an_edit_to_a_named_file_shuts_every_gate_and_is_no_loosening() {
    let project = kit("Read ${CLAUDE_PLUGIN_ROOT}/common/rules.md.");
    project.skillexam(&["run"]).exits(0);
    project.commit();
    let session = project.session("s");
    assert_eq!(session.append("kit/common/other.md", "More.\n"), None);
    assert!(session.append(RULES, "More.\n").unwrap().contains(SAVE));
    let refusal = session.is_refused();
    project.sh("git add -A").exits(0);
    for scope in [&["--all"][..], &["--since", "HEAD"], &["--staged"]] {
        project.skillexam(&[&["gate"], scope].concat()).exits(1).says(SAVE);
    }
    session.shell(printed_command(&refusal)).exits(0);
    assert!(session.may_stop().contains("passed its exam"));
    project.sh("git add -A").exits(0);
    for scope in [&["--all"][..], &["--since", "HEAD"], &["--staged"]] {
        project.skillexam(&[&["gate"], scope].concat()).exits(0);
    }
    session.write(SAVE_FILE, &page("save", "Say hello."));
    assert!(!session.is_refused().contains("loosened"));
}

#[test]
fn a_named_file_that_goes_or_comes_is_a_change() {
    let project = kit("Read [the rules](../../common/rules.md).");
    project.skillexam(&["run"]).exits(0);
    project.commit();
    let session = project.session("s");
    session.shell("mv kit/common/rules.md ..").exits(0);
    project.skillexam(&["gate", "--since", "HEAD"]).exits(1);
    session.shell(printed_command(&session.is_refused())).exits(0).says("there is no such file");
    session.may_stop();
    session.start_turn();
    session.write(RULES, "Others.\n");
    session.is_refused();
}

#[test]
fn a_checkout_that_changes_a_named_file_is_nobodys_edit() {
    let project = kit("Ask kit:checker about [the rules](../../common/rules.md).");
    project.sh("git checkout -q -b theirs").exits(0);
    project.append(RULES, "More.\n").commit().sh("git checkout -q main").exits(0);
    let session = project.session("s");
    session.shell("git checkout -q theirs").exits(0);
    assert_eq!(session.may_stop(), "");
}

#[test]
fn what_cannot_be_hashed_is_left_out_with_a_warning() {
    for (target, why) in [
        ("../../common/gone.md", "there is no such file"),
        ("../../common/local.md", "git ignores it"),
        ("../../../../key.txt", "it lies outside the repository"),
        ("../helper/exam.toml", "it is an exam or a record"),
        ("../../../skillexam.toml", "it is an exam or a record"),
    ] {
        let project = kit(&format!("See [it]({target})."));
        project.write(".gitignore", "local.md\n").write("kit/common/local.md", "x");
        project.write("../key.txt", "x").write("kit/skills/helper/exam.toml", EXAM);
        project.agent(&format!(r#"test -e "$SKILLEXAM_SUBJECT/{target}" || echo hello"#));
        let session = project.session("s");
        session.append(SAVE_FILE, "More.\n");
        project.skillexam(&["list"]).exits(0).says(why);
        project.skillexam(&["run", "save"]).exits(0).says(target).says(why);
        // The hooks come to the digest that the run did.
        session.may_stop();
        assert_eq!(project.names_of(SAVE), [""; 0]);
    }
}

#[test]
fn many_made_up_names_get_one_warning() {
    let examples: String =
        (1..=40).map(|n| format!("${{CLAUDE_PLUGIN_ROOT}}/bin/{n}.sh\n")).collect();
    let list =
        kit(&examples).skillexam(&["list"]).exits(0).says("names 40 files that do not exist");
    assert_eq!(list.stdout.matches("warning").count(), 1, "{}", list.stdout);
}

#[test]
fn a_link_counts_once_toward_the_limit_of_names() {
    let links: String = (1..=600).map(|n| format!("See [it](../../common/{n}.md).\n")).collect();
    let project = kit(&links);
    for n in 1..=600 {
        project.write(&format!("kit/common/{n}.md"), "x");
    }
    project.skillexam(&["list"]).exits(0).never_says("warning");
    assert_eq!(project.names_of(SAVE).len(), 600);
}

#[test]
fn covers_lets_in_an_ignored_file_where_the_subject_looks_for_it() {
    let project = kit("See [it](../../common/local.md).");
    project.write(".gitignore", "local.md\n").write("kit/common/local.md", "hello");
    project.write(SAVE_EXAM, format!("covers = [\"kit/common/local.md\"]\n{EXAM}"));
    project.agent(r#"cat "$SKILLEXAM_SUBJECT/../../common/local.md""#);
    project.skillexam(&["run"]).exits(0).never_says("left out");
}

#[test]
fn a_folder_of_very_many_files_is_left_out() {
    let project = kit("See [the code](../../src/).");
    (0..600).for_each(|number| _ = project.write(&format!("kit/src/{number}.c"), "x"));
    project.skillexam(&["list"]).exits(0).says("it is too large");
}

#[test]
fn outside_a_plugin_a_link_leads_where_it_did_or_run_says_that_it_cannot() {
    let project = Project::with_skill();
    project
        .append(SKILL_FILE, "See [style](../../../docs/style.md).\n")
        .write("docs/style.md", "hello");
    project.agent(r#"cat "$SKILLEXAM_SUBJECT/../../../docs/style.md""#);
    project.skillexam(&["run"]).exits(0).never_says("Warning");
    assert_eq!(project.names_of(SKILL), ["docs/style.md"]);

    let deep = "skills/team/web/front/greet";
    project.write(&format!("{deep}/SKILL.md"), page("greet", "[s](../../../../../docs/style.md)"));
    project.write(&format!("{deep}/exam.toml"), EXAM).agent("echo hello");
    project.skillexam(&["run", deep]).exits(0).says("docs/style.md is not where the subject looks");
}

#[test]
fn against_plays_the_old_version_of_a_named_file() {
    let project = kit("Read [the rules](../../common/rules.md).");
    project.agent(r#"cat "$SKILLEXAM_SUBJECT/../../common/rules.md""#).write(RULES, "hello");
    let run = project.skillexam(&["run", "--against", "HEAD"]).exits(0);
    run.says("(0/1 then, 1/1 now; 4 trials would tell)").never_says("the same in both");
}

#[test]
fn a_script_of_the_projects_gets_its_covers_line() {
    for written in ["\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh", "`.claude/hooks/guard.sh`"] {
        let project = Project::with_skill();
        project
            .append(SKILL_FILE, &format!("Run {written}.\n"))
            .write(".claude/hooks/guard.sh", "x");
        let line = r#"covers = [".claude/hooks/guard.sh"]"#;
        project.skillexam(&["run"]).exits(0).says(line);
        project.write(crate::project::EXAM_FILE, format!("{line}\n{EXAM}"));
        project.skillexam(&["run"]).exits(0).never_says("Warning");
    }
}
