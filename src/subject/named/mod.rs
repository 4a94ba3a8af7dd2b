//! What a subject names outside itself. That is staged, hashed and gated with it.

mod hooks;
mod imports;
mod parts;
mod search;

use std::collections::BTreeSet;

use self::search::{NameSearch, NamingFile};
use super::files::{Files, Reader};
use super::plugin::{self, MANIFESTS, ROOT_VARIABLE};
use super::{Kind, Snapshot};
use crate::error::Result;
use crate::formats::frontmatter::Frontmatter;
use crate::formats::mentions::{self, Mention, Way};
use crate::root::{self, Root};
use crate::text::{self, MIB};

/// A larger file is data.
const LARGEST_TEXT: usize = 8 * MIB as usize;

#[derive(Debug, Clone, Default)]
pub struct Named {
    /// By path from the root.
    pub files: Files,
    /// Those that a rule file imports, in the order in which they are read.
    pub imports: Vec<String>,
    /// The main files of the skills that a subagent starts with.
    pub preloads: Vec<String>,
    /// In the subject's frontmatter or its plugin.
    pub has_hooks: bool,
    /// What was left out, and why.
    pub warnings: Vec<String>,
    /// Every place where something was looked for, whether or not it was there.
    pub sought: BTreeSet<String>,
}

impl Named {
    /// `snapshot` has its own files and what it covers.
    pub(super) fn by(root: &Root, snapshot: &Snapshot, reader: &mut Reader) -> Result<Self> {
        let (subject, own, plugin) = (&snapshot.subject, &snapshot.files, snapshot.plugin.as_ref());
        let mut search = NameSearch::new(root, snapshot, reader);
        let mut texts = Vec::new();
        for (name, blob) in own.0.iter().filter(|(_, blob)| blob.bytes.len() <= LARGEST_TEXT) {
            let Some(text) = text::decode(&blob.bytes) else { continue };
            let source = NamingFile { path: &subject.path_of(name), text: &text };
            search.follow_mentions(source)?;
            if source.path == subject.main {
                search.read_main(source)?;
            }
            texts.extend(plugin.map(|_| text));
        }
        if let Some(plugin) = plugin {
            search.add_parts(plugin, &texts)?;
            search.add_hooks(plugin)?;
        }
        Ok(search.finish())
    }

    /// Of the files that `covers` does not hash already. `None` if there are none.
    pub(super) fn digest_beside(&self, covered: &Files) -> Option<String> {
        let mut files = plugin::without_labels(&self.files);
        files.0.retain(|path, _| !covered.0.contains_key(path));
        (!files.0.is_empty()).then(|| files.digest())
    }
}

impl NameSearch<'_, '_> {
    fn read_main(&mut self, main: NamingFile) -> Result<()> {
        self.named.has_hooks |=
            main.text.contains("hooks") && Frontmatter::of(main.text).fields.contains_key("hooks");
        if self.snapshot.plugin.is_none() && !mentions::from_plugin(main.text).is_empty() {
            self.named.warnings.push(format!(
                "{} uses ${{{ROOT_VARIABLE}}}, which stays as text, since no plugin brings it; \
                 put it under `skills/` beside a {}, or list it there",
                main.path, MANIFESTS[0]
            ));
        }
        if self.snapshot.subject.kind == Kind::Rule {
            return self.follow_imports(main, &mut vec![main.path.to_owned()]);
        }
        self.note_project_files(main);
        self.add_declared(main)
    }

    fn follow_mentions(&mut self, source: NamingFile) -> Result<()> {
        // A skill owns its folder, and a rule file's lies among the project's own files.
        let owns_neighbours = matches!(self.snapshot.subject.kind, Kind::Command | Kind::Subagent);
        let is_markdown = [".md", ".mdc"].iter().any(|it| source.path.to_lowercase().ends_with(it));
        let mut all = mentions::from_plugin(source.text);
        if is_markdown && (owns_neighbours || source.text.contains("../")) {
            let leaves = |link: &Mention| owns_neighbours || link.path.contains("../");
            all.extend(mentions::links(source.text).into_iter().filter(leaves));
        }
        all.extend(mentions::upwards(source.text));
        for mention in all {
            let mut starts = vec![self.folder_of(source)];
            match (mention.way, &self.snapshot.plugin) {
                (Way::FromPlugin { .. }, Some(plugin)) => {
                    starts = vec![self.root.path(&plugin.path)]
                }
                (Way::FromPlugin { .. }, None) => continue,
                // A command in any of a skill's files is run from the skill's folder.
                (Way::InPassing, _) if self.snapshot.subject.kind.is_folder() => {
                    starts.push(self.root.path(&self.snapshot.subject.path));
                }
                _ => {}
            }
            for start in starts {
                self.add(source, &mention, &root::tidy(&start.join(&mention.path)))?;
            }
        }
        Ok(())
    }

    /// The workspace stands for another project, so the root's files come only with `covers`.
    fn note_project_files(&mut self, main: NamingFile) {
        let own = &self.snapshot.subject.path;
        for mention in mentions::from_project(main.text) {
            let path = self.root.relative(&self.root.path(&mention.path));
            let mut given = self.snapshot.covers.iter().chain([own]);
            if self.root.path(&path).is_file() && !given.any(|it| root::within(&path, it)) {
                let covers = toml::Value::from([&self.snapshot.covers[..], &[path]].concat());
                self.leave_out(
                    main,
                    &mention,
                    &format!("if it needs the file, put `covers = {covers}` in its exam"),
                );
            }
        }
    }
}
