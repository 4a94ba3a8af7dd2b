//! A root with its settings, its subjects and its repository.

mod differences;
mod reach;
mod target;

use std::cell::OnceCell;
use std::path::PathBuf;

use jiff::Timestamp;

pub use self::differences::Difference;
pub use self::target::no_exam;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::git::{Checkout, Git};
use crate::model::record::{Body, Record, Version};
use crate::root::Root;
use crate::rules::standing::Policy;
use crate::store::ledger::{self, Ledger};
use crate::store::state::State;
use crate::store::tariffs;
use crate::subject::{Ignored, Inventory, Snapshot, Subject, Surroundings};
use crate::track::{self, rework};

pub struct Project {
    pub root: Root,
    /// With any loosening that a session made, and nobody has accepted, taken back.
    pub config: Config,
    pub inventory: Inventory,
    /// A git that fails stops only the commands that need it.
    git: Result<Option<Git>>,
    /// From `--receipts`: the only place where runs are written and looked for.
    pub runs_apart: Option<PathBuf>,
    ignored: OnceCell<Ignored>,
    checkout: OnceCell<Checkout>,
}

impl Project {
    pub fn open(root: Root) -> Result<Self> {
        let mut config = Config::load(&root)?;
        rework::hold_settings(&root, &State::peek(&root), &mut config);
        let inventory = Inventory::take(&root, &config)?;
        Ok(Self {
            git: Git::of(&root),
            root,
            config,
            inventory,
            runs_apart: None,
            ignored: OnceCell::new(),
            checkout: OnceCell::new(),
        })
    }

    /// Adds a folder to `roots`, for this command only.
    pub fn search_also(&mut self, folder: &str) -> Result<()> {
        if self.config.source.is_some() && self.root.path(folder).is_dir() {
            self.config.add_root(folder);
            self.inventory = Inventory::take(&self.root, &self.config)?;
        }
        Ok(())
    }

    pub fn snapshot(&self, subject: &Subject) -> Result<Snapshot> {
        Snapshot::take(&self.root, subject, &self.config, self.ignored()?)
    }

    pub fn surroundings(&self, snapshot: &Snapshot) -> Result<Surroundings> {
        let exams = self.inventory.subjects.iter().flat_map(|it| it.exam_paths(&self.root));
        let exams: Vec<_> = exams.map(|path| self.root.relative(&path)).collect();
        Surroundings::read(&self.root, self.ignored()?, snapshot, &exams)
    }

    pub fn ignored(&self) -> Result<&Ignored> {
        if let Some(ignored) = self.ignored.get() {
            return Ok(ignored);
        }
        let asked = Ignored::ask(self.git()?, &[])?;
        Ok(self.ignored.get_or_init(|| asked))
    }

    pub fn checkout(&self) -> Result<&Checkout> {
        if let Some(checkout) = self.checkout.get() {
            return Ok(checkout);
        }
        let asked = self.git()?.map(Git::checkout).transpose()?;
        Ok(self.checkout.get_or_init(|| asked.unwrap_or_default()))
    }

    /// `None` outside any repository.
    pub fn git(&self) -> Result<Option<&Git>> {
        self.git.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    pub fn ledger(&self) -> Ledger {
        match &self.runs_apart {
            Some(runs) => Ledger::read_apart(runs, &self.root.receipts()),
            None => Ledger::read_all(&self.root.receipts()),
        }
    }

    /// Asks for every scenario, from any agent.
    pub fn policy(&self) -> Policy {
        self.config.policy()
    }

    pub fn require_git(&self, flag: &str) -> Result<&Git> {
        self.git()?.ok_or_else(|| {
            Error::new(format!("{flag} needs a git repository, and this is none"))
                .hint(format!("leave out {flag}"))
        })
    }

    /// Writes a record, and returns its file.
    pub fn record(&self, record: &Record) -> Result<PathBuf> {
        if let Some(dir) = self.runs_apart.as_ref().filter(|_| record.receipt().is_some()) {
            return ledger::write(dir, record);
        }
        let file = ledger::write(&self.root.receipts(), record)?;
        track::note_record(&self.root, &file)?;
        if record.receipt().is_some() && !self.root.is_personal() {
            // No result depends on it.
            let _ = ledger::mark_as_generated(&self.root.receipts());
        }
        Ok(file)
    }

    /// After a run. Only where hooks have asked for one.
    pub fn update_tariff(&self, path: &str) {
        let subject =
            self.inventory.get(path).filter(|_| tariffs::read(&self.root, path).is_some());
        if let Some(snapshot) = subject.and_then(|subject| self.snapshot(subject).ok()) {
            tariffs::update(&self.root, &self.config, &snapshot.requirements());
        }
    }

    pub fn record_now(&self, about: Version, body: Body) -> Result<PathBuf> {
        self.record(&Record::new(Timestamp::now(), about, body))
    }
}
