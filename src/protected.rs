//! What the gate itself rests on: the settings, the hooks and the records that are not passes.
//! The ratchet holds these as it holds exams.

use crate::host::{self, HookFile, Host};
use crate::model::key::Key;
use crate::root::Root;
use crate::rules::ratchet::{Rule, Term, Terms};
use crate::store::ledger::{self, KEPT};
use crate::text::{self, MIB};

pub fn settings_path(root: &Root) -> String {
    root.relative(&root.settings())
}

pub fn records_path(root: &Root) -> String {
    root.relative(&root.receipts())
}

/// The names that all of these go by, beside the subjects.
pub fn paths(root: &Root) -> Vec<String> {
    hook_paths(root).chain([records_path(root), settings_path(root)]).collect()
}

pub fn hook_paths(root: &Root) -> impl Iterator<Item = String> + use<> {
    host::hook_files(root.is_personal()).map(|(_, file)| file.path.to_owned())
}

/// Which of our hooks the file turns on. One that cannot be read turns on none, for its host too.
pub fn hook_terms(root: &Root, host: &Host, file: &HookFile) -> Terms {
    let text = text::read(&root.path(file.path), 16 * MIB).unwrap_or_default();
    let mut terms = Terms::new();
    for native in file.turns_on(host, &text) {
        let key = Key::Hook(native.to_string());
        terms.insert(key.clone(), Term::new(key, "on", Rule::Keep));
    }
    if let Some(switch) = file.off_switch(host, &text) {
        terms.insert(Key::Other(switch.into()), Term::new(switch, true, Rule::Exemption));
    }
    terms
}

pub fn record_folders(root: &Root) -> Vec<String> {
    KEPT.iter().map(|folder| root.relative(&root.receipts().join(folder))).collect()
}

pub fn record_terms(root: &Root) -> Terms {
    let names = record_folders(root).into_iter().flat_map(|folder| {
        ledger::names_in(&root.path(&folder)).map(move |name| format!("{folder}/{name}"))
    });
    terms_for_records(root, names)
}

/// The terms for those of `paths` that are records to keep.
pub fn terms_for_records(root: &Root, paths: impl Iterator<Item = String>) -> Terms {
    let folders = record_folders(root);
    let kept = paths.filter(|path| {
        path.ends_with(".json")
            && path
                .rsplit_once('/')
                .is_some_and(|(folder, _)| folders.iter().any(|kept| kept == folder))
    });
    kept.map(|path| {
        (Key::Record(path.clone()), Term::new(format!("the record {path}"), "present", Rule::Keep))
    })
    .collect()
}
