//! A run's local files: its events, its transcripts, and the sign that it is running.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::state::State;
use super::{ledger, slug};
use crate::error::{Error, Result};
use crate::model::event::Event;
use crate::model::transcript::{self, Transcript};
use crate::root::Root;
use crate::text::{self, MIB};

const RUNS: &str = "runs";
const PROOFS: &str = "proofs";
const RUNNING: &str = "running";
const EVENTS: &str = "events.jsonl";
const UNFINISHED: &str = "unfinished.json";
const TRANSCRIPT_LIMIT: u64 = 128 * MIB;

/// Holds one folder for each run.
pub fn dir(root: &Root) -> PathBuf {
    root.state().join(RUNS)
}

/// Holds the transcripts of mutants, apart from the runs, where nothing takes them for results.
pub(super) fn proofs_dir(root: &Root) -> PathBuf {
    root.state().join(PROOFS)
}

fn new_id(started: Timestamp) -> String {
    format!("{}-{:04x}", time_in_id(started), fastrand::u16(..))
}

/// How the id of a run that started then begins.
pub fn time_in_id(started: Timestamp) -> String {
    started.strftime("%Y%m%dT%H%M%S%.3fZ").to_string()
}

/// A user may give the start or the end of an id.
pub fn is_called(id: &str, asked: &str) -> bool {
    id.starts_with(asked) || id.ends_with(asked)
}

pub struct RunFolder {
    pub id: String,
    dir: PathBuf,
    /// A proof has none.
    events: Option<fs_err::File>,
    /// How much of what its agents left has been kept.
    pub kept_bytes: Cell<u64>,
}

impl RunFolder {
    pub fn create(root: &Root, at: Timestamp) -> Result<Self> {
        let id = new_id(at);
        let dir = super::state_dir(root)?.join(RUNS).join(&id);
        let events =
            std::fs::create_dir_all(&dir).and_then(|()| fs_err::File::create(dir.join(EVENTS)));
        let events = events.map_err(|error| super::unwritable(&dir, &error))?;
        Ok(Self { id, events: Some(events), dir, kept_bytes: Cell::default() })
    }

    pub fn for_a_proof(root: &Root, at: Timestamp) -> Result<Self> {
        let id = new_id(at);
        let dir = super::state_dir(root)?.join(PROOFS).join(&id);
        Ok(Self { id, events: None, dir, kept_bytes: Cell::default() })
    }

    pub fn log(&self, event: &Event) -> Result<()> {
        let Some(mut events) = self.events.as_ref() else { return Ok(()) };
        Ok(events.write_all((serde_json::to_string(event)? + "\n").as_bytes())?)
    }

    /// `label` tells the trials of one scenario apart.
    pub fn save_transcript(&self, transcript: &Transcript, label: &str) -> Result<PathBuf> {
        let name = format!("{}.{}.{label}.json", slug(&transcript.scenario), transcript.agent);
        let path = self.dir.join(slug(&transcript.subject)).join(name);
        super::replace(&path, &serde_json::to_vec_pretty(transcript)?)?;
        Ok(path)
    }
}

/// Keeps what a judge really answered, beside the transcript, when it could not be used.
pub fn save_rejected_replies(transcript: &Path, replies: &str) -> Result<PathBuf> {
    let path = transcript.with_extension("judge.txt");
    super::replace(&path, replies.as_bytes())?;
    Ok(path)
}

/// The sign, beside a transcript, that judging it again has given it a receipt.
pub struct Rejudged(PathBuf);

impl Rejudged {
    /// `None` if it is there already. Of two processes, only one gets it.
    pub fn claim(transcript: &Path) -> Result<Option<Self>> {
        let path = transcript.with_extension("rejudged");
        match fs_err::File::create_new(&path) {
            Ok(_) => Ok(Some(Self(path))),
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(Error::outage(error.to_string())),
        }
    }

    pub fn withdraw(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

pub fn read_transcript(path: &Path) -> Result<Transcript> {
    let transcript: Transcript = serde_json::from_str(&text::read(path, TRANSCRIPT_LIMIT)?)
        .map_err(|error| Error::new(format!("{} is not a transcript: {error}", path.display())))?;
    match transcript.schema {
        transcript::SCHEMA => Ok(transcript),
        0 => Err(Error::new(format!("{} is not a transcript of skillexam's", path.display()))),
        _ => Err(Error::new(format!("{} is from a newer skillexam", path.display()))
            .hint("upgrade skillexam to read it")),
    }
}

/// The ids of past runs, oldest first.
pub fn ids(root: &Root) -> Vec<String> {
    let ids: BTreeSet<_> = ledger::names_in(&dir(root)).collect();
    ids.into_iter().collect()
}

pub fn events(root: &Root, id: &str) -> Vec<Event> {
    super::read_lines(&dir(root).join(id).join(EVENTS)).unwrap_or_default()
}

/// Says which subjects a run is examining. It is a lock, so it ends with the process, however
/// that ends.
pub struct Running {
    path: PathBuf,
    _lock: File,
}

impl Running {
    pub fn announce(root: &Root, id: &str, subjects: &BTreeSet<String>) -> Result<Self> {
        let dir = root.state().join(RUNNING);
        Self::write(&dir, id, subjects).map_err(|error| super::unwritable(&dir, &error))
    }

    fn write(dir: &Path, id: &str, subjects: &BTreeSet<String>) -> std::io::Result<Self> {
        std::fs::create_dir_all(dir)?;
        // It gets its name only once it is locked, or it could be taken for a dead run's.
        let mut file = tempfile::NamedTempFile::with_suffix_in("~", dir)?;
        file.as_file().lock()?;
        file.write_all(&serde_json::to_vec(subjects)?)?;
        let path = dir.join(format!("{id}.json"));
        Ok(Self { _lock: file.persist(&path).map_err(std::io::Error::from)?, path })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// The subjects whose exams are running now.
pub fn running(root: &Root) -> BTreeSet<String> {
    in_progress(root).into_values().flatten().collect()
}

/// The subjects of each run that is going now, by its id.
pub fn in_progress(root: &Root) -> BTreeMap<String, Vec<String>> {
    let dir = root.state().join(RUNNING);
    let going = ledger::names_in(&dir).filter_map(|name| {
        let (id, path) = (name.strip_suffix(".json")?, dir.join(&name));
        let file = super::refuse_special(&path).and_then(|()| File::open(&path)).ok()?;
        if file.try_lock_shared().is_ok() {
            let _ = std::fs::remove_file(path);
            return None;
        }
        let subjects = serde_json::from_reader(std::io::BufReader::new(file));
        Some((id.to_owned(), subjects.unwrap_or_default()))
    });
    going.collect()
}

/// The subjects that a run set out to examine, and did not finish.
pub fn unfinished(root: &Root) -> BTreeSet<String> {
    State::peek(root).read(UNFINISHED).unwrap_or_default()
}

pub fn update_unfinished(root: &Root, change: impl FnOnce(&mut BTreeSet<String>)) -> Result<()> {
    let state = State::lock(root)?;
    let mut subjects = state.read(UNFINISHED).unwrap_or_default();
    change(&mut subjects);
    state.write(UNFINISHED, &subjects)
}
