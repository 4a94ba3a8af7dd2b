//! Saves the files that the agent wrote, without their secrets, before the workspace is removed.

use std::path::Path;

use crate::model::transcript::ChangedFile;
use crate::redact::Redactor;
use crate::runner::RunContext;
use crate::store::kept::{self, FILE_LIMIT, MOST_FILES, RUN_LIMIT, TRIAL_LIMIT};
use crate::{documents, root, text};

/// A file that cannot be kept changes no verdict. `show` names it.
pub fn keep(run: &RunContext, workspace: &Path, changed: &[ChangedFile], transcript: &Path) {
    let written = changed.iter().filter(|file| file.text.is_some());
    let mut written: Vec<_> = written
        .map(|changed| (&changed.path, workspace.join(&changed.path)))
        .filter(|(_, file)| root::real(file) == *file)
        .filter_map(|(path, file)| Some((file.metadata().ok()?.len(), path, file)))
        .collect();
    // The limits then cost the fewest files.
    written.sort();
    let mut room = TRIAL_LIMIT.min(RUN_LIMIT.saturating_sub(run.folder.kept_bytes.get()));
    for (_, path, file) in written.into_iter().take(MOST_FILES) {
        let Some(bytes) = without_secrets(&file, FILE_LIMIT.min(room), &run.redactor) else {
            continue;
        };
        if kept::save(transcript, &run.redactor.text(path), &bytes).is_ok() {
            room = room.saturating_sub(bytes.len() as u64);
            run.folder.kept_bytes.update(|so_far| so_far + bytes.len() as u64);
        }
    }
}

/// A mask would break a file that is not text, so one that shows a secret gives `None`.
fn without_secrets(file: &Path, limit: u64, redactor: &Redactor) -> Option<Vec<u8>> {
    let bytes = text::read_bytes(file, limit).ok()?;
    let masked = |text: &str| Some(redactor.text(text)).filter(|masked| masked != text);
    match documents::read(file, limit).map(documents::Document::into_text) {
        Ok(text) if !documents::is_office(file) => {
            Some(masked(&text).map_or(bytes, String::into_bytes))
        }
        Ok(text) if masked(&text).is_some() => None,
        _ => masked(&String::from_utf8_lossy(&bytes)).is_none().then_some(bytes),
    }
}
