//! What subject a path is, going by its name and by the folders above it.

use std::path::Path;

use super::plugin::Plugin;
use super::{Kind, SKILL_FILE, Subject, apart, files, is_litter, walk};
use crate::formats::{self, ExamFile};
use crate::host::HOSTS;
use crate::root::{self, Root};

/// A folder of commands, subagents or rules that a path lies in.
#[derive(Clone, Copy)]
pub(super) struct KindFolder<'a> {
    pub kind: Kind,
    pub dir: &'a Path,
}

/// The subject at a path that somebody named.
pub(super) fn at(root: &Root, path: &Path) -> Option<Subject> {
    let is_main = path.file_name()?.eq_ignore_ascii_case(SKILL_FILE);
    let dir = if is_main { path.parent()? } else { path };
    if !dir.is_dir() {
        let inside = path.ancestors().skip(1).take_while(|dir| *dir != root.base);
        let holder =
            inside.filter_map(|dir| Some(KindFolder { kind: folder_kind(dir)?, dir })).last();
        let kind = file_kind(&path.file_name()?.to_string_lossy(), holder).unwrap_or(Kind::Rule);
        return path.is_file().then(|| file_subject(root, path, holder, kind));
    }
    let names = names_in(dir);
    let home = root.path(&root.key(dir));
    let Some(main) = walk::skill_file(&names) else {
        let Plugin { path, name, manifest_path: main, .. } = apart::plugin_at(root, &home)?;
        let (exams, ungated) = Default::default();
        return Some(Subject { path, kind: Kind::Plugin, name, main, exams, ungated });
    };
    Some(skill(root, &home, dir, main, formats::beside(root, &home, &names).exams))
}

/// For a second look at a folder. The search itself reports one that cannot be listed.
pub(super) fn names_in(dir: &Path) -> Vec<String> {
    files::list(dir).unwrap_or_default().into_iter().map(|(name, _)| name).collect()
}

pub(super) fn skill(
    root: &Root,
    home: &Path,
    reached_as: &Path,
    main: &str,
    exams: Vec<ExamFile>,
) -> Subject {
    Subject {
        path: root.relative(home),
        kind: Kind::Skill,
        name: reached_as.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        main: root.relative(&home.join(main)),
        exams,
        ungated: Vec::new(),
    }
}

pub(super) fn file_subject(
    root: &Root,
    path: &Path,
    holder: Option<KindFolder>,
    kind: Kind,
) -> Subject {
    let below = holder.and_then(|holder| path.strip_prefix(holder.dir).ok());
    let name = below.or(path.file_name().map(Path::new)).unwrap_or(path).with_extension("");
    let name =
        name.to_string_lossy().trim_end_matches(".prompt").trim_end_matches(".agent").to_owned();
    let key = root.key(path);
    Subject { path: key.clone(), kind, name, main: key, exams: Vec::new(), ungated: Vec::new() }
}

/// Plugins and shared collections use the hosts' folder names too.
pub(super) fn folder_kind(dir: &Path) -> Option<Kind> {
    let parent = dir.parent()?.file_name().unwrap_or_default();
    match dir.file_name()?.to_str()? {
        _ if ["docs", "doc", "src"].iter().any(|other| parent == *other) => None,
        "commands" => Some(Kind::Command),
        "agents" => Some(Kind::Subagent),
        "rules" => Some(Kind::Rule),
        "prompts" if parent == ".github" => Some(Kind::Command),
        _ => None,
    }
}

pub(super) fn file_kind(name: &str, holder: Option<KindFolder>) -> Option<Kind> {
    let lower = name.to_lowercase();
    let is_rule = |(place, kind): &(&str, Kind)| {
        *kind == Kind::Rule && name.contains('.') && root::file_name(place) == name
    };
    if lower.ends_with(".mdc")
        || lower.ends_with(".instructions.md")
        || HOSTS.iter().flat_map(|host| host.places).any(is_rule)
    {
        return Some(Kind::Rule);
    }
    let kind = holder?.kind;
    let readable = lower.ends_with(".md") || (lower.ends_with(".toml") && kind != Kind::Rule);
    (readable && kind != Kind::Skill && lower != "readme.md" && !is_litter(name)).then_some(kind)
}
