//! Runs children: each in its own process group, with a deadline and a limit on its output.

mod deadline;
mod env;
pub mod platform;
pub mod reaper;
pub mod sandbox;
mod supervise;

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, Command};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

pub use self::deadline::Deadline;
pub use self::env::{CHILD_MARK, Env, UV_MARK, Variables};
pub use self::supervise::supervise;
use crate::text::{self, MIB};

/// For stdout and stderr together.
pub const OUTPUT_LIMIT: u64 = 16 * MIB;
/// Between asking a child to end and killing it.
const GRACE: Duration = Duration::from_secs(1);
/// For pipes that a descendant still holds after the child has gone.
const DRAIN: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub struct Job {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The whole environment. Nothing is inherited.
    pub env: Variables,
    pub stdin: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// `None` if a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Cancelled,
    TooMuchOutput,
    /// Its listener answered [`Next::Abort`].
    Aborted,
}

#[derive(Debug)]
pub struct Output {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

/// A listener's answer to a line of a child's output.
pub enum Next {
    Listen,
    Send(String),
    CloseStdin,
    Abort,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(Some(0))
    }

    /// How it ended, with its last words.
    pub fn complaint(&self) -> String {
        let end = match self.end {
            End::Exited(Some(code)) => format!("exited with {code}"),
            End::Exited(None) => "was killed by a signal".to_owned(),
            End::TimedOut => "ran out of time".to_owned(),
            End::Cancelled | End::Aborted => "was stopped".to_owned(),
            End::TooMuchOutput => format!("printed over the limit of {} MiB", OUTPUT_LIMIT / MIB),
        };
        let words = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        // Whole lines only, so that a secret is not cut into a part that masking would miss.
        let last: Vec<_> = words.trim().lines().rev().take(5).collect();
        let last: Vec<_> = last.into_iter().rev().filter(|line| line.len() < 1000).collect();
        match text::squeeze(&last.join(" ")) {
            words if words.is_empty() || self.end == End::TooMuchOutput => end,
            words => format!("{end}: {words}"),
        }
    }
}

/// Gives the child its input, and waits for it.
pub async fn run(job: Job, deadline: &Deadline) -> io::Result<Output> {
    listen(job, deadline, |_| Next::Listen).await
}

/// Like [`run`], and `listener` hears each line as the child prints it.
pub async fn listen(
    job: Job,
    deadline: &Deadline,
    mut listener: impl FnMut(&str) -> Next,
) -> io::Result<Output> {
    drive(job, deadline, false, async |line| listener(line)).await
}

/// Like [`listen`], and the child's stdin stays open for the listener's answers.
pub async fn converse(
    job: Job,
    deadline: &Deadline,
    listener: impl AsyncFnMut(&str) -> Next,
) -> io::Result<Output> {
    drive(job, deadline, true, listener).await
}

async fn drive(
    job: Job,
    deadline: &Deadline,
    keep_stdin_open: bool,
    mut listener: impl AsyncFnMut(&str) -> Next,
) -> io::Result<Output> {
    let (program, args) = job.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(args).current_dir(&job.cwd).env_clear().envs(&job.env);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    platform::lead_own_group(command.as_std_mut());
    let mut child = command.spawn().map_err(|error| {
        io::Error::new(error.kind(), format!("could not start `{program}`: {error}"))
    })?;
    let mut tree = platform::ProcessTree::of(child.id());
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(stdin), Some(mut stdout), Some(mut stderr)) = pipes else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };

    let (sender, queue) = mpsc::unbounded_channel();
    let _ = sender.send(job.stdin);
    let mut sender = keep_stdin_open.then_some(sender);
    let feeder = tokio::spawn(feed(stdin, queue));

    let (mut out, mut err) = (Vec::new(), Vec::new());
    let (mut out_open, mut err_open) = (true, true);
    let mut line_start = 0;
    let mut exited = None;
    let mut drained_by = Instant::now();
    let end = 'talk: loop {
        if (out.len() + err.len()) as u64 > OUTPUT_LIMIT {
            break End::TooMuchOutput;
        }
        if let Some(end) = exited.filter(|_| !out_open && !err_open) {
            break end;
        }
        out.reserve(8192);
        let known = out.len();
        tokio::select! {
            biased;
            () = deadline.cancel.cancelled() => break End::Cancelled,
            read = stdout.read_buf(&mut out), if out_open => out_open = read? > 0,
            read = stderr.read_buf(&mut err), if err_open => err_open = read? > 0,
            status = child.wait(), if exited.is_none() => {
                exited = Some(End::Exited(status?.code()));
                drained_by = Instant::now() + DRAIN;
            }
            () = sleep_until(drained_by), if exited.is_some() => break exited.unwrap_or(End::TimedOut),
            () = deadline.runs_out(), if exited.is_none() => break End::TimedOut,
        }
        for at in (known..out.len()).filter(|at| out[*at] == b'\n') {
            match listener(&String::from_utf8_lossy(&out[line_start..at])).await {
                Next::Listen => {}
                Next::Send(input) => drop(sender.as_ref().map(|sender| sender.send(input))),
                Next::CloseStdin => sender = None,
                Next::Abort => break 'talk End::Aborted,
            }
            line_start = at + 1;
        }
    };

    feeder.abort();
    if exited.is_none() {
        tree.ask_to_end();
        drop((stdout, stderr));
        let _ = timeout(GRACE, child.wait()).await;
    }
    drop(tree);
    child.wait().await?;
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Ok(Output { end, stdout: text(out), stderr: text(err) })
}

/// The JSON objects among a program's lines of output.
pub fn json_lines(output: &str) -> impl Iterator<Item = serde_json::Value> {
    output
        .lines()
        .filter_map(|line| crate::json::parse(line).ok())
        .filter(serde_json::Value::is_object)
}

/// A child may exit without reading its input, and that is no error.
async fn feed(mut stdin: ChildStdin, mut queue: mpsc::UnboundedReceiver<String>) {
    while let Some(input) = queue.recv().await {
        if stdin.write_all(input.as_bytes()).await.is_err() {
            break;
        }
    }
}
