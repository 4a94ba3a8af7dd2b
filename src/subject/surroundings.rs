//! What lies around a subject in real use: its plugin, or the other skills in its folder. That is
//! staged with it, and not hashed.

use super::files::{Files, Ignored, Leave, Reader};
use super::plugin::{Plugin, PluginPart};
use super::{Kind, Snapshot, Subject, files, is_beside_the_skill};
use crate::digest::Digest;
use crate::error::Result;
use crate::root::{self, Root};

/// The same for every subject of one plugin or folder, so each of them is among its parts.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// By path from the root, without any exam.
    pub files: Files,
    pub parts: Vec<PluginPart>,
    pub warnings: Vec<String>,
}

impl Surroundings {
    /// Subjects with the same key have the same surroundings. `None` where none are needed.
    pub fn key(snapshot: &Snapshot) -> Option<(bool, &str)> {
        let has_siblings = snapshot.cases.iter().any(|case| case.scenario.has_siblings());
        match &snapshot.plugin {
            Some(plugin) => Some((true, &plugin.path)),
            None => folder_of(&snapshot.subject).filter(|_| has_siblings).map(|it| (false, it)),
        }
    }

    /// `exams` are the paths of all exams and fixtures, wherever they lie.
    pub fn read(
        root: &Root,
        ignored: &Ignored,
        snapshot: &Snapshot,
        exams: &[String],
    ) -> Result<Self> {
        let mut around = Self::default();
        if let Some(plugin) = &snapshot.plugin {
            let dir = root.path(&plugin.path);
            let mut reader = Reader::new(root, ignored, &dir);
            let mut files = reader.folder(&dir, Leave::IgnoredAndAllExams)?;
            files.0.retain(|path, _| !path.split('/').any(|it| is_beside_the_skill(it, false)));
            around.files.add_under(&plugin.path, &files);
            let evals = plugin.evals(root);
            around.files.0.retain(|path, _| !root::within(path, &evals));
            around.parts = plugin.all_parts(root);
        } else {
            for skill in skills_around(root, &snapshot.subject, None) {
                let dir = root.path(&skill.path);
                // Hosts load a skill that is linked in from elsewhere too.
                match Reader::new(root, ignored, &dir).folder(&dir, Leave::IgnoredAndExams) {
                    Ok(files) => {
                        around.files.add_under(&skill.path, &files);
                        around.parts.push(skill);
                    }
                    Err(error) => {
                        let why = error.one_line();
                        around
                            .warnings
                            .push(format!("the sibling {} is left out: {why}", skill.path));
                    }
                }
            }
        }
        let exams = crate::git::Paths(exams.iter().cloned().collect());
        around.files.0.retain(|path, _| !exams.hold(path));
        Ok(around)
    }
}

/// The subject's sibling skills, as far as they decide which skill is picked. `None` with none.
pub(super) fn siblings_digest(
    root: &Root,
    subject: &Subject,
    plugin: Option<&Plugin>,
) -> Option<String> {
    let mut siblings = skills_around(root, subject, plugin);
    siblings.retain(|skill| !root::within(&skill.path, &subject.path));
    let mut digest = Digest::default();
    for skill in &siblings {
        digest.part(skill.stem()).part(&skill.frontmatter);
    }
    (!siblings.is_empty()).then(|| crate::digest::short(&digest.hex()).to_owned())
}

fn skills_around(root: &Root, subject: &Subject, plugin: Option<&Plugin>) -> Vec<PluginPart> {
    if let Some(plugin) = plugin {
        return plugin.parts(root, Kind::Skill);
    }
    let Some(folder) = folder_of(subject).map(|folder| root.path(folder)) else {
        return Vec::new();
    };
    let names = files::list(&folder).unwrap_or_default().into_iter().map(|(name, _)| name);
    let skills = names.filter_map(|name| PluginPart::skill(root, &folder.join(name)));
    // Another link to the subject is no rival.
    skills
        .filter(|it| it.path == subject.path || root.key(&root.path(&it.path)) != subject.path)
        .collect()
}

/// The folder that a skill lies in, unless the skill is the whole repository.
fn folder_of(subject: &Subject) -> Option<&str> {
    let folder = subject.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    (subject.kind == Kind::Skill && subject.path != ".").then_some(folder)
}
