//! Every subject with its exams, whichever host loads it.

use serde::Serialize;

use crate::error::Error;
use crate::formats::frontmatter::Frontmatter;
use crate::gate::unseen;
use crate::project::Project;
use crate::root;
use crate::subject::plugin::Plugin;
use crate::subject::{Kind, SKILL_FILE, Subject};

pub struct Overview {
    pub subjects: Vec<ListedSubject>,
    /// What could not be read, or lies where it is not looked for.
    pub warnings: Vec<String>,
    pub errors: Vec<Error>,
}

#[derive(Serialize)]
pub struct ListedSubject {
    pub path: String,
    pub kind: Kind,
    pub name: String,
    pub description: Option<String>,
    /// The first of `exams`.
    pub exam: Option<String>,
    pub exams: Vec<String>,
    pub scenarios: usize,
    /// How many of those cannot be played as they are written. The warnings say why.
    pub unplayable: usize,
    pub criteria: usize,
    /// The name of the plugin that brings it.
    pub plugin: Option<String>,
    /// The files outside it that it names. They are staged, hashed and gated with it.
    pub names: Vec<String>,
    pub warnings: Vec<String>,
}

impl Overview {
    /// Of what lies `within` a path from the root, or holds that path.
    pub fn of(project: &Project, within: &str) -> Self {
        let inventory = &project.inventory;
        let wanted =
            |path: &str| root::within(path, within) || (path != "." && root::within(within, path));
        let orphans = inventory.orphans.iter().filter(|orphan| wanted(&orphan.path));
        let mut errors: Vec<_> = orphans.map(|orphan| orphan.error.clone()).collect();
        let has_evals_there = |subject: &Subject| {
            subject
                .exams
                .iter()
                .chain(&subject.ungated)
                .any(|exam| root::within(&exam.path, within))
        };
        let subjects =
            inventory.subjects.iter().filter(|it| wanted(&it.path) || has_evals_there(it));
        let subjects =
            subjects.map(|it| describe(project, &it.with_all_exams(), &mut errors)).collect();

        let strays = inventory.strays.iter().filter(|stray| wanted(&stray.path));
        let unreadable = inventory.unreadable.iter().chain(strays);
        let unreadable = unreadable.map(|it| format!("{}: {}", it.path, it.error.one_line()));
        let beyond = unseen::beyond_the_roots(project).unwrap_or_default().into_iter();
        let beyond = beyond.filter(|it| wanted(&it.path)).map(|it| it.error.one_line());
        Self { subjects, warnings: unreadable.chain(beyond).collect(), errors }
    }
}

fn describe(project: &Project, subject: &Subject, errors: &mut Vec<Error>) -> ListedSubject {
    let mut warnings = Vec::new();
    let text = subject.read(&project.root).map_err(|error| warnings.push(error.one_line())).ok();
    let frontmatter = Frontmatter::of(text.as_deref().unwrap_or_default());
    if subject.kind == Kind::Skill && text.is_some() {
        if !frontmatter.present {
            warnings.push("it has no frontmatter, so some hosts skip it".to_owned());
        }
        if subject.file_name() != SKILL_FILE {
            warnings.push(format!("on Linux, hosts load only the spelling {SKILL_FILE}"));
        }
    }
    // Cursor's own rule files are not YAML, and need not be.
    if let Some(why) = frontmatter.invalid.as_ref().filter(|_| !subject.path.ends_with(".mdc")) {
        warnings.push(format!("hosts differ on frontmatter that is not strict YAML: {why}"));
    }
    let mut description = frontmatter.text("description");
    if subject.kind == Kind::Plugin {
        match Plugin::at(&project.root, &project.root.path(&subject.path)) {
            Ok(plugin) => {
                description =
                    plugin.and_then(|it| Some(it.manifest["description"].as_str()?.into()));
            }
            Err(error) => errors.push(error),
        }
    }
    let (mut scenarios, mut unplayable, mut criteria) = (0, 0, 0);
    for loaded in subject.load_exams(&project.root) {
        match loaded {
            Ok(loaded) => {
                warnings.extend(loaded.warnings(&project.root));
                scenarios += loaded.exam.scenarios.len();
                let all = loaded.exam.scenarios.iter();
                unplayable += all.filter(|it| !loaded.is_playable(&project.root, it)).count();
                criteria += loaded
                    .exam
                    .scenarios
                    .iter()
                    .map(|scenario| scenario.criteria_count())
                    .sum::<usize>();
            }
            Err(error) => {
                warnings.push(error.one_line());
                errors.push(error);
            }
        }
    }
    // A broken exam has been reported, and does not hide what the subject names.
    let bare = || project.snapshot(&Subject { exams: Vec::new(), ..subject.clone() });
    let (plugin, named) = match project.snapshot(subject).or_else(|_| bare()) {
        Ok(snapshot) => (snapshot.plugin.map(|plugin| plugin.name), snapshot.named),
        Err(error) => {
            warnings.extend(Some(error.one_line()).filter(|why| !warnings.contains(why)));
            Default::default()
        }
    };
    warnings.extend(named.warnings);
    let exams: Vec<_> = subject.exams.iter().map(|exam| exam.path.clone()).collect();
    let declared =
        frontmatter.text("name").filter(|_| matches!(subject.kind, Kind::Skill | Kind::Subagent));
    ListedSubject {
        path: subject.path.clone(),
        kind: subject.kind,
        name: declared.unwrap_or_else(|| subject.name.replace('/', ":")),
        description,
        exam: exams.first().cloned(),
        exams,
        scenarios,
        unplayable,
        criteria,
        plugin,
        names: named.files.0.into_keys().collect(),
        warnings,
    }
}
