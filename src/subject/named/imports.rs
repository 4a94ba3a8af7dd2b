//! A rule file's `@path` imports, and theirs.

use std::path::PathBuf;

use super::search::{NameSearch, NamingFile};
use crate::error::{Error, Result};
use crate::formats::mentions;
use crate::{root, text};

/// As deep as Claude Code follows them.
const DEPTH: usize = 4;

impl NameSearch<'_, '_> {
    /// `chain` holds the files that lead here, the subject first.
    pub(super) fn follow_imports(
        &mut self,
        source: NamingFile,
        chain: &mut Vec<String>,
    ) -> Result<()> {
        for mention in mentions::imports(source.text) {
            let file = self.imported_file(source, &mention.path);
            let (path, key) = (self.root.relative(&file), self.root.key(&file));
            if chain.contains(&key) {
                let circle = chain.join(" > ");
                return Err(Error::new(format!("the imports go round: {circle} > {key}"))
                    .at(source.path, source.text, mention.span)
                    .hint("remove one of them, or put it in backticks if it is no import"));
            }
            if file.is_dir() || self.named.imports.contains(&path) {
                continue;
            }
            if chain.len() > DEPTH {
                if mention.must_exist() {
                    self.leave_out(source, &mention, &format!("hosts follow imports {DEPTH} deep"));
                }
                continue;
            }
            self.add(source, &mention, &file)?;
            let Some(blob) = self.named.files.0.get(&path) else { continue };
            let text = text::decode(&blob.bytes).unwrap_or_default();
            self.named.imports.push(path.clone());
            chain.push(key);
            self.follow_imports(NamingFile { path: &path, text: &text }, chain)?;
            chain.pop();
        }
        Ok(())
    }

    /// The home folder is the root of personal subjects, and outside every project.
    fn imported_file(&self, source: NamingFile, written: &str) -> PathBuf {
        match written.strip_prefix("~/") {
            Some(in_home) if self.root.is_personal() => self.root.path(in_home),
            Some(_) => written.into(),
            None => root::tidy(&self.folder_of(source).join(written)),
        }
    }
}
