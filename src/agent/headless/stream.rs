//! The one reader of a CLI's JSON Lines, and what its last line and its exit add up to.

use std::time::Duration;

use serde_json::Value;

use super::{CliError, TurnReading};
use crate::agent::completed_unless_silent;
use crate::host::Host;
use crate::model::transcript::{Ending, Fault};
use crate::process::{self, Deadline, End, Job, Next, Output};
use crate::{json, text};

/// How one CLI's output is read.
pub struct StreamFormat {
    pub host: &'static Host,
    /// What to do about a refused login.
    pub log_in: &'static str,
    /// Returns whether the line is one that it knows.
    pub read: fn(&Value, &mut TurnReading) -> bool,
    /// For a CLI that tells of a failed request only on stderr. It is given the lines that are not
    /// JSON, and returns whether the line is one of the log's.
    pub read_log: Option<fn(&str, &mut TurnReading) -> bool>,
}

impl StreamFormat {
    /// Runs a CLI that takes one turn on stdin. `after_turn` adds what only its files or its exit
    /// tell.
    pub async fn listen(
        &self,
        job: Job,
        deadline: &Deadline,
        reading: &mut TurnReading<'_>,
        after_turn: impl FnOnce(&Output, &mut TurnReading),
    ) -> Ending {
        let mut started = job.clone();
        if self.read_log.is_some() {
            started
                .argv
                .splice(..0, ["/bin/sh", "-c", r#"exec "$@" 2>&1"#, "sh"].map(String::from));
        }
        let output = process::listen(started, deadline, |line| {
            self.hear(line, reading);
            if reading.is_hopeless() || reading.is_settled() { Next::Abort } else { Next::Listen }
        });
        let output = output.await;
        self.conclude(job, deadline, output, reading, after_turn).await
    }

    /// Reads one line, and returns it if it is JSON.
    pub fn hear(&self, line: &str, reading: &mut TurnReading) -> Option<Value> {
        let line = line.trim_start_matches('\u{feff}');
        let parsed = json::parse(line).ok().filter(Value::is_object);
        match &parsed {
            Some(line) => reading.recognised |= (self.read)(line, reading),
            None if !line.starts_with('{')
                && self.read_log.is_some_and(|read| read(line, reading)) => {}
            // The line that was lost could be the very call that a criterion forbids.
            None if json::is_fragment(line) => reading.spoil(
                "a line of its output is not whole JSON; run it again, and if that recurs, see \
                 that nothing else prints to its stdout"
                    .into(),
            ),
            None => {}
        }
        parsed
    }

    /// How the trial stands once the job's process has gone.
    pub async fn conclude(
        &self,
        job: Job,
        deadline: &Deadline,
        output: std::io::Result<Output>,
        reading: &mut TurnReading<'_>,
        after_turn: impl FnOnce(&Output, &mut TurnReading),
    ) -> Ending {
        let mut output = match output {
            Ok(output) => output,
            Err(error) => return Ending::Error(Fault::fatal(error.to_string())),
        };
        if matches!(output.end, End::Exited(_)) {
            // A last line need not end in a line break.
            self.hear(output.stdout.rsplit('\n').next().unwrap_or_default(), reading);
        }
        // A complaint quotes the CLI's own last words, and not the model's.
        let plain: Vec<_> = output.stdout.lines().filter(|line| !line.starts_with('{')).collect();
        output.stdout = plain.join("\n");
        after_turn(&output, reading);
        let plainly = |message: String| CliError { message, status: None };
        let trouble = match (reading.trouble.take(), output.end) {
            (_, End::Cancelled) => return Ending::Interrupted,
            _ if reading.is_settled() => return Ending::Picked,
            (None, End::Exited(Some(0)) | End::Aborted) if let Some(why) = &reading.spoilt => {
                return Ending::Error(Fault::new(format!("{}: {why}", self.host.title)));
            }
            _ if reading.out_of_turns => return Ending::OutOfTurns,
            (Some(trouble), _) => trouble,
            (None, End::TimedOut) => return Ending::TimedOut,
            (None, _) if !reading.recognised => plainly(format!(
                "{} printed no line that skillexam recognises, and {}",
                version(job, deadline).await,
                output.complaint()
            )),
            (None, End::Exited(Some(0))) if reading.finished => {
                return completed_unless_silent(reading.transcript);
            }
            (None, End::Exited(Some(0))) => plainly("its output ended before the turn did".into()),
            (None, _) => plainly(output.complaint()),
        };
        let message = format!("{}: {}", self.host.title, text::squeeze(&trouble.message));
        let cure = trouble.lockout().map(|lockout| lockout.cure(reading.section, self.log_in));
        Ending::Error(match cure {
            Some(cure) => Fault::fatal(format!("{message} ({cure})")),
            None => Fault::new(message),
        })
    }
}

async fn version(mut job: Job, deadline: &Deadline) -> String {
    job.argv.splice(1.., ["--version".to_owned()]);
    job.stdin.clear();
    let output = process::run(job, &Deadline::new(Duration::from_secs(20), &deadline.cancel)).await;
    let printed = output.ok().filter(Output::succeeded).map(|output| output.stdout);
    let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let words = printed.iter().flat_map(|text| text.split([' ', '\n', '/', 'v']));
    let number = words.into_iter().find(is_number);
    number.map_or("an unknown version".into(), |word| format!("version {}", text::brief(word, 40)))
}
