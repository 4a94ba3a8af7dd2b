//! A subject and its exams, copied at one moment, with the digests that receipts are bound to.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;

use super::case::{Case, ExamSource, Fixture};
use super::companions::{self, Companions};
use super::files::{Blob, Files, Ignored, Leave, Reader};
use super::materials::{self, Materials};
use super::plugin::{self, Plugin};
use super::{Kind, Named, Subject, identify, marker, offer, surroundings};
use crate::config::Config;
use crate::digest::{self, Digest};
use crate::error::{Error, Result};
use crate::formats::{self, Loaded};
use crate::model::exam::Scenario;
use crate::model::record::Version;
use crate::root::{self, Root};
use crate::rules::history::{Demand, Siblings};
use crate::rules::standing::Requirements;

#[derive(Debug)]
pub struct Snapshot {
    pub subject: Subject,
    /// Without its exams and its header marker. A subject that is one file has it under its name.
    pub files: Files,
    pub plugin: Option<Plugin>,
    pub named: Named,
    /// What `covers` names, by path from the root.
    pub covered: Files,
    /// The skills among `covers`, by name.
    pub siblings: BTreeMap<String, Files>,
    pub covers: Vec<String>,
    pub cases: Vec<Case>,
    pub(super) companions: Companions,
    /// `[gate] tags`.
    pub(super) gate_tags: Vec<String>,
    pub content: String,
    /// `content` with a marker that names the subject's former path, if it has one. Earlier records
    /// were bound to this, and fingerprints still are.
    content_as_marked: Option<String>,
    pub modified: BTreeMap<String, Timestamp>,
    /// While none of these paths changes, neither does the snapshot.
    pub watched: Vec<String>,
    /// The files and folders that it was made from.
    pub inputs: Vec<String>,
}

impl Snapshot {
    pub fn take(
        root: &Root,
        subject: &Subject,
        config: &Config,
        ignored: &Ignored,
    ) -> Result<Self> {
        let path = root.path(&subject.path);
        let mut reader = Reader::new(root, ignored, &path);
        let mut snapshot = Self {
            files: match subject.kind {
                Kind::Skill => reader.folder(&path, Leave::IgnoredAndExams)?,
                Kind::Plugin => super::bundle::read(root, &mut reader, &path)?,
                _ => Files([(subject.file_name().to_owned(), reader.file(&path)?)].into()),
            },
            subject: subject.clone(),
            plugin: Plugin::of(root, subject)?,
            named: Named::default(),
            covered: Files::default(),
            siblings: BTreeMap::new(),
            covers: Vec::new(),
            cases: Vec::new(),
            companions: Companions::default(),
            gate_tags: config.gate.tags.clone(),
            content: String::new(),
            content_as_marked: None,
            modified: BTreeMap::new(),
            watched: Vec::new(),
            inputs: Vec::new(),
        };
        let exams: Vec<_> = subject.load_exams(root).into_iter().collect::<Result<_>>()?;
        snapshot.remove_attachments(root, &mut reader, &exams);
        for loaded in &exams {
            reader.depend_on(&root.path(&loaded.path));
            reader.note_time(&root.path(&loaded.path))?;
            loaded.inputs.iter().for_each(|input| reader.depend_on(&root.path(input)));
            snapshot.check_subject_key(root, loaded)?;
            for cover in &loaded.exam.covers {
                snapshot.add_cover(root, &mut reader, cover).map_err(|error| {
                    error.at(
                        &loaded.path,
                        &loaded.text,
                        formats::toml::span_of(&loaded.text, cover),
                    )
                })?;
            }
        }
        snapshot.named = Named::by(root, &snapshot, &mut reader)?;
        snapshot.content = snapshot.content_digest(&snapshot.files);
        if let Some(files) = snapshot.without_moved_marker() {
            let content = snapshot.content_digest(&files);
            snapshot.content_as_marked = Some(std::mem::replace(&mut snapshot.content, content));
        }
        snapshot.companions = Companions::read(root, &snapshot, &mut reader, &exams)?;
        for loaded in exams {
            snapshot.add_cases(root, config, &mut reader, loaded)?;
        }
        snapshot.note_siblings(root);
        for paths in [&mut reader.watched, &mut reader.inputs] {
            paths.sort();
            paths.dedup();
        }
        let Reader { modified, watched, inputs, .. } = reader;
        Ok(Self { modified, watched, inputs, ..snapshot })
    }

    /// The paths that an exam refers to, before any of them is read.
    pub fn references(root: &Root, loaded: &Loaded) -> Vec<String> {
        let folder = loaded.folder(root);
        let mut paths: Vec<_> = loaded.exam.covers.iter().map(ToString::to_string).collect();
        paths.extend(loaded.attachments(root).into_iter().chain(loaded.inputs.clone()));
        let named = loaded.exam.scenarios.iter().flat_map(materials::named_by);
        paths.extend(named.map(|name| root.relative(&root::tidy(&folder.join(name)))));
        paths
    }

    /// The folders from which an exam's commands may read files that it does not name.
    pub fn companion_folders(root: &Root, subject: &Subject, loaded: &Loaded) -> Vec<String> {
        companions::folders(root, subject, loaded).iter().map(|dir| root.relative(dir)).collect()
    }

    /// The text of the file that holds the subject's instructions.
    pub fn main_text(&self) -> String {
        let main = self.files.0.get(self.subject.file_name());
        main.and_then(|blob| crate::text::decode(&blob.bytes)).unwrap_or_default()
    }

    pub fn requirements(&self) -> Requirements {
        let mut demands: Vec<_> = self.cases.iter().map(|case| &case.demand).collect();
        demands.sort_by_key(|demand| &demand.id);
        let mut fingerprint = Digest::default();
        fingerprint.part(self.content_as_marked.as_ref().unwrap_or(&self.content));
        for demand @ Demand { trials, pass_rate, tags, skip, .. } in demands {
            fingerprint.part(demand.whole_digest.as_ref().unwrap_or(&demand.digest));
            fingerprint.part(format!("{trials} {pass_rate} {}", tags.join(" ")));
            if let Some(reason) = skip {
                fingerprint.part(format!("skip {reason}"));
            }
        }
        Requirements {
            version: Version {
                subject: self.subject.path.clone(),
                content: self.content.clone(),
                fingerprint: fingerprint.hex(),
            },
            demands: self.cases.iter().map(|case| case.demand.clone()).collect(),
            modified: self.modified.values().copied().max().unwrap_or_default(),
        }
    }

    /// Of what a case asks, whichever version of the subject it is played with.
    pub fn digest_for_any_version(&self, case: &Case) -> String {
        // A command that uses the exam's folder reads the subject's files as they are today.
        let read = materials::programs_run_by(&case.scenario).map(|_| {
            let mut files = self.files.clone();
            files.0.remove(self.subject.file_name());
            [files.digest(), self.named.files.digest()]
        });
        let around = digest::of_json(&(read, &case.companions));
        scenario_digest(&around, &case.scenario, &case.fixture, &case.programs)
    }

    /// Ungated files count too, so that the content is the same whichever exams are run.
    fn remove_attachments(&mut self, root: &Root, reader: &mut Reader, gated: &[Loaded]) {
        let ungated = self.subject.ungated.iter().filter_map(|exam| exam.load(root).ok());
        let ungated: Vec<_> = ungated.collect();
        reader.watched.extend(self.subject.ungated.iter().map(|exam| exam.path.clone()));
        let all: Vec<_> = gated.iter().chain(&ungated).collect();
        self.subject.remove_attachments(root, &all, &mut self.files);
    }

    fn check_subject_key(&self, root: &Root, loaded: &Loaded) -> Result<()> {
        let Some(named) = &loaded.exam.subject else { return Ok(()) };
        if identify::at(root, &root.path(named))
            .is_some_and(|found| found.path == self.subject.path)
        {
            return Ok(());
        }
        Err(Error::new(format!(
            "this exam lies in `{}`, but names another subject",
            self.subject.path
        ))
        .at(&loaded.path, &loaded.text, formats::toml::span_of(&loaded.text, named))
        .hint("remove `subject`, or move the exam under exams/"))
    }

    fn add_cover(&mut self, root: &Root, reader: &mut Reader, cover: &str) -> Result<()> {
        let path = root.path(cover);
        self.covers.push(cover.to_owned());
        if path.is_file() {
            self.covered.0.insert(cover.to_owned(), reader.file(&path)?);
        } else if !path.is_dir() {
            return Err(Error::new(format!("`covers` names `{cover}`, which does not exist"))
                .hint("write its path from the root"));
        } else if let Some(skill) = identify::at(root, &path).filter(|it| it.kind == Kind::Skill) {
            let files = reader.folder(&path, Leave::IgnoredAndExams)?;
            self.covered.add_under(cover, &files);
            self.siblings.insert(skill.name, files);
        } else if cover == "." {
            return Err(Error::new("`covers` names the whole repository, receipts included")
                .hint("name the files and folders that the subject depends on"));
        } else {
            self.covered.add_under(cover, &reader.folder(&path, Leave::Ignored)?);
        }
        // A file of the skill's own that git ignores is staged with the skill once it is named.
        let own = format!("{}/", self.subject.path);
        let inside = self.covered.0.iter().filter(|(path, _)| root::within(path, cover));
        self.files.0.extend(
            inside.filter_map(|(path, blob)| {
                Some((path.strip_prefix(&own)?.to_owned(), blob.clone()))
            }),
        );
        Ok(())
    }

    /// So that `mark` makes no receipt stale after a move either.
    fn without_moved_marker(&self) -> Option<Files> {
        let name = self.subject.file_name();
        let main = self.files.0.get(name)?;
        let text = marker::without_moved(str::from_utf8(&main.bytes).ok()?)?;
        let mut files = self.files.clone();
        files.0.insert(name.to_owned(), Blob { executable: main.executable, ..Blob::text(&text) });
        Some(files)
    }

    fn content_digest(&self, files: &Files) -> String {
        let mut digest = Digest::default();
        let own = match self.subject.kind {
            Kind::Plugin => plugin::without_labels(files).digest(),
            _ => files.digest(),
        };
        digest.part(&self.subject.path).part(own).part(self.covered.digest());
        if let Some(named) = self.named.digest_beside(&self.covered) {
            digest.part(named);
        }
        digest.hex()
    }

    fn note_siblings(&mut self, root: &Root) {
        let mut among =
            self.cases.iter_mut().filter(|case| case.scenario.has_siblings()).peekable();
        if among.peek().is_some() {
            let (root, subject, plugin) = (root.clone(), self.subject.clone(), self.plugin.clone());
            let read = move || surroundings::siblings_digest(&root, &subject, plugin.as_ref());
            let siblings: Siblings = Rc::new(LazyCell::new(Box::new(read)));
            among.for_each(|case| case.demand.siblings = Some(siblings.clone()));
        }
    }

    fn add_cases(
        &mut self,
        root: &Root,
        config: &Config,
        reader: &mut Reader,
        loaded: Loaded,
    ) -> Result<()> {
        let folder = loaded.folder(root);
        let Loaded { path, text, exam, .. } = loaded;
        let source = Arc::new(ExamSource { folder, path, text });
        let taken: HashSet<_> = self.cases.iter().map(|case| case.demand.id.clone()).collect();
        let mut materials = Materials::new(reader, &source.folder);
        let (trials, pass_rate) = (exam.trials, exam.pass_rate);
        let has_triggers = exam.scenarios.iter().any(offer::decides);
        let offer = has_triggers.then(|| self.offer_digest()).flatten();
        for (index, scenario) in exam.into_scenarios().enumerate() {
            let placed = |error: Error| {
                error.at(
                    &source.path,
                    &source.text,
                    formats::toml::scenario_span(&source.text, index),
                )
            };
            if taken.contains(&*scenario.id) {
                let message =
                    format!("another exam of this subject has a scenario `{}`", scenario.id);
                return Err(placed(Error::new(message).hint("give each its own id")));
            }
            let fixture = materials.fixture(scenario.fixture.as_deref()).map_err(placed)?;
            let fixture = materials.attach(&scenario, fixture, &root.path(&source.path));
            let programs = materials.programs(&scenario, &fixture).map_err(placed)?;
            let companions =
                self.companions.digest_for(root, &self.subject, &source.folder, &scenario);
            // They go under a name that no program can have.
            let mut hashed = programs.clone();
            hashed.extend(companions.clone().map(|digest| ("\0companions".to_owned(), digest)));
            let content = self.content_as_marked.as_ref().unwrap_or(&self.content);
            let whole = scenario_digest(content, &scenario, &fixture, &hashed);
            let offer = offer.as_ref().filter(|_| offer::decides(&scenario));
            let part = offer.or(self.content_as_marked.is_some().then_some(&self.content));
            let narrow = part.map(|part| scenario_digest(part, &scenario, &fixture, &hashed));
            let former = scenario.former.as_deref().map(|former| {
                let former = Scenario { id: scenario.id.clone(), ..former.clone() };
                let fixture = materials.attach(&former, Arc::default(), &root.path(&source.path));
                scenario_digest(content, &former, &fixture, &hashed)
            });
            let demand = Demand {
                id: scenario.id.to_string(),
                former: former.into_iter().filter(|former| *former != whole).collect(),
                whole_digest: narrow.is_some().then(|| whole.clone()),
                digest: narrow.unwrap_or(whole),
                ends_at_the_pick: scenario.only_asks_for_the_pick(),
                judged_criteria: scenario.judged_criteria(),
                skip: scenario.skip.as_ref().map(ToString::to_string),
                obstacle: obstacle(&source.path, &scenario, &fixture),
                trials: trials.unwrap_or(config.run.trials).get(),
                pass_rate: pass_rate.map_or(1.0, |rate| rate.get()),
                tags: scenario.tags.clone(),
                siblings: None,
            };
            let (exam, usual_turns) = (source.clone(), config.run.max_turns);
            self.cases.push(Case {
                scenario,
                demand,
                exam,
                fixture,
                programs,
                companions,
                usual_turns,
            });
        }
        Ok(())
    }
}

/// The first thing that keeps a scenario from being played, with the file to change.
fn obstacle(file: &str, scenario: &Scenario, fixture: &Fixture) -> Option<String> {
    let why = scenario.obstacles().into_iter().chain(fixture.gaps.clone()).next()?;
    Some(format!("{file}: scenario `{}`: {why}", scenario.id))
}

/// What changes nothing about how a trial goes is left out, and files count by their content.
fn scenario_digest(
    content: &str,
    scenario: &Scenario,
    fixture: &Fixture,
    programs: &BTreeMap<String, String>,
) -> String {
    let played = Scenario {
        from: None,
        incident: None,
        note: None,
        skip: None,
        tags: Vec::new(),
        fixture: None,
        // Running out of time is no result.
        timeout: None,
        attach: BTreeMap::new(),
        ..scenario.clone()
    };
    digest::of_json(&(content, played, &fixture.digest, programs))
}
