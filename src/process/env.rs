//! The environment that skillexam was started in, captured once and passed down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::root::Root;

/// Set for every agent, judge and check, so that our hooks do nothing inside them.
pub const CHILD_MARK: &str = "SKILLEXAM_CHILD";

/// Set by uv for the programs that it starts.
pub const UV_MARK: &str = "UV";

/// What any program needs to start and to reach its model. A `*` stands for any ending.
const BASICS: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TZ",
    "LANG",
    "LC_*",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "DO_NOT_TRACK",
];

pub type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone, Default)]
pub struct Env {
    pub variables: Variables,
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    pub config_dir: Option<PathBuf>,
    pub state_dir: Option<PathBuf>,
    /// This binary.
    pub exe: PathBuf,
    /// Finding it follows links, and a hook asks for it many times.
    pub personal: OnceLock<Option<Root>>,
}

impl Env {
    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), &self.cwd).ok()
    }

    /// The PATH without the folders that npx, uvx and their like add for one command.
    pub fn lasting_path(&self) -> Option<String> {
        let (by_npm, by_uv) = (self.get("npm_config_user_agent"), self.get(UV_MARK));
        let is_lent = |folder: &Path| {
            (by_npm.is_some() && folder.ends_with("node_modules/.bin"))
                || (by_uv.is_some() && folder.with_file_name("pyvenv.cfg").exists())
        };
        let folders = self.get("PATH")?.split(':').filter(|folder| !is_lent(folder.as_ref()));
        Some(folders.collect::<Vec<_>>().join(":"))
    }

    /// The skillexam that a hook, or the user's next command, will find.
    pub fn installed(&self) -> Option<PathBuf> {
        which::which_in("skillexam", self.lasting_path(), &self.cwd).ok()
    }

    pub fn personal_root(&self) -> Option<Root> {
        let find = || Some(Root::personal(self.config_dir.as_ref()?, self.home.as_ref()?));
        self.personal.get_or_init(find).clone()
    }

    /// How a shell here calls this program.
    pub fn program(&self) -> String {
        match self.installed() {
            Some(_) => "skillexam".to_owned(),
            None => crate::text::shell_word(&self.exe.to_string_lossy()),
        }
    }

    /// A child's whole environment: the basics, the variables named, and the child mark.
    pub fn for_child<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Variables {
        let names: Vec<_> = names.into_iter().collect();
        let patterns = || BASICS.iter().copied().chain(names.iter().map(AsRef::as_ref));
        let mut variables = self.variables.clone();
        variables.retain(|name, _| {
            patterns().any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == pattern,
            })
        });
        variables.insert(CHILD_MARK.to_owned(), "1".to_owned());
        variables
    }
}
