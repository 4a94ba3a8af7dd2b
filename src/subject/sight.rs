//! The limits of a search: what it could not look into, and the exams that it passed over.

use std::path::Path;

use super::discover::{Inventory, Problem};
use super::{Kind, SKILL_FILE, files, identify, is_exam_or_record, is_litter};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::formats::BESIDE;
use crate::host::HOSTS;
use crate::root::{self, Root, SETTINGS};

/// Fails unless `path` is a file, a folder that can be listed, or plainly absent. What lies behind
/// a link that leads nowhere is not absent: it may be anything.
pub fn probe(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(found) if found.is_dir() => files::list(path).map(drop),
        Ok(_) => Ok(()),
        Err(error) if !root::is_absence(&error) => Err(error.into()),
        Err(_) => {
            let nearest = path.ancestors().find(|above| above.symlink_metadata().is_ok());
            match nearest.filter(|nearest| !nearest.exists()) {
                Some(link) if link == path => Err(dangling()),
                Some(link) => Err(Error::new(format!("the link {} leads nowhere", link.display()))),
                None => Ok(()),
            }
        }
    }
}

pub(super) fn dangling() -> Error {
    Error::new("this link leads nowhere").hint("repair it, or remove it")
}

pub(super) fn blind_spot(path: String, why: &Error) -> Problem {
    let cure = why.hints.first().map_or("make it readable", String::as_str);
    let error = Error::new(format!("{path} may hold an exam, and cannot be read: {}", why.message))
        .hint(format!("{cure}; `exclude` in {SETTINGS} would leave it out of the gate"));
    Problem { path, error }
}

impl Inventory {
    /// The skills whose exams are among `files`, and that this search did not find.
    pub fn passed_over<'a>(
        &self,
        root: &Root,
        config: &Config,
        files: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<Problem>> {
        let skills = files.into_iter().filter_map(|it| it.strip_suffix(BESIDE)?.strip_suffix('/'));
        let mut problems = Vec::new();
        for skill in skills.filter(|skill| self.get(skill).is_none()) {
            problems.extend(beyond_the_roots(root, config, skill)?);
        }
        Ok(problems)
    }
}

/// `None` unless there is a skill with an exam at `path`, and only `roots` keeps a search from it.
pub fn beyond_the_roots(root: &Root, config: &Config, path: &str) -> Result<Option<Problem>> {
    let dir = root.path(path);
    let mut above = dir.ancestors().take_while(|above| *above != root.base);
    // Another project's, or part of a skill.
    let is_anothers = |above: &Path| {
        above.join(SETTINGS).exists() || (above != dir && above.join(SKILL_FILE).exists())
    };
    let standard = HOSTS.iter().flat_map(|host| host.places).map(|(place, _)| *place);
    let is_searched = standard.chain(config.roots()).any(|place| root::within(path, place));
    let is_beyond = !root.is_personal()
        && config.source.is_some()
        && !is_searched
        && !is_exam_or_record(root, path)
        && !path.split('/').any(is_litter)
        && !above.any(is_anothers)
        && !config.exclusions()?.is_match(path)
        && identify::at(root, &dir).is_some_and(|it| it.kind == Kind::Skill && it.has_exam());
    let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
    Ok(is_beyond.then(|| Problem {
        path: path.to_owned(),
        error: Error::new(format!("{path} has an exam, but lies outside `roots` and is not gated"))
            .hint(format!("add \"{folder}\" to `roots` in {SETTINGS}, or else to `exclude`")),
    }))
}

/// Whether hosts load the skill at `path`, as they do from their own folders at any depth.
pub fn is_in_a_hosts_folder(path: &str) -> bool {
    let mut places = HOSTS.iter().flat_map(|host| host.places);
    places.any(|(place, kind)| {
        *kind == Kind::Skill && place.starts_with('.') && path.contains(&format!("/{place}/"))
    })
}
