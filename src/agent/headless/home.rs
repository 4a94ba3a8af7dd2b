//! A stand-in for the user's home folder. It links to everything there except what agents load, so
//! that version managers, keychains and logins go on working while personal skills stay out.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::host::{HOSTS, HomeVariable};
use crate::process::{Env, Variables, platform};

/// Where agents find personal skills and rules that are no one host's, and our own settings.
const SHARED_PATHS: &[&str] = &[".agents", "AGENTS.md", ".config/skillexam"];

/// Folders of the home that a variable can move.
const XDG_FOLDERS: &[(&str, &str)] =
    &[("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", ".local/share")];

/// What each stand-in is made of. Paths are relative to it.
pub struct HomeBuilder<'a> {
    pub env: &'a Env,
    template: HomeTemplate,
}

#[derive(Default)]
pub struct HomeTemplate {
    links: Vec<(PathBuf, PathBuf)>,
    files: Vec<(PathBuf, String)>,
}

/// Dropping it removes it, and nothing that it links to.
pub struct Home(TempDir);

impl<'a> HomeBuilder<'a> {
    pub fn new(env: &'a Env) -> Self {
        let mut builder = Self { env, template: HomeTemplate::default() };
        // Without it, a CLI that unpacks itself would do so again in every trial.
        let _ = env.home.as_ref().map(|home| std::fs::create_dir(home.join(".cache")));
        builder.mirror(Path::new(""));
        builder
    }

    /// Where this path of the home folder really is.
    pub fn real(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let moved = XDG_FOLDERS.iter().find_map(|(variable, folder)| {
            Some(Path::new(self.env.get(variable)?).join(path.strip_prefix(folder).ok()?))
        });
        let home = self.env.home.as_deref().unwrap_or(Path::new("/nonexistent"));
        moved.unwrap_or_else(|| home.join(path))
    }

    /// The CLI's own folder, which `variable` moves.
    pub fn own_folder(&self, variable: HomeVariable) -> PathBuf {
        let moved = self.env.get(variable.name).map(|moved| self.env.cwd.join(moved));
        moved.unwrap_or_else(|| self.real(variable.default))
    }

    /// Links, because a token that is refreshed in a trial must reach the user's own file.
    pub fn link(&mut self, from: &Path, to: &str, names: &[&str]) {
        for name in names.iter().filter(|name| from.join(name).exists()) {
            self.template.links.push((Path::new(to).join(name), from.join(name)));
        }
    }

    pub fn write(&mut self, path: &str, text: String) {
        self.template.files.push((path.into(), text));
    }

    pub fn write_json(&mut self, path: &str, settings: &Value) {
        self.write(path, format!("{settings:#}\n"));
    }

    pub fn into_template(self) -> HomeTemplate {
        self.template
    }

    fn mirror(&mut self, folder: &Path) {
        let listed = std::fs::read_dir(self.real(folder)).into_iter().flatten().flatten();
        let listed = listed.map(|entry| folder.join(entry.file_name()));
        // A moved folder is not in its parent's listing.
        let on_the_way = XDG_FOLDERS.iter().flat_map(|(_, moved)| Path::new(moved).ancestors());
        let on_the_way = on_the_way.filter(|path| path.parent() == Some(folder));
        for path in listed.chain(on_the_way.map(Path::to_owned)).collect::<BTreeSet<_>>() {
            match withheld_paths().find(|own| own.starts_with(&path)) {
                Some(own) if own == path => {}
                Some(_) => self.mirror(&path),
                None => self.template.links.push((path.clone(), self.real(&path))),
            }
        }
    }
}

/// Every host's are withheld from every agent, since most of them read each other's.
fn withheld_paths() -> impl Iterator<Item = &'static Path> {
    let own = HOSTS.iter().flat_map(|host| host.other_home_paths.iter().chain([&host.home_folder]));
    own.chain(SHARED_PATHS).map(Path::new)
}

impl HomeTemplate {
    /// Words in the settings that could name a variable, such as the one with a provider's key.
    pub fn variables_named(&self) -> impl Iterator<Item = &str> {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let words = self.files.iter().flat_map(move |(_, text)| text.split(move |c| !is_part(c)));
        words.filter(|word| word.len() > 2 && !word.contains(char::is_lowercase))
    }

    pub fn build_in(&self, parent: &Path) -> io::Result<Home> {
        let folder = tempfile::Builder::new().prefix("skillexam-home-").tempdir_in(parent)?;
        // The settings in it may hold keys.
        platform::make_private(folder.path())?;
        let prepared = |path: &Path| {
            let path = folder.path().join(path);
            path.parent().map_or(Ok(()), fs_err::create_dir_all).map(|()| path)
        };
        for (path, text) in &self.files {
            fs_err::write(prepared(path)?, text)?;
        }
        for (path, target) in &self.links {
            platform::symlink(target, &prepared(path)?)?;
        }
        Ok(Home(folder))
    }
}

impl Home {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn enter(&self, variables: &mut Variables) {
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        variables.insert("HOME".into(), shown(self.path()));
        for (variable, folder) in XDG_FOLDERS {
            if let Some(value) = variables.get_mut(*variable) {
                *value = shown(&self.path().join(folder));
            }
        }
    }
}
