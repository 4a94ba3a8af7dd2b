//! A `command` criterion. Only a checker that really ran has a verdict.

use super::{Checked, Finding};
use crate::model::record::Cause;
use crate::model::transcript::{ChangedFile, Step, Transcript};
use crate::process::sandbox::Sandbox;
use crate::process::{End, Output};

/// How shells and `env` exit when they find no such program.
const NOT_FOUND: i32 = 127;
/// How a write fails on a full disk, on Linux and macOS.
const DISK_FULL: [&str; 3] =
    ["No space left on device", "Disk quota exceeded", "Disc quota exceeded"];

pub fn command(
    argv: &[String],
    output: std::io::Result<Output>,
    transcript: &Transcript,
) -> Checked {
    let output = output.map_err(|error| (Cause::CheckError, error.to_string()))?;
    let reason = format!("the command {}", output.complaint());
    let code = match output.end {
        End::Exited(Some(code)) if !Sandbox::failed_to_start(&output.stderr) => code,
        End::TimedOut => return Err((Cause::Timeout, reason)),
        _ => return Err((Cause::CheckError, reason)),
    };
    // A `!` or a pipe turns a missing program into success. Only a fallback is meant to.
    let has_fallback = code == 0 && argv.iter().any(|word| word.contains("||"));
    let complaints = [&output.stderr, &output.stdout].map(|text| text.lines());
    let heard = complaints.into_iter().take(if code == NOT_FOUND { 2 } else { 1 }).flatten();
    let missing: Vec<_> = heard.filter_map(missing_program).collect();
    let is_agents = |path: &str| {
        let path = path.trim_start_matches("./");
        transcript.files.iter().any(|file| file.path == path)
    };
    // The agent's own script may call what is missing, or be what is missing.
    let is_our_lack = |(caller, program): &&(&str, &str)| {
        !is_agents(caller) && (program.starts_with('/') || !program.contains('/'))
    };
    let module = || missing_module(&output.stderr, transcript).filter(|_| code != 0);
    match missing.iter().find(is_our_lack).map(|(_, program)| *program).or_else(module) {
        Some(program) if !has_fallback => Err((
            Cause::CheckError,
            format!("the command needs `{program}`, which is not installed"),
        )),
        _ if code == NOT_FOUND && missing.is_empty() && !output.stderr.contains("No such file") => {
            Err((Cause::CheckError, format!("{reason}, which means that a program is missing")))
        }
        _ if code != 0 && tells_of_a_full_disk(&output.stderr) => Err((Cause::CheckError, reason)),
        _ => Ok(Finding::new(code == 0, reason)),
    }
}

pub fn tells_of_a_full_disk(text: &str) -> bool {
    DISK_FULL.iter().any(|words| text.contains(words))
}

/// A Python module that the checker lacks: not one that the agent was asked for, or itself imports.
fn missing_module<'a>(stderr: &'a str, transcript: &Transcript) -> Option<&'a str> {
    let (_, name) = stderr.trim_end().lines().last()?.split_once("No module named ")?;
    let name = name.trim_matches('\'').split('.').next()?;
    let was_asked_for =
        |step: &Step| matches!(step, Step::User { text, .. } if text.contains(name));
    let is_agents = |file: &ChangedFile| stderr.contains(&file.path) || file.path.contains(name);
    (!transcript.steps.iter().any(was_asked_for) && !transcript.files.iter().any(is_agents))
        .then_some(name)
}

/// Who complains and of what, in `sh: 1: jq: not found`, `check.sh: line 3: jq: command not found`,
/// `zsh:1: command not found: jq` or `env: 'jq': No such file or directory`.
fn missing_program(line: &str) -> Option<(&str, &str)> {
    let parts: Vec<_> = line.split(':').map(str::trim).collect();
    let is_line_number = |part: &str| part.trim_start_matches("line ").parse::<u32>().is_ok();
    let program = match parts[..] {
        [_, .., program, "command not found"] | [_, .., "command not found", program] => program,
        [_, line, .., program, "not found"] if is_line_number(line) => program,
        ["env" | "/usr/bin/env", program, "No such file or directory"] => program,
        _ => return None,
    };
    Some((parts[0], program.trim_matches(['\'', '‘', '’'])))
}
