//! Eval files that lie apart from what they examine, and which skill each of their cases is for.

use std::sync::Arc;

use crate::root;

/// A folder of eval files outside any skill.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Suite {
    /// Relative to the root.
    pub folder: String,
    /// The plugin whose own evals these are.
    pub plugin: Option<Namespace>,
    /// The skills that its cases may name.
    pub skills: Arc<[SuiteSkill]>,
    /// The skill that takes the cases that name none.
    pub fallback: Owner,
    /// Its cases are for nothing but these skills and their plugin, whatever they name.
    pub is_closed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Namespace {
    pub name: String,
    /// The plugin's folder, relative to the root.
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SuiteSkill {
    /// Its folder, relative to the root.
    pub path: String,
    /// Its folder's name, and the one in its frontmatter.
    pub names: Vec<String>,
}

/// One of a suite's skills, by position. `None` is the plugin, or nothing where there is no plugin.
pub type Owner = Option<usize>;

/// The cases of a suite's file that are one subject's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Share {
    pub suite: Arc<Suite>,
    pub owner: Owner,
}

impl Share {
    /// Every case, for one skill, or with none for a subject of another kind.
    pub fn whole(suite: &Suite, skill: Option<SuiteSkill>) -> Self {
        let owner = skill.is_some().then_some(0);
        let suite = Suite {
            folder: suite.folder.clone(),
            plugin: suite.plugin.clone(),
            skills: skill.into_iter().collect(),
            fallback: owner,
            is_closed: true,
        };
        Self { suite: Arc::new(suite), owner }
    }
}

impl Suite {
    /// Its folder, if these are a plugin's own evals.
    pub fn plugin_evals(&self) -> Option<&str> {
        self.plugin.is_some().then_some(&self.folder)
    }

    /// The owner of every case, where that can be told without opening a file.
    pub fn sole_owner(&self) -> Option<Owner> {
        let has_no_choice = self.skills.len() == usize::from(self.fallback.is_some());
        (self.is_closed && has_no_choice).then_some(self.fallback)
    }

    /// The owner of a case in `file`, given the skill that the case or the file names, if any.
    pub fn owner(&self, file: &str, name: Option<&str>) -> Owner {
        let named = name.and_then(|name| self.called(name.rsplit([':', '/']).next()?));
        // Outside a plugin, a name that fits no skill means that its skill is somewhere else.
        let fallback = self.fallback.filter(|_| name.is_none() || self.is_closed);
        named.or_else(|| self.by_place(file)).or(fallback)
    }

    /// The skills whose use through Claude Code's Skill tool a grader's pattern would match.
    pub fn matching(&self, pattern: &str) -> Vec<usize> {
        let Ok(pattern) = regex::Regex::new(pattern) else { return Vec::new() };
        let matches = |name: &String| {
            // A skill that is run by itself is its own plugin.
            let prefix = self.plugin.as_ref().map_or(name, |plugin| &plugin.name);
            let inputs = [name.clone(), format!("{prefix}:{name}")];
            inputs.iter().any(|input| pattern.is_match(&format!(r#"{{"skill":"{input}"}}"#)))
        };
        (0..self.skills.len()).filter(|at| self.skills[*at].names.iter().any(matches)).collect()
    }

    /// The skill of that name. Among several, the one that lies nearer than the rest.
    pub fn called(&self, name: &str) -> Owner {
        let has_name = |at: &usize| self.skills[*at].names.iter().any(|own| own == name);
        let namesakes: Vec<_> = (0..self.skills.len()).filter(has_name).collect();
        let folders = self.folder.rmatch_indices('/').map(|(at, _)| &self.folder[..at]);
        let mut nearest = folders.chain(["."]).map(|folder| {
            let inside =
                namesakes.iter().filter(|at| root::within(&self.skills[**at].path, folder));
            inside.copied().collect::<Vec<_>>()
        });
        nearest.find(|inside| !inside.is_empty()).filter(|inside| inside.len() == 1)?.pop()
    }

    /// The skill that the file, or a folder above it, is named after.
    fn by_place(&self, file: &str) -> Owner {
        // A plugin often has the name of one of its skills.
        let below = self.plugin.as_ref().and_then(|_| file.strip_prefix(&self.folder));
        let path = below.unwrap_or(file).trim_end_matches(".json");
        path.rsplit('/').find_map(|name| self.called(name))
    }
}
