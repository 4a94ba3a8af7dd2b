//! What an agent knows of a subject before it picks it.

use super::case::EXAM_FOLDER;
use super::{Blob, Files, Kind, SKILL_FILE, Snapshot};
use crate::digest::Digest;
use crate::formats::frontmatter::{self, Frontmatter};
use crate::host::loading::OPENAI_YAML;
use crate::model::exam::Scenario;
use crate::{root, text};

impl Snapshot {
    /// The digest of all that decides whether the subject is picked. `None` where any file may.
    pub(super) fn offer_digest(&self) -> Option<String> {
        // A plugin's hooks run first, and some hand the model a skill's whole text.
        let has_hooks = self.plugin.is_some() && self.named.has_hooks;
        if has_hooks || matches!(self.subject.kind, Kind::Rule | Kind::Plugin) {
            return None;
        }
        let offered = |(path, blob): (&String, &Blob)| {
            // Some hosts also offer a skill that lies inside another.
            let is_main = path == self.subject.file_name() || root::file_name(path) == SKILL_FILE;
            let part = if is_main { heading(blob) } else { None };
            (is_main || path == OPENAI_YAML)
                .then(|| (path.clone(), part.unwrap_or_else(|| blob.clone())))
        };
        let own = Files(self.files.0.iter().filter_map(offered).collect());
        // These are in the workspace from the start, and may be rule files or rival skills.
        let mut covered = self.covered.clone();
        covered.0.retain(|path, _| !root::within(path, &self.subject.path));
        let mut digest = Digest::default();
        digest.part("offer").part(&self.subject.path).part(own.digest()).part(covered.digest());
        Some(digest.hex())
    }
}

/// Whether nothing of the subject but its offer can change how a trial goes.
pub(super) fn decides(scenario: &Scenario) -> bool {
    // Through that folder, a script reaches the subject's own files.
    let mut setup = scenario.setup.iter().flat_map(|argv| argv.iter());
    scenario.only_asks_for_the_pick() && !setup.any(|word| word.contains(EXAM_FOLDER))
}

/// The frontmatter, if every host finds a description in it. Otherwise some take one from the body.
fn heading(main: &Blob) -> Option<Blob> {
    let text = text::decode(&main.bytes)?;
    let Frontmatter { fields, invalid, .. } = Frontmatter::of(&text);
    let description = fields.get("description")?.as_str()?;
    let (_, end) = frontmatter::split(&text)?;
    (invalid.is_none() && !description.trim().is_empty()).then(|| Blob::text(&text[..end]))
}
