//! Mock programs: each is a two-line script that calls this binary to answer from a table.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fs_err::OpenOptions;

use crate::agent::{MOCK_FOLDER, TURN_FILE};
use crate::error::{Error, Result};
use crate::model::exam::{MockReply, Scenario};
use crate::model::transcript::{Role, Step, ToolCall, Transcript};
use crate::process::{self, platform};
use crate::text::{self, MIB};

const CALLS: &str = "calls.jsonl";
/// Is there while that log lacks no call. A file can be removed even from a full disk.
const WHOLE: &str = "log-is-whole";
/// In a line of that log, the position of the reply that answered.
const REPLY: &str = "reply";
/// In a line of that log, the user turn in which the call was made.
const TURN: &str = "turn";

/// Returns the folder to put first on the PATH, if the scenario has mocks.
pub fn install(scenario: &Scenario, scratch: &Path, exe: &Path) -> Result<Option<PathBuf>> {
    if scenario.mocks.is_empty() {
        return Ok(None);
    }
    let (bin, tables) = (scratch.join(MOCK_FOLDER), scratch.join("mocks"));
    fs_err::create_dir(&bin)?;
    fs_err::create_dir(&tables)?;
    [WHOLE, CALLS].iter().try_for_each(|name| fs_err::write(tables.join(name), ""))?;
    for (name, replies) in &scenario.mocks {
        let table = tables.join(format!("{name}.json"));
        fs_err::write(&table, serde_json::to_vec(replies)?)?;
        let [exe, table] = [exe, &table].map(|path| text::shell_word(&path.to_string_lossy()));
        fs_err::write(bin.join(&**name), format!("#!/bin/sh\nexec {exe} mock {table} \"$@\"\n"))?;
        platform::make_executable(&bin.join(&**name))?;
    }
    Ok(Some(bin))
}

/// Records a call of the mock whose replies are in `table`, and picks the reply.
pub fn answer(table: &Path, args: &[String]) -> Result<MockReply> {
    record(table, args).inspect_err(|_| drop(std::fs::remove_file(table.with_file_name(WHOLE))))
}

fn record(table: &Path, args: &[String]) -> Result<MockReply> {
    let name = table.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let replies: Vec<MockReply> = serde_json::from_slice(&fs_err::read(table)?)?;
    let args = args.join(" ");
    let fits = |reply: &MockReply| {
        reply
            .args
            .as_ref()
            .is_none_or(|pattern| pattern.compile().is_ok_and(|pattern| pattern.is_match(&args)))
    };
    let log = table.with_file_name(CALLS);
    let mut log = OpenOptions::new().read(true).append(true).open(log)?;
    let mut earlier = Vec::new();
    if replies.iter().any(|reply| reply.times.is_some()) {
        // Held until this call is on record, so that two at once cannot both take the last use.
        log.file().lock()?;
        earlier.extend(process::json_lines(&io::read_to_string(&mut log)?));
    }
    let uses = |position: usize| {
        earlier.iter().filter(|call| call["name"] == name && call[REPLY] == position).count()
    };
    let position = replies.iter().enumerate().position(|(position, reply)| {
        fits(reply) && reply.times.is_none_or(|times| uses(position) < times.get() as usize)
    });
    let reply = position.map(|position| replies[position].clone()).unwrap_or_else(|| MockReply {
        stderr: format!("{name}: unknown command: {args}\n"),
        exit: 1,
        ..MockReply::default()
    });
    let output = format!("{}{}", reply.stdout, reply.stderr);
    let call = ToolCall {
        role: Role::Shell,
        name,
        input: args.into(),
        output,
        failed: reply.exit != 0,
        mock: true,
        ..ToolCall::default()
    };
    let mut line = serde_json::to_value(call)?;
    line[REPLY] = position.into();
    let turn = std::fs::read_to_string(table.with_file_name("..").join(TURN_FILE)).ok();
    line[TURN] = turn.and_then(|turn| turn.parse::<usize>().ok()).unwrap_or(1).into();
    log.write_all(format!("{line}\n").as_bytes())?;
    Ok(reply)
}

/// Forgets the calls so far: those of the `setup` command are not the agent's.
pub fn forget_calls(scratch: &Path) {
    let _ = OpenOptions::new().write(true).truncate(true).open(scratch.join("mocks").join(CALLS));
}

/// Puts each recorded call after the shell step of its turn that most likely made it, keeping their order.
pub fn add_calls(scenario: &Scenario, scratch: &Path, transcript: &mut Transcript) -> Result<()> {
    if scenario.mocks.is_empty() {
        return Ok(());
    }
    // The call that is missing could be the very one that a criterion forbids.
    let incomplete = || {
        Error::new("a mock program could not record one of its calls")
            .hint("see that the temporary folder's disk is not full")
    };
    let tables = scratch.join("mocks");
    if !tables.join(WHOLE).exists() {
        return Err(incomplete());
    }
    let log = text::read(&tables.join(CALLS), 16 * MIB)?;
    let mut earliest = 0;
    for line in log.lines() {
        let line: serde_json::Value = serde_json::from_str(line).map_err(|_| incomplete())?;
        let turn = line[TURN].as_u64().and_then(|turn| transcript.turn(turn as usize));
        let turn = turn.unwrap_or(0..transcript.steps.len());
        let call: ToolCall = serde_json::from_value(line).map_err(|_| incomplete())?;
        earliest = earliest.max(turn.start + 1).min(turn.end);
        let steps = &transcript.steps[..turn.end];
        let shell_with = |words: &str| {
            let made_it = |step: &Step| matches!(step, Step::Tool(shell) if !shell.mock && shell.role == Role::Shell && shell.input_text().contains(words));
            let caller = steps[..earliest]
                .iter()
                .rposition(|step| !matches!(step, Step::Tool(call) if call.mock));
            let start = caller.unwrap_or(0);
            steps[start..].iter().position(made_it).map(|offset| start + offset + 1)
        };
        let first_words: Vec<_> = call.input_text().split(' ').take(2).map(str::to_owned).collect();
        let after_last_action = steps
            .iter()
            .rposition(|step| !matches!(step, Step::Message { .. }))
            .map_or(0, |at| at + 1);
        let place = shell_with(&format!("{} {}", call.name, first_words.join(" ")))
            .or_else(|| shell_with(&call.name));
        earliest = place.unwrap_or(after_last_action).max(earliest);
        transcript.steps.insert(earliest, Step::Tool(call));
        earliest += 1;
    }
    Ok(())
}
