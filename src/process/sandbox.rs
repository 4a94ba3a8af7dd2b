//! Wraps a command so that it writes only where it may, and cannot read the exams.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Env, Job, Variables};

#[derive(Debug, Clone)]
pub enum Sandbox {
    Bubblewrap(PathBuf),
    Seatbelt(PathBuf),
}

/// What a sandboxed command may touch. Anything else is readable and not writable.
#[derive(Debug, Clone, Default)]
pub struct Access {
    pub writable: Vec<PathBuf>,
    /// Exceptions inside what is writable.
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Stay readable although they lie under `/tmp` or in a hidden folder.
    pub needed: Vec<PathBuf>,
    pub network: bool,
}

impl Sandbox {
    /// The sandbox of this machine, proved by running it, or why there is none.
    pub fn detect(env: &Env) -> Result<Self, String> {
        let sandbox = if cfg!(target_os = "macos") {
            Self::Seatbelt("/usr/bin/sandbox-exec".into())
        } else {
            Self::Bubblewrap(env.which("bwrap").ok_or("bubblewrap (`bwrap`) is not installed")?)
        };
        let probe = ["/bin/sh", "-c", ":"].map(String::from);
        let argv = sandbox.wrap(probe.to_vec(), Path::new("/"), &Access::default());
        let failed = |why: &str| format!("{} does not work here: {}", sandbox.name(), why.trim());
        match Command::new(&argv[0]).args(&argv[1..]).stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => Ok(sandbox),
            Ok(output) => Err(failed(&String::from_utf8_lossy(&output.stderr))),
            Err(error) => Err(failed(&error.to_string())),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Seatbelt(_) => "sandbox-exec",
        }
    }

    /// Whether this complaint on stderr is the sandbox's own: the command never started.
    pub fn failed_to_start(stderr: &str) -> bool {
        stderr.starts_with("bwrap: ") || stderr.starts_with("sandbox-exec: ")
    }

    pub fn wrap(&self, argv: Vec<String>, cwd: &Path, access: &Access) -> Vec<String> {
        let (program, options) = match self {
            Self::Bubblewrap(program) => (program, bubblewrap(cwd, access)),
            Self::Seatbelt(program) => (program, vec!["-p".to_owned(), seatbelt(access)]),
        };
        [vec![shown(program)], options, vec!["--".to_owned()], argv].concat()
    }

    /// Wraps a job, and adds variables to it.
    pub fn enclose(&self, job: &mut Job, access: &Access, env: Variables) {
        job.argv = self.wrap(std::mem::take(&mut job.argv), &job.cwd, access);
        match self {
            // They are set inside, since one such as `LD_PRELOAD` would act on `bwrap` itself.
            Self::Bubblewrap(_) => {
                let options =
                    env.into_iter().flat_map(|(name, value)| ["--setenv".to_owned(), name, value]);
                job.argv.splice(1..1, options);
            }
            Self::Seatbelt(_) => job.env.extend(env),
        }
    }
}

fn bubblewrap(cwd: &Path, access: &Access) -> Vec<String> {
    let mut options = Vec::new();
    let mut add = |words: &[&str]| options.extend(words.iter().map(|word| (*word).to_owned()));
    add(&["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]);
    add(&["--unshare-pid", "--unshare-ipc", "--new-session", "--die-with-parent"]);
    add(&["--cap-drop", "ALL"]);
    if !access.network {
        add(&["--unshare-net"]);
    }
    // A socket to a daemon is a way out even when it is mounted read-only.
    for socket in ["/run/docker.sock", "/run/podman", "/run/containerd", "/run/dbus", "/run/user"] {
        match Path::new(socket).metadata() {
            Ok(found) if found.is_dir() => add(&["--tmpfs", socket]),
            Ok(_) => add(&["--ro-bind", "/dev/null", socket]),
            Err(_) => {}
        }
    }
    let under_tmp = access.needed.iter().filter_map(|path| path.strip_prefix("/tmp").ok());
    let tops: BTreeSet<_> = under_tmp.filter_map(|path| path.iter().next()).collect();
    for top in tops {
        let top = shown(&Path::new("/tmp").join(top));
        add(&["--ro-bind-try", &top, &top]);
    }
    for path in &access.hidden {
        if path.is_dir() {
            add(&["--tmpfs", &shown(path)]);
        } else if path.is_file() {
            add(&["--ro-bind", "/dev/null", &shown(path)]);
        }
    }
    for path in access.needed_in_hidden() {
        add(&["--ro-bind", &shown(path), &shown(path)]);
    }
    for path in &access.writable {
        add(&["--bind", &shown(path), &shown(path)]);
    }
    for path in &access.read_only {
        add(&["--ro-bind-try", &shown(path), &shown(path)]);
    }
    add(&["--chdir", &shown(cwd)]);
    options
}

/// In a profile, the last rule that matches wins.
fn seatbelt(access: &Access) -> String {
    let rule = |action: &str, path: &PathBuf| {
        let quoted = shown(path).replace('\\', "\\\\").replace('"', "\\\"");
        format!("({action} (subpath \"{quoted}\"))\n")
    };
    let mut profile = "(version 1)\n(allow default)\n(deny file-write*)\n".to_owned();
    profile.push_str("(allow file-write* (subpath \"/dev\"))\n");
    profile.extend(access.hidden.iter().map(|path| rule("deny file-read-data", path)));
    profile.extend(access.needed_in_hidden().map(|path| rule("allow file-read-data", path)));
    profile.extend(access.writable.iter().map(|path| rule("allow file-write*", path)));
    profile.extend(access.read_only.iter().map(|path| rule("deny file-write*", path)));
    if !access.network {
        profile.push_str("(deny network*)\n");
    }
    profile
}

impl Access {
    fn needed_in_hidden(&self) -> impl Iterator<Item = &PathBuf> {
        self.needed.iter().filter(|path| {
            let inside = |hidden: &PathBuf| path.starts_with(hidden) && *path != hidden;
            self.hidden.iter().any(inside) && path.is_file()
        })
    }
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
