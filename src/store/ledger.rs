//! The records under `receipts/`: one small immutable file each, sealed with a checksum.
//!
//! Passing receipts lie in a folder for each subject, named by content, so that the stop hook opens
//! only the few that can matter. All other records lie in flat folders, where a deletion shows.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::slug;
use crate::digest;
use crate::error::{Error, Result};
use crate::model::record::{Body, Record, SCHEMA};
use crate::subject::probe;
use crate::text::{self, MIB};

const PASSED: &str = "passed";
pub const FAILED: &str = "failed";
pub const WAIVERS: &str = "waivers";
pub const RELEASES: &str = "releases";
pub const REVIEWS: &str = "reviews";
pub const AUDITS: &str = "audits";
/// The folders whose records must not disappear.
pub const KEPT: &[&str] = &[FAILED, WAIVERS, RELEASES, REVIEWS, AUDITS];

pub const RECORD_LIMIT: u64 = 256 * MIB;

const ATTRIBUTES: &str = "\
# Pull requests fold the records of runs. Waivers, releases and reviews stay in view.
passed/** linguist-generated=true gitlab-generated
failed/** linguist-generated=true gitlab-generated
";

#[derive(Debug, Default)]
pub struct Ledger {
    /// By subject, oldest first.
    pub records: HashMap<String, Vec<Record>>,
    /// Files that were ignored, and why.
    pub rejected: Vec<(PathBuf, String)>,
    /// The file of each record, by its id.
    pub files: HashMap<String, PathBuf>,
    /// The folder that the runs were read from.
    runs: PathBuf,
    hidden_failures: OnceCell<Vec<(PathBuf, Error)>>,
}

impl Ledger {
    pub fn read_all(dir: &Path) -> Self {
        let mut ledger = Self { runs: dir.to_owned(), ..Self::default() };
        ledger.add(json_files(dir), |_| true);
        ledger
    }

    /// One subject's records, without its passing receipts for other content.
    pub fn read_for(dir: &Path, subject: &str, content: &str) -> Self {
        let slug = slug(subject);
        let starting = |dir: PathBuf, start: &str| -> Vec<_> {
            names_in(&dir)
                .filter(|name| name.starts_with(start))
                .map(|name| dir.join(name))
                .collect()
        };
        let mut files = starting(dir.join(PASSED).join(&slug), digest::short(content));
        for name in names_in(dir).filter(|name| name != PASSED) {
            // What somebody has copied in may be anywhere.
            let path = dir.join(&name);
            files.extend(if KEPT.contains(&&*name) {
                starting(path, &slug)
            } else {
                json_files(&path)
            });
        }
        files.retain(|file| is_json(file));
        let mut ledger = Self { runs: dir.to_owned(), ..Self::default() };
        ledger.add(files, |record| record.about.subject == subject);
        ledger
    }

    /// All of one subject's records.
    pub fn read_whole(dir: &Path, subject: &str) -> Self {
        Self::read_for(dir, subject, "")
    }

    /// One subject's records, without any passing receipt.
    pub fn read_kept(dir: &Path, subject: &str) -> Self {
        Self::read_for(dir, subject, "no digest")
    }

    /// Runs from `runs` alone, and everything that people recorded from `committed` too.
    pub fn read_apart(runs: &Path, committed: &Path) -> Self {
        let mut ledger = Self::read_all(runs);
        let by_people =
            [WAIVERS, RELEASES, REVIEWS].iter().flat_map(|name| json_files(&committed.join(name)));
        ledger.add(by_people.collect(), |record| record.receipt().is_none());
        ledger
    }

    pub fn of(&self, subject: &str) -> &[Record] {
        self.records.get(subject).map_or(&[], Vec::as_slice)
    }

    /// The red receipts that could not be opened, or their folder, and why not.
    pub fn hidden_failures(&self) -> &[(PathBuf, Error)] {
        self.hidden_failures.get_or_init(|| {
            let is_red = |file: &&PathBuf| file.parent().is_some_and(|it| it.ends_with(FAILED));
            let files = self.rejected.iter().map(|(file, _)| file).filter(is_red);
            let why = |file: &Path| text::read_bytes(file, RECORD_LIMIT).err();
            let files = files.filter_map(|file| Some((file.clone(), why(file)?)));
            let folder = self.runs.join(FAILED);
            files.chain(probe(&folder).err().map(|why| (folder, why))).collect()
        })
    }

    fn add(&mut self, files: Vec<PathBuf>, wanted: impl Fn(&Record) -> bool) {
        let mut touched = HashSet::new();
        for file in files {
            match read(&file) {
                // A copy of a receipt is not another trial.
                Ok(record) if !wanted(&record) || self.files.contains_key(&record.id) => {}
                Ok(record) => {
                    self.files.insert(record.id.clone(), file);
                    touched.insert(record.about.subject.clone());
                    self.records.entry(record.about.subject.clone()).or_default().push(record);
                }
                Err(error) => self.rejected.push((file, error.one_line())),
            }
        }
        for (_, records) in
            self.records.iter_mut().filter(|(subject, _)| touched.contains(*subject))
        {
            records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        }
    }
}

pub fn write(dir: &Path, record: &Record) -> Result<PathBuf> {
    let (slug, id) = (slug(&record.about.subject), &record.id);
    let flat = |folder: &str| dir.join(folder).join(format!("{slug}.{id}.json"));
    let path = match &record.body {
        Body::Receipt(receipt) if receipt.has_failure() => flat(FAILED),
        Body::Receipt(_) => {
            let content = digest::short(&record.about.content);
            dir.join(PASSED).join(&slug).join(format!("{content}.{id}.json"))
        }
        Body::Waiver(_) => flat(WAIVERS),
        Body::AutoRelease { .. } | Body::RedRelease { .. } => flat(RELEASES),
        Body::Acceptance { .. } | Body::SetAside { .. } => flat(REVIEWS),
        Body::AuditRead(_) => flat(AUDITS),
    };
    #[derive(serde::Serialize)]
    struct Sealed<'a> {
        schema: u64,
        #[serde(flatten)]
        record: &'a Record,
        #[serde(skip_serializing_if = "Option::is_none")]
        checksum: Option<String>,
    }
    let mut sealed = Sealed { schema: SCHEMA, record, checksum: None };
    sealed.checksum = Some(digest::of_json(&sealed));
    let text = match serde_json::to_value(&sealed)? {
        Value::Object(fields) if record.receipt().is_some() => in_few_lines(&fields),
        fields => format!("{fields:#}\n"),
    };
    super::save(&path, text.as_bytes())?;
    Ok(path)
}

/// A line for each field and each scenario, since receipts are committed beside small edits.
/// It fills one buffer, because joining lines would hold a large receipt several times over.
fn in_few_lines(fields: &Map<String, Value>) -> String {
    let comma = |index| if index == 0 { "" } else { "," };
    let mut text = String::from("{");
    for (index, (name, value)) in fields.iter().enumerate() {
        text += &format!("{}\n  \"{name}\": ", comma(index));
        match value {
            Value::Array(scenarios) if name == "scenarios" => {
                text += "[";
                for (index, scenario) in scenarios.iter().enumerate() {
                    text += &format!("{}\n    {scenario}", comma(index));
                }
                text += "\n  ]";
            }
            _ => text += &value.to_string(),
        }
    }
    text + "\n}\n"
}

/// Adds [`ATTRIBUTES`] to a folder of records. A file that is there already is left alone.
pub fn mark_as_generated(dir: &Path) -> Result<()> {
    let file = dir.join(".gitattributes");
    if crate::root::is_absent(&file) { super::save(&file, ATTRIBUTES.as_bytes()) } else { Ok(()) }
}

pub fn remove(file: &Path) -> Result<()> {
    std::fs::remove_file(file).map_err(|error| super::unwritable(file, &error))?;
    // Fails, as it should, while other receipts are left in it.
    let _ = file.parent().map(std::fs::remove_dir);
    Ok(())
}

fn read(file: &Path) -> Result<Record> {
    let not_a_record =
        |why: &dyn std::fmt::Display| Error::new(format!("it is not a record: {why}"));
    let mut fields: Map<String, Value> = serde_json::from_str(&text::read(file, RECORD_LIMIT)?)
        .map_err(|error| not_a_record(&error))?;
    match fields.get("schema").and_then(Value::as_u64) {
        Some(SCHEMA) => {}
        Some(newer) if newer > SCHEMA => {
            return Err(Error::new(format!("it has schema {newer}, from a newer skillexam"))
                .hint("upgrade skillexam to read it"));
        }
        _ => return Err(not_a_record(&"it has no schema number")),
    }
    let checksum = fields.remove("checksum");
    let mut json = Value::Object(fields);
    json.sort_all_objects();
    if checksum != Some(digest::of(json.to_string()).into()) {
        return Err(Error::new("it fails its checksum, so it was edited or damaged")
            .hint("restore it from git, or delete it and run the exam again"));
    }
    serde_json::from_value(json).map_err(|error| not_a_record(&error))
}

/// When each record in a folder was written, read from the names alone.
pub fn times_in(dir: &Path) -> impl Iterator<Item = Timestamp> {
    names_in(dir).filter_map(|name| name.split('.').nth(1)?.split('-').next()?.parse().ok())
}

pub fn names_in(dir: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

fn json_files(path: &Path) -> Vec<PathBuf> {
    if is_json(path) && !path.is_dir() {
        return vec![path.to_owned()];
    }
    let inside = names_in(path).map(|name| path.join(name));
    // A linked folder could be a cycle.
    inside
        .filter(|path| is_json(path) || !path.is_symlink())
        .flat_map(|path| json_files(&path))
        .collect()
}
