//! The command line as a whole: help, its reference, colour and pipes.

use std::process::Stdio;

use crate::project::{BINARY, Project, Run};

/// Compares a committed file with what it is generated from. `UPDATE_DOCS=1` rewrites it instead.
#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1") {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text).unwrap();
    }
    let committed = std::fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(
        committed == text,
        "{path} is stale: run `UPDATE_DOCS=1 cargo test --test cli is_current`"
    );
}

/// Each command's name and help, with those below it.
fn helps(project: &Project, words: &[&str]) -> Vec<(String, String)> {
    let help = project.skillexam(&[words, &["--help"]].concat()).exits(0).stdout;
    let is_list = |part: &&str| match words {
        [] => !part.starts_with("Options:") && !part.starts_with("Examples:"),
        _ => part.starts_with("Commands:"),
    };
    let names = (help.split("\n\n").filter(is_list).flat_map(str::lines))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let below: Vec<_> = names.flat_map(|name| helps(project, &[words, &[name]].concat())).collect();
    [vec![([&["skillexam"], words].concat().join(" "), help)], below].concat()
}

#[test]
fn every_command_has_a_summary_and_an_example() {
    let helps = helps(&Project::empty(), &[]);
    assert!(helps.iter().any(|(name, _)| name == "skillexam guard check"));
    let lacking = helps.iter().filter(|(name, help)| {
        let examples = help.split_once("\nExample").map_or("", |(_, examples)| examples);
        help.starts_with("Usage") || !examples.contains(name)
    });
    assert_eq!(lacking.map(|(name, _)| name.as_str()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_first_page_opens_with_five_commands_however_it_is_asked_for() {
    let project = Project::empty();
    for args in [&["--help"][..], &["-h"], &["help"], &[]] {
        let page = project.skillexam(args).all();
        let first = page.split("\n\n").find_map(|part| part.strip_prefix("Start here:\n"));
        let names = first.unwrap().lines().filter_map(|line| line.split_whitespace().next());
        assert_eq!(names.collect::<Vec<_>>(), ["demo", "init", "new", "run", "status"]);
    }
}

#[test]
fn the_reference_is_current() {
    let global = regex::Regex::new(r"\nGlobal options:\n(?:\n*  .*\n)+").unwrap();
    let mut page =
        "# Command reference\n\nThis is the `--help` of every command. The global options \
        are shown once.\nTo regenerate it, run `UPDATE_DOCS=1 cargo test --test cli is_current`.\n"
            .to_owned();
    for (name, help) in helps(&Project::empty(), &[]) {
        let help = if name == "skillexam" { help } else { global.replace(&help, "").into_owned() };
        let lines: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
        page += &format!("\n## {name}\n\n```text\n{}\n```\n", lines.join("\n"));
    }
    assert_generated("docs/reference/cli.md", &page);
}

#[test]
fn no_color_wins_even_where_colour_is_forced() {
    let project = Project::with_skill();
    project.set_env("CLICOLOR_FORCE", "1");
    for args in [&["run"][..], &["status"], &["--help"], &["run", "nonesuch"], &["--nonesuch"]] {
        project.skillexam(args).says("\u{1b}[");
        Run::of(project.command(BINARY).args(args).env("NO_COLOR", "1")).never_says("\u{1b}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_exit_code() {
    let project = Project::with_skill();
    project.skill("rude", "Say nothing.");
    for (line, code) in [
        ("run", 1),
        ("run greet --json", 0),
        ("gate --all", 1),
        ("list", 0),
        ("audit --markdown", 0),
        ("report --format html=-", 0),
        ("completions bash", 0),
        ("man", 0),
        ("--help", 0),
        ("run nonesuch", 2),
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = project.command(BINARY);
        let status = command.args(line.split(' ')).stdout(closed()).stderr(closed()).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
    assert_eq!(project.state_of(".claude/skills/rude"), "failed");
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::empty();
    project.write("complete.bash", project.skillexam(&["completions", "bash"]).exits(0).stdout);
    let script = "source complete.bash; COMP_WORDS=(skillexam run --sha); COMP_CWORD=2; \
                  _skillexam skillexam --sha run; echo $COMPREPLY";
    Run::of(project.command("bash").args(["-c", script])).exits(0).says("--shard");
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        project.skillexam(&["completions", shell]).exits(0).says("shard");
    }
}

#[test]
fn there_is_a_manual_page_for_each_command() {
    let project = Project::empty();
    project.skillexam(&["man"]).exits(0).says(".TH skillexam 1");
    project.skillexam(&["man", "--dir", "man1"]).exits(0);
    assert_eq!(project.files_in("man1").len(), helps(&project, &[]).len());
    assert!(project.read("man1/skillexam-run.1").contains(r"\-\-shard"));
}
