//! The files that an agent read, as they were when it first read them.

use std::collections::BTreeMap;
use std::path::Path;

use super::RecordedSession;
use crate::model::exam::InnerPath;
use crate::model::transcript::{Role, ToolCall};
use crate::root::{self, Root};
use crate::subject::Subject;
use crate::text::{self, MIB};

const FILE_LIMIT: u64 = MIB;
const PRINTERS: &[&str] = &["cat", "head", "tail", "sed", "nl", "bat"];

#[derive(Debug, Default)]
pub struct Fixtures {
    /// Unmasked, by their paths from where the agent worked.
    pub files: BTreeMap<InnerPath, String>,
    /// What the author should know about some of them.
    pub remarks: Vec<String>,
}

/// One file that one call read.
struct FileRead {
    path: String,
    /// The call's output, where that is this file's text.
    text: Option<String>,
    is_whole: bool,
}

impl Fixtures {
    pub fn of(session: &RecordedSession, root: &Root, subject: &Subject) -> Self {
        let mut fixtures = Self::default();
        let mut written = Vec::new();
        // A session from another checkout names the same files from its own top.
        let cwd = session.cwd.as_deref().map(root::real).filter(|cwd| cwd.starts_with(&root.base));
        let cwd = cwd.unwrap_or_else(|| root.base.clone());
        for call in session.transcript.calls().filter(|call| !call.failed) {
            for reading in readings(call) {
                let Some(path) = inside(session, &reading.path) else {
                    fixtures.remark(&reading.path, "was left out: it lies outside the project");
                    continue;
                };
                let file = cwd.join(&*path);
                let is_its_own_work =
                    written.iter().any(|it: &String| inside(session, it).as_ref() == Some(&path));
                if !is_its_own_work
                    && !fixtures.files.contains_key(&path)
                    && !is_staged(root, subject, session, &path, &file)
                {
                    let on_disk =
                        session.cwd.is_some() && root::real(&file).starts_with(&root.base);
                    fixtures.add(path, reading, on_disk.then_some(&*file));
                }
            }
            written.extend(created(call));
        }
        fixtures
    }

    fn add(&mut self, path: InnerPath, reading: FileRead, file: Option<&Path>) {
        let now = file.and_then(|file| text::read(file, FILE_LIMIT).ok());
        let text = match (reading.text, now) {
            // Tools trim what they print.
            (Some(then), Some(now)) if then.trim_end() == now.trim_end() => now,
            (Some(then), _) if reading.is_whole => then,
            (then, Some(now)) => {
                if then.is_none_or(|then| !now.contains(then.trim_end())) {
                    self.remark(
                        &path,
                        "was copied as it is now: the session does not hold it whole",
                    );
                }
                now
            }
            (Some(part), None) => {
                self.remark(&path, "holds only the part that the agent read");
                part
            }
            (None, None) => return self.remark(&path, "was left out: its text is not to be had"),
        };
        if text.len() as u64 > FILE_LIMIT || text.contains('\0') {
            return self.remark(&path, "was left out: it is not a text of up to 1 MiB");
        }
        self.files.insert(path, text);
    }

    fn remark(&mut self, path: &str, what: &str) {
        let remark = format!("{path} {what}");
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }
}

/// The path from where the agent worked, unless it leads out of there.
fn inside(session: &RecordedSession, path: &str) -> Option<InnerPath> {
    let relative = match &session.cwd {
        _ if path.starts_with('~') => None,
        _ if !path.starts_with('/') => Some(path),
        Some(cwd) => Path::new(path).strip_prefix(cwd).ok()?.to_str(),
        // A trial's workspace.
        None => path.split_once("/workspace/").map(|(_, inside)| inside),
    };
    relative?.to_owned().try_into().ok().filter(|path: &InnerPath| &**path != ".")
}

/// The subject is staged by every run, and exams and records must never be.
fn is_staged(
    root: &Root,
    subject: &Subject,
    session: &RecordedSession,
    path: &str,
    file: &Path,
) -> bool {
    let (key, staged) = (root.key(file), &session.transcript.staged);
    let own = if subject.path == "." { &subject.main } else { &subject.path };
    let ours = [own, root::EXAMS, root::RECEIPTS, root::STATE, root::SETTINGS, ".git"];
    ours.iter().any(|folder| root::within(&key, folder))
        || (!staged.is_empty() && root::within(path, staged))
        || ["SKILL.md", crate::formats::BESIDE].iter().any(|name| file.ends_with(name))
}

fn path_in(call: &ToolCall) -> Option<&str> {
    let keys = ["file_path", "path", "filePath", "absolute_path"];
    keys.iter().find_map(|key| call.input[key].as_str()).or(call.input.as_str())
}

/// The files that a call wrote from nothing.
fn created(call: &ToolCall) -> Vec<String> {
    let input = call.input_text();
    match call.role {
        Role::Write if call.input["content"].is_string() => {
            path_in(call).map(str::to_owned).into_iter().collect()
        }
        Role::Write => {
            let changes = call.input.as_object().into_iter().flatten();
            let added = changes
                .filter(|(_, change)| change["type"] == "add")
                .map(|(path, _)| path.as_str());
            let patched = input.lines().filter_map(|line| line.strip_prefix("*** Add File: "));
            added.chain(patched).map(str::to_owned).collect()
        }
        Role::Shell => {
            let words = shlex::split(input.lines().next().unwrap_or_default()).unwrap_or_default();
            words.windows(2).filter(|pair| pair[0] == ">").map(|pair| pair[1].clone()).collect()
        }
        _ => Vec::new(),
    }
}

fn readings(call: &ToolCall) -> Vec<FileRead> {
    match (call.role, path_in(call)) {
        (Role::Read, Some(path)) => {
            let is_whole = ["offset", "limit"].iter().all(|key| call.input[key].is_null());
            // A picture leaves no text, and an empty file only a notice.
            let is_text = !call.output.is_empty() && !call.output.starts_with("<system-reminder>");
            let text =
                without_line_numbers(&call.output).or_else(|| is_text.then(|| call.output.clone()));
            vec![FileRead { path: path.to_owned(), text, is_whole }]
        }
        (Role::Shell, _) => printed(&call.input_text(), &call.output),
        _ => Vec::new(),
    }
}

/// The files that a command line prints.
fn printed(line: &str, output: &str) -> Vec<FileRead> {
    let commands: Vec<_> =
        line.split([';', '&', '|', '\n']).filter(|it| !it.trim().is_empty()).collect();
    let mut paths = Vec::new();
    for words in commands.iter().filter_map(|command| shlex::split(command)) {
        let Some((program, arguments)) = words.split_first() else { continue };
        let redirects =
            arguments.iter().any(|word| word.starts_with(['>', '<']) || word.starts_with("-i"));
        if program == "cd" || (redirects && line.contains("<<")) {
            break;
        }
        if PRINTERS.contains(&program.as_str()) && !redirects {
            let operands = arguments.iter().filter(|word| {
                !word.starts_with(['-', '+'])
                    && word.parse::<u64>().is_err()
                    && !word.contains(['>', '*', '$'])
            });
            paths.extend(operands.skip(usize::from(program == "sed")).cloned());
        }
    }
    let alone = commands.len() == 1 && paths.len() == 1;
    let is_cat = line.starts_with("cat ") && !line.contains(" -");
    let is_whole = is_cat && !output.contains(" truncated");
    let shows_text =
        alone && (is_cat || ["sed -n", "head", "tail"].iter().any(|it| line.starts_with(it)));
    paths
        .into_iter()
        .map(|path| FileRead { path, text: shows_text.then(|| output.to_owned()), is_whole })
        .collect()
}

/// The text under `1<tab>first line`, `2<tab>second line`, ...
fn without_line_numbers(output: &str) -> Option<String> {
    let mut numbered = output.lines().map_while(|line| {
        let (number, text) = line.split_once(['\t', '→'])?;
        number.trim().parse::<usize>().is_ok().then_some(text)
    });
    let first = numbered.next()?;
    Some(numbered.fold(first.to_owned(), |text, line| text + "\n" + line))
}
