//! A case's `scaffold`: the name of a project that the workspace starts as.

use std::path::{Path, PathBuf};

use super::attachments::Folders;
use crate::formats::{self, find::names_in};
use crate::model::exam::InnerPath;

const TEMPLATES: &str = "templates";
/// How far above its skill a collection of skills may start, as in `skills/GROUP/SKILL`.
const LEVELS: usize = 2;

impl Folders {
    /// The scaffold's folder, as a path from the eval file's.
    pub fn scaffold(&mut self, name: &str) -> Result<String, String> {
        if let Some(known) = self.scaffolds.get(name) {
            return known.clone();
        }
        let found = self.find_scaffold(name).map(|dir| formats::route(&self.own, &dir));
        let found = found.map_err(|why| format!("the scaffold `{name}`: {why}"));
        self.scaffolds.insert(name.to_owned(), found.clone());
        found
    }

    fn find_scaffold(&mut self, name: &str) -> Result<PathBuf, String> {
        let inner = InnerPath::try_from(name.to_owned())?;
        let own = self.own.clone();
        let mut is_one = |dir: &PathBuf| {
            self.tried.insert(dir.clone());
            dir.is_dir()
        };
        // One that held the eval file would show the agent its exam.
        let within = |folders: Vec<PathBuf>| {
            let dirs = folders.into_iter().map(|folder| folder.join(&*inner));
            dirs.filter(|dir| !own.starts_with(dir)).collect::<Vec<_>>()
        };
        if let Some(dir) = within(file_folders(&self.homes, &own)).into_iter().find(&mut is_one) {
            return Ok(dir);
        }
        // Skills of one collection share their templates.
        let above = self.homes[0].ancestors().take(LEVELS + 1);
        let collection = above.take_while(|dir| dir.starts_with(&self.base)).last();
        let others = collection.map(|dir| templates_under(dir, LEVELS)).unwrap_or_default();
        let mut found = within(others).into_iter().filter(is_one);
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), _) => Err(format!("several skills have one: copy it to {TEMPLATES}/ here")),
            (None, _) => Err(format!("there is no such folder: add it under {TEMPLATES}/")),
        }
    }
}

/// The folders in which a case's files and projects are kept.
pub fn file_folders(homes: &[PathBuf], own: &Path) -> Vec<PathBuf> {
    let bases = homes.iter().map(PathBuf::as_path).chain([own]);
    let names = [TEMPLATES, "scaffolds", "fixtures", "files", ""];
    bases.flat_map(|base| names.map(|name| crate::root::tidy(&base.join(name)))).collect()
}

fn templates_under(dir: &Path, levels: usize) -> Vec<PathBuf> {
    if dir.join("SKILL.md").exists() {
        return vec![dir.join(TEMPLATES)];
    }
    let names = if levels == 0 { Vec::new() } else { names_in(dir) };
    let inside = names.into_iter().filter(|name| !name.starts_with('.'));
    inside.flat_map(|name| templates_under(&dir.join(name), levels - 1)).collect()
}
