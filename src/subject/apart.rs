//! Eval files that lie outside any skill, such as a plugin's own, and the subjects that they are for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::Problem;
use super::plugin::{MANIFESTS, Plugin};
use super::{Kind, SKILL_FILE, Subject};
use crate::error::Error;
use crate::formats::frontmatter::Frontmatter;
use crate::formats::suite::{Namespace, Share, Suite, SuiteSkill};
use crate::formats::{self, EVALS, ExamFile, FoundEvals};
use crate::root::{self, Root};
use crate::text;

/// What a search came across on its way.
#[derive(Default)]
pub(super) struct SeparateEvals {
    /// By the folder of its evals.
    plugins: BTreeMap<PathBuf, Plugin>,
    /// Other eval files, and folders of them.
    loose: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(super) struct AssignedEvals {
    /// Each file, with the path of a subject that has cases in it.
    pub shares: Vec<(String, ExamFile)>,
    pub strays: Vec<Problem>,
    /// While none of these paths changes, the files would be assigned the same way.
    pub searched: Vec<String>,
}

impl SeparateEvals {
    /// The evals of the plugins at or above `path`, and nothing else.
    pub fn above(root: &Root, path: &str) -> Self {
        let path = root.path(path);
        let folders = path.ancestors().take_while(|dir| dir.starts_with(&root.base));
        let plugins = folders.filter(|dir| !dir.join(SKILL_FILE).exists() && !root.is_personal());
        let plugins = plugins.filter_map(|dir| with_evals(root, dir)).collect();
        Self { plugins, ..Self::default() }
    }

    pub fn hold(&self, file: &Path) -> bool {
        self.plugins.keys().any(|evals| file.starts_with(evals))
    }

    /// Looks among the names in a folder that is no skill. Returns a plugin's folder of evals.
    pub fn note(&mut self, root: &Root, dir: &Path, names: &[String]) -> Option<PathBuf> {
        let has_manifest = |file: &&str| names.iter().any(|name| root::within(file, name));
        let plugin = MANIFESTS.iter().any(has_manifest).then(|| with_evals(root, dir)).flatten();
        let evals = plugin.as_ref().map(|(evals, _)| evals.clone());
        self.plugins.extend(plugin);
        // What lies in a folder of evals is found from that folder's top.
        if !root.relative(dir).split('/').any(|folder| folder == EVALS) {
            let paths = names.iter().filter(|name| *name == EVALS || formats::is_eval_file(name));
            let paths = paths.map(|name| dir.join(name));
            self.loose.extend(paths.filter(|path| path.is_file() || is_suite(path)));
        }
        evals
    }

    /// `found` are the subjects that a file outside a plugin may name.
    pub fn assign<'a>(
        self,
        root: &Root,
        found: impl Iterator<Item = &'a Subject>,
    ) -> AssignedEvals {
        let mut assigned = AssignedEvals::default();
        for (folder, plugin) in &self.plugins {
            assigned.searched.push(plugin.manifest_path.clone());
            assigned.add(root, folder, plugin_suite(root, plugin));
        }
        let loose: Vec<_> =
            self.loose.iter().filter(|it| !self.plugins.contains_key(*it)).collect();
        if loose.is_empty() {
            return assigned;
        }
        let skills = found.filter(|subject| subject.kind == Kind::Skill);
        let skills: Arc<[_]> = skills.map(|skill| skill.as_candidate(root)).collect();
        for path in loose {
            let folder = root.relative(&path.with_file_name("skills"));
            let mut beside =
                (0..skills.len()).filter(|at| root::within(&skills[*at].path, &folder));
            let fallback = beside.next().filter(|_| beside.next().is_none());
            let (folder, skills) = (root.relative(path), skills.clone());
            let suite = Suite { folder, skills, fallback, ..Suite::default() };
            assigned.add(root, path, suite);
        }
        assigned
    }
}

impl AssignedEvals {
    /// `path` is one eval file, or a folder of them.
    fn add(&mut self, root: &Root, path: &Path, suite: Suite) {
        let suite = Arc::new(suite);
        let FoundEvals { exams, searched } =
            formats::apart(root, path, |name| suite.called(name).is_some());
        self.searched.extend(searched);
        exams.into_iter().for_each(|file| self.add_file(root, file, &suite));
    }

    fn add_file(&mut self, root: &Root, file: ExamFile, suite: &Arc<Suite>) {
        let mut owners = BTreeSet::from_iter(suite.sole_owner());
        if owners.is_empty() {
            self.searched.push(file.path.clone());
            // A file that cannot be read goes by its place, and its owner reports the fault.
            if let Ok((loaded, each)) = file.cases(root, Some(suite)) {
                self.searched.extend(loaded.inputs);
                owners.extend(each);
            }
        }
        if owners.is_empty() {
            owners.insert(suite.owner(&file.path, None));
        }
        for owner in owners {
            let skill = owner.map(|at| &suite.skills[at].path);
            let Some(path) = skill.or(suite.plugin.as_ref().map(|plugin| &plugin.path)) else {
                self.strays.push(Problem { error: stray(root, &file), path: file.path.clone() });
                continue;
            };
            let share = Some(Share { suite: suite.clone(), owner });
            self.shares.push((path.clone(), ExamFile { share, ..file.clone() }));
        }
    }
}

impl Subject {
    /// The same file, with all its cases taken for this subject's, whatever they name.
    pub fn claim(&self, root: &Root, file: ExamFile) -> ExamFile {
        let path = root.path(&file.path);
        let around = path.ancestors().skip(1).take_while(|dir| dir.starts_with(&root.base));
        let mut plugins = around.filter_map(|dir| plugin_at(root, dir));
        let plugin = plugins.find(|plugin| root::within(&file.path, &plugin.evals(root)));
        let suite = plugin.map(|plugin| plugin_suite(root, &plugin)).unwrap_or_default();
        let skill = (self.kind != Kind::Plugin).then(|| self.as_candidate(root));
        ExamFile { share: Some(Share::whole(&suite, skill)), ..file }
    }

    fn as_candidate(&self, root: &Root) -> SuiteSkill {
        let declared = Frontmatter::of(&self.read(root).unwrap_or_default()).text("name");
        let names = [self.name.clone()].into_iter().chain(declared).collect();
        SuiteSkill { path: self.path.clone(), names }
    }
}

/// A broken manifest leaves the plugin its cases, so that it is reported where they are run.
pub(super) fn plugin_at(root: &Root, dir: &Path) -> Option<Plugin> {
    Plugin::at(root, dir).unwrap_or_else(|_| {
        let mut manifests = MANIFESTS.iter().map(|name| dir.join(name));
        Some(Plugin {
            path: root.relative(dir),
            name: dir.file_name()?.to_string_lossy().into_owned(),
            manifest_path: root.relative(&manifests.find(|it| it.symlink_metadata().is_ok())?),
            manifest: serde_json::Value::Null,
        })
    })
}

/// The plugin at `dir` with its folder of evals, if it has one.
fn with_evals(root: &Root, dir: &Path) -> Option<(PathBuf, Plugin)> {
    let plugin = plugin_at(root, dir)?;
    Some((root.path(&plugin.evals(root)), plugin)).filter(|(evals, _)| is_suite(evals))
}

/// A skill may be called `evals` too.
fn is_suite(path: &Path) -> bool {
    path.is_dir() && !path.join(SKILL_FILE).exists()
}

fn plugin_suite(root: &Root, plugin: &Plugin) -> Suite {
    let parts = plugin.parts(root, Kind::Skill).into_iter();
    let skills: Arc<[_]> = parts
        .map(|part| SuiteSkill {
            path: root.key(&root.path(&part.path)),
            names: vec![part.stem().to_owned(), part.name],
        })
        .collect();
    Suite {
        folder: plugin.evals(root),
        plugin: Some(Namespace { name: plugin.name.clone(), path: plugin.path.clone() }),
        fallback: (skills.len() == 1).then_some(0),
        skills,
        is_closed: true,
    }
}

/// The files that `import` has taken cases from.
pub(super) fn imported_files<'a>(
    root: &Root,
    subjects: impl Iterator<Item = &'a Subject>,
) -> BTreeSet<String> {
    let own = subjects.flat_map(|subject| &subject.exams).filter(|exam| !exam.imported);
    let scenarios = own.filter_map(|exam| exam.load(root).ok()).flat_map(|it| it.exam.scenarios);
    scenarios.filter_map(|it| Some(it.from?.split_once('#')?.0.to_owned())).collect()
}

fn stray(root: &Root, file: &ExamFile) -> Error {
    file.load(root).err().unwrap_or_else(|| {
        let import = format!("skillexam import {} --for SUBJECT", text::shell_word(&file.path));
        Error::new("its cases are not run, since they name no skill that is here").hint(format!(
            "put it in a folder with its skill's name, run `{import}`, or add it to `exclude`"
        ))
    })
}
