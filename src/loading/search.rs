//! Walks one root as a host would, and a little further, to say what the host misses.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::host::loading::LoadRules;
use crate::subject::walk::{self, Reached, WalkedFolder};
use crate::subject::{SKILL_FILE, is_litter};

/// Our own limit, for the hosts that have none.
pub const MOST_FOLDERS: usize = 50_000;

pub struct SkillFile {
    pub file: PathBuf,
    /// The skill that it lies in.
    pub inside: Option<PathBuf>,
    /// Why the host's search does not get to it.
    pub missed: Option<String>,
}

#[derive(Default)]
pub struct SkillSearch {
    pub found: Vec<SkillFile>,
    /// How many folders the host would enter, if it had no limit.
    pub folders: usize,
    pub cut_short: bool,
}

struct QueuedFolder {
    at: WalkedFolder,
    inside: Option<PathBuf>,
    missed: Option<String>,
}

pub fn search(root: &Path, rules: &LoadRules) -> SkillSearch {
    let mut search = SkillSearch::default();
    let mut seen = HashSet::new();
    let at = WalkedFolder::new(root.to_owned(), 0);
    let mut queue = VecDeque::from([QueuedFolder { at, inside: None, missed: None }]);
    while let Some(mut folder) = queue.pop_front() {
        if !seen.insert((folder.at.real.clone(), folder.missed.is_some())) {
            continue;
        }
        if seen.len() > MOST_FOLDERS {
            search.cut_short = true;
            break;
        }
        search.folders += usize::from(folder.missed.is_none());
        if search.folders > rules.most_folders && folder.missed.is_none() {
            folder.missed = Some(format!("the search stops after {} folders", rules.most_folders));
        }
        let entries = walk::entries(&folder.at.path).unwrap_or_default();
        if let Some(name) = walk::skill_file(entries.iter().map(|(name, _)| name)) {
            let file = folder.at.path.join(name);
            let missed =
                folder.missed.clone().or_else(|| unloadable(&file, folder.at.depth, rules));
            search.found.push(SkillFile { file, inside: folder.inside.clone(), missed });
            if folder.at.depth > 0 {
                folder.inside = Some(folder.at.path.clone());
            }
        }
        for (name, kind) in entries {
            let Reached::Folder(at) = folder.at.step(name, kind) else { continue };
            let missed = folder.missed.clone().or_else(|| barred(&at.path, &folder, rules));
            // Nobody wonders why these were left out.
            let name = name_of(&at.path);
            let is_dull = is_litter(&name) || name == ".git" || name == ".system";
            let is_way_back = kind.is_symlink() && seen.contains(&(at.real.clone(), false));
            if !(is_way_back || (missed.is_some() && is_dull)) {
                queue.push_back(QueuedFolder { at, inside: folder.inside.clone(), missed });
            }
        }
    }
    search
}

fn barred(path: &Path, parent: &QueuedFolder, rules: &LoadRules) -> Option<String> {
    let deepest = *rules.depths.end();
    Some(if parent.inside.is_some() && !rules.enters_skills {
        "it lies inside another skill".to_owned()
    } else if name_of(path).starts_with('.') && !rules.enters_hidden_folders {
        "it lies in a hidden folder".to_owned()
    } else if parent.at.depth >= deepest {
        format!("the search goes only {} deep", crate::text::count(deepest, "folder"))
    } else {
        return None;
    })
}

fn unloadable(file: &Path, depth: usize, rules: &LoadRules) -> Option<String> {
    Some(if !rules.depths.contains(&depth) {
        "a skill needs a folder of its own".to_owned()
    } else if !file.is_file() {
        format!("{SKILL_FILE} is not a file, or is a broken link")
    } else if !file.with_file_name(SKILL_FILE).exists() {
        format!("its file is not spelt {SKILL_FILE}")
    } else if file.is_symlink() && !rules.follows_linked_files {
        format!("{SKILL_FILE} is a link, and only linked folders are followed")
    } else {
        return None;
    })
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
