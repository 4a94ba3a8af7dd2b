//! What scenarios refer to: fixtures, attached files and programs.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::case::{EXAM_FOLDER, Fixture};
use super::files::{Blob, Files, Leave, Reader};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::model::exam::{Argv, Check, Scenario};
use crate::{formats, root};

/// Reads each thing once, however many scenarios of the exam name it.
pub(super) struct Materials<'a, 'r> {
    reader: &'a mut Reader<'r>,
    folder: &'a Path,
    fixtures: HashMap<Option<String>, Arc<Fixture>>,
    attachments: HashMap<String, Result<Fixture, String>>,
    programs: HashMap<String, String>,
}

impl<'a, 'r> Materials<'a, 'r> {
    pub fn new(reader: &'a mut Reader<'r>, folder: &'a Path) -> Self {
        let (fixtures, attachments, programs) = Default::default();
        Self { reader, folder, fixtures, attachments, programs }
    }

    pub fn fixture(&mut self, name: Option<&str>) -> Result<Arc<Fixture>> {
        let key = name.map(|name| name.replace('\\', "/"));
        if let Some(known) = self.fixtures.get(&key) {
            return Ok(known.clone());
        }
        let mut fixture = Fixture::default();
        if let Some(name) = &key {
            let dir = root::tidy(&self.folder.join(name));
            if self.folder.starts_with(root::real(&dir)) {
                return Err(Error::new(format!("the fixture `{name}` holds the exam itself"))
                    .hint("put the fixture in a folder of its own"));
            }
            if !dir.is_dir() {
                return Err(Error::new(format!("there is no fixture folder `{name}`"))
                    .hint("`fixture` is a folder, and its path starts at the exam's own folder"));
            }
            fixture.files = self.reader.folder(&dir, Leave::Nothing)?;
            fixture.digest = fixture.files.digest();
        }
        Ok(self.fixtures.entry(key).or_insert(Arc::new(fixture)).clone())
    }

    /// An attachment that cannot be read spoils its own scenario, and no other.
    pub fn attach(&mut self, scenario: &Scenario, base: Arc<Fixture>, exam: &Path) -> Arc<Fixture> {
        if scenario.attach.is_empty() {
            return base;
        }
        let (mut files, mut gaps) = (base.files.clone(), Vec::new());
        let mut digest = Digest::default();
        digest.part(&base.digest);
        for (place, source) in &scenario.attach {
            if !self.attachments.contains_key(source) {
                let read = self.attachment(source, exam);
                self.attachments.insert(source.clone(), read);
            }
            let read = self.attachments[source].as_ref();
            digest.part(&**place).part(read.map_or("", |read| &read.digest));
            match read.map(|read| (&read.files, read.files.0.get(""))) {
                Ok((_, Some(_))) if &**place == "." => {
                    gaps.push(format!("the attached file `{source}` needs a name, not `.`"));
                }
                Ok((_, Some(file))) => drop(files.0.insert(place.to_string(), file.clone())),
                Ok((folder, None)) => files.add_under(place, folder),
                Err(why) => gaps.push(why.clone()),
            }
        }
        Arc::new(Fixture { files, digest: digest.hex(), gaps })
    }

    /// A folder's files, or one file under the empty name.
    fn attachment(&mut self, source: &str, exam: &Path) -> Result<Fixture, String> {
        let path = root::tidy(&self.folder.join(source.replace('\\', "/")));
        if !path.exists() {
            self.reader.depend_on(&path);
            return Err(formats::missing_file(source));
        }
        if root::real(exam).starts_with(root::real(&path)) {
            return Err(format!("the attached `{source}` would show the agent its exam"));
        }
        let read = match path.is_dir() {
            true => self.reader.folder(&path, Leave::Nothing),
            false => self.reader.file(&path).map(|file| Files([(String::new(), file)].into())),
        };
        let files = read.map_err(|error| error.one_line())?;
        Ok(Fixture { digest: files.digest(), files, gaps: Vec::new() })
    }

    pub fn programs(
        &mut self,
        scenario: &Scenario,
        fixture: &Fixture,
    ) -> Result<BTreeMap<String, String>> {
        let mut programs = BTreeMap::new();
        for argv in commands(scenario) {
            for readings in argv.iter().flat_map(|word| in_exam_folder(word)) {
                let name = readings.into_iter().find(|name| self.folder.join(name).exists());
                let name = name.ok_or_else(|| {
                    Error::new(format!("there is nothing at `{EXAM_FOLDER}/{}`", readings[1]))
                        .hint(format!("`{EXAM_FOLDER}` is the exam file's folder"))
                })?;
                programs.insert(name.to_owned(), self.program(name)?);
            }
            // A checker may also be shipped in the workspace.
            let name = script_of(argv).trim_start_matches("./");
            let written = scenario.files.iter().find(|(path, _)| &***path == name);
            let shipped =
                written.map(|(_, text)| Blob::text(text)).or(fixture.files.0.get(name).cloned());
            programs.extend(shipped.map(|blob| (name.to_owned(), blob.digest())));
        }
        Ok(programs)
    }

    fn program(&mut self, name: &str) -> Result<String> {
        if !self.programs.contains_key(name) {
            let path = root::tidy(&self.folder.join(name));
            let digest = if path.is_dir() {
                self.reader.folder(&path, Leave::Nothing)?.digest()
            } else {
                self.reader.file(&path)?.digest()
            };
            self.programs.insert(name.to_owned(), digest);
        }
        Ok(self.programs[name].clone())
    }
}

/// The scenario's fixture and programs, as paths from the exam's folder.
pub(super) fn named_by(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let words = commands(scenario).flat_map(|argv| argv.iter());
    let programs = words.flat_map(|word| in_exam_folder(word)).flatten();
    scenario.fixture.as_deref().into_iter().chain(programs)
}

/// The programs that its commands may run, as paths from the exam's folder. `None` if no command
/// uses that folder.
pub(super) fn programs_run_by(scenario: &Scenario) -> Option<Vec<&str>> {
    let mut programs = None::<Vec<_>>;
    let uses_folder = |argv: &&Argv| argv.iter().any(|word| word.contains(EXAM_FOLDER));
    for argv in commands(scenario).filter(uses_folder) {
        let programs = programs.get_or_insert_default();
        for word in argv.iter() {
            let named = in_exam_folder(word).flatten();
            programs.extend(named.filter(|name| word == script_of(argv) || is_script(name)));
        }
        // After `cd {exam}`, a program is named by its path from there.
        let is_bare =
            |word: &String| word.matches(EXAM_FOLDER).count() > in_exam_folder(word).count();
        if argv.iter().any(is_bare) {
            let paths = argv.iter().flat_map(|word| word.split(ends_a_path));
            let paths = paths.filter(|path| !path.starts_with(['/', '{']));
            programs.extend(paths.filter(|path| is_script(path) || path.starts_with("./")));
        }
    }
    programs
}

pub(super) fn is_script(name: &str) -> bool {
    const ENDINGS: &[&str] = &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];
    name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

fn commands(scenario: &Scenario) -> impl Iterator<Item = &Argv> {
    let checks = scenario.criteria.iter().filter_map(|criterion| match &criterion.check {
        Check::Command(argv) => Some(argv),
        _ => None,
    });
    scenario.setup.iter().chain(checks)
}

/// Each path after `{exam}/` in a word, read both ways: to the word's end, and as a shell would.
fn in_exam_folder(word: &str) -> impl Iterator<Item = [&str; 2]> {
    let paths = word
        .split(EXAM_FOLDER)
        .skip(1)
        .filter_map(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix('/'));
    paths.map(|path| [path, path.split(ends_a_path).next().unwrap_or(path)])
}

fn ends_a_path(c: char) -> bool {
    c.is_whitespace() || "\"';|&<>)*:".contains(c)
}

/// The file that a command executes.
fn script_of(argv: &Argv) -> &str {
    const INTERPRETERS: &[&str] =
        &["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl"];
    let script = argv[1..].iter().find(|word| !word.starts_with('-'));
    script.filter(|_| INTERPRETERS.contains(&argv[0].as_str())).unwrap_or(&argv[0])
}
