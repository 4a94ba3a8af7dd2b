//! Wraps a command so that it writes only where it may, and cannot read the exams.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use regex::Regex;

use super::{Env, Job, Variables};
use crate::root;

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

/// `/tmp` and the user's temporary folder, where Apple's tools write whatever `TMPDIR` says.
const APPLE_TEMPORARY: &str = "^/private/(tmp|var/folders/[^/]+/[^/]+/T)/";
/// Outbound, only the remote end may be asked about: every connection's local end is this machine.
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// In a profile, the last rule that matches wins.
fn seatbelt(access: &Access) -> String {
    let subpath = |path: &PathBuf| {
        format!("(subpath \"{}\")", shown(path).replace('\\', "\\\\").replace('"', "\\\""))
    };
    let rule = |action: &str, path: &PathBuf| format!("({action} {})\n", subpath(path));
    let mut profile = "(version 1)\n(allow default)\n(deny file-write*)\n".to_owned();
    profile.push_str("(allow file-write* (subpath \"/dev\"))\n");
    // A trial cannot have a `/tmp` of its own here, so other trials and the project are fenced off.
    profile += &format!("(allow file-write* (regex #\"{APPLE_TEMPORARY}\"))\n");
    profile += &format!("(deny file-write* (regex #\"{APPLE_TEMPORARY}skillexam-\"))\n");
    profile.extend(access.temporary_tops().iter().map(|path| rule("deny file-write*", path)));
    profile.extend(access.hidden.iter().map(|path| rule("deny file-read-data", path)));
    profile.extend(access.needed_in_hidden().map(|path| rule("allow file-read-data", path)));
    profile.extend(access.writable.iter().map(|path| rule("allow file-write*", path)));
    profile.extend(access.read_only.iter().map(|path| rule("deny file-write*", path)));
    if !access.network {
        profile.push_str("(deny network*)\n");
        profile.push_str(LOOPBACK);
        for folder in access.writable.iter().map(subpath) {
            profile += &format!("(allow network-bind (local unix-socket {folder}))\n");
            profile += &format!("(allow network-outbound (remote unix-socket {folder}))\n");
        }
    }
    profile
}

impl Access {
    /// The entries of macOS's temporary folders that hold something needed or hidden.
    fn temporary_tops(&self) -> BTreeSet<PathBuf> {
        static TOP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("{APPLE_TEMPORARY}[^/]+")).expect("the pattern is valid")
        });
        let paths = self.needed.iter().chain(&self.hidden).map(|path| shown(&root::real(path)));
        paths.filter_map(|path| Some(TOP.find(&path)?.as_str().into())).collect()
    }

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

/// These read the profile's text. Only macOS can say what it does with it.
#[cfg(test)]
mod tests {
    use super::*;

    const TEMPORARY: &str = "/private/var/folders/ab/cd/T";

    fn trial(network: bool) -> String {
        seatbelt(&Access {
            writable: vec![format!("{TEMPORARY}/skillexam-1/workspace").into()],
            needed: vec!["/private/tmp/repo/project".into(), "/private/tmp".into()],
            network,
            ..Access::default()
        })
    }

    fn may_write(profile: &str, path: &str) -> bool {
        let rule = Regex::new(r#"\((allow|deny) file-write\* \((regex #|subpath )"(.*)"\)\)"#);
        let rule = rule.unwrap();
        let matching = rule.captures_iter(profile).filter(|rule| match &rule[2] {
            "subpath " => Path::new(path).starts_with(&rule[3]),
            _ => Regex::new(&rule[3]).unwrap().is_match(path),
        });
        matching.last().is_some_and(|rule| &rule[1] == "allow")
    }

    #[test]
    fn on_macos_temporary_files_are_allowed_but_not_in_another_trial_or_the_project() {
        for (path, allowed) in [
            ("/private/tmp/notes.txt", true),
            (&format!("{TEMPORARY}/xcrun_db-a1"), true),
            (&format!("{TEMPORARY}/skillexam-1/workspace/a"), true),
            (&format!("{TEMPORARY}/skillexam-2/workspace/a"), false),
            ("/private/tmp/repo/.git/config", false),
            ("/Users/ada/a", false),
        ] {
            assert_eq!(may_write(&trial(false), path), allowed, "{path}");
        }
    }

    #[test]
    fn on_macos_a_trial_with_no_network_keeps_loopback_and_its_own_sockets() {
        let profile = trial(false);
        let (_, exceptions) = profile.split_once("(deny network*)").unwrap();
        assert!(exceptions.contains(r#"(allow network-outbound (remote ip "localhost:*"))"#));
        assert!(exceptions.contains(&format!("(remote unix-socket (subpath \"{TEMPORARY}/")));
        assert!(!trial(true).contains("network"));
    }
}
