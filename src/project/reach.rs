//! The parts of a project that the gate looks at.

use super::Project;
use crate::error::Result;
use crate::git::Paths;
use crate::host::HOSTS;
use crate::past::paths_of;
use crate::protected;
use crate::root::EXAMS;

impl Project {
    /// Whether what lies at `path` could be part of `subject` or its exam. A link or a central exam
    /// may lead anywhere, so that holds for every subject that is not found.
    pub fn may_depend_on(&self, subject: &str, path: &str) -> bool {
        let found = self.inventory.get(subject).filter(|found| found.can_be_run());
        found.is_none_or(|found| {
            let paths = paths_of(&self.root, &found.with_all_exams()).into_iter();
            let paths = Paths(paths.chain([EXAMS.to_owned()]).collect());
            paths.hold(path) || paths.any_within(path)
        })
    }

    pub fn reach(&self) -> Result<Reach> {
        let root = &self.root;
        let standard = HOSTS.iter().flat_map(|host| host.places).map(|(place, _)| *place);
        let places = standard.chain(self.config.roots()).map(|it| root.key(&root.path(it)));
        let inputs = self.inventory.examined().flat_map(|subject| paths_of(root, subject));
        let own = [EXAMS.to_owned(), protected::records_path(root)];
        Ok(Reach {
            places: Paths(places.collect()),
            inputs: Paths(inputs.chain(own).collect()),
            exclusions: self.config.exclusions()?,
        })
    }
}

pub struct Reach {
    /// Where subjects are searched for.
    places: Paths,
    /// The subjects with exams, what those refer to, and the records.
    pub inputs: Paths,
    exclusions: globset::GlobSet,
}

impl Reach {
    /// Whether `path` lies in one of them, or one of them in it.
    pub fn meets(&self, path: &str) -> bool {
        let meets = |paths: &Paths| paths.hold(path) || paths.any_within(path);
        meets(&self.inputs) || (meets(&self.places) && !self.exclusions.is_match(path))
    }
}
