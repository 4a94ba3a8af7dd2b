//! Everything that depends on the operating system, apart from the sandbox's own tools.

use std::collections::{BTreeSet, HashMap};
use std::fs::{File, Metadata, Permissions};
use std::hash::Hash;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::signal::unix::{SignalKind, signal};

use super::reaper::{self, ReaperMessage};

/// Enough of a file's status to tell that it was written. Nobody can set its change time back.
#[derive(Debug, Clone, Copy, Hash)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    /// Nanoseconds since the epoch.
    pub changed: i64,
}

/// The time that a file would get if it were written now. On Linux that lags by up to a tick.
pub fn file_clock() -> jiff::Timestamp {
    #[cfg(target_os = "linux")]
    {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        jiff::Timestamp::new(now.tv_sec, now.tv_nsec as i32).unwrap_or_default()
    }
    #[cfg(not(target_os = "linux"))]
    jiff::Timestamp::now()
}

/// A folder held open, so that thousands of paths in it are quick to look at.
pub struct Folder(File);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn stamp(&self, path: &str) -> Option<Stamp> {
        let stat = rustix::fs::statat(&self.0, path, rustix::fs::AtFlags::empty()).ok()?;
        Some(Stamp {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        })
    }
}

/// The clock of [`Stamp::changed`].
pub fn changed_at(metadata: &Metadata) -> i64 {
    nanoseconds(metadata.ctime(), metadata.ctime_nsec())
}

fn nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds)
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    fs_err::set_permissions(folder, Permissions::from_mode(0o700))
}

/// What a new file gets, before the user's umask.
pub fn ordinary_permissions() -> Permissions {
    Permissions::from_mode(0o666)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, link)
}

/// Resolves at the next Ctrl-C, termination or hang-up. Listening starts at once.
pub(super) fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

pub fn is_nearly_full(folder: &Path) -> bool {
    const LEAST_BYTES: u64 = 64 * 1024;
    // A file system that does not count its blocks or files says that it has none.
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        (disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_BYTES)
            || (disk.f_files > 0 && disk.f_ffree == 0)
    })
}

pub fn remove_folder(folder: &Path) {
    if std::fs::remove_dir_all(folder).is_err() {
        // Nothing can be removed from a folder that the agent made read-only.
        open_up(folder);
        let _ = std::fs::remove_dir_all(folder);
    }
}

fn open_up(dir: &Path) {
    let _ = make_executable(dir);
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.for_each(|folder| open_up(&folder.path()));
}

pub fn lead_own_group(command: &mut std::process::Command) {
    command.process_group(0);
}

/// The children that we started and still look after. Any other child of ours is an orphan.
static LEADERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn leaders() -> MutexGuard<'static, Vec<Pid>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child's process group, and the descendants that have left it.
pub struct ProcessTree {
    group: Option<Pid>,
    strays: Vec<Pid>,
}

impl ProcessTree {
    pub fn of(leader: Option<u32>) -> Self {
        let group = leader.and_then(|id| Pid::from_raw(id as i32));
        leaders().extend(group);
        group.inspect(|group| reaper::tell(&ReaperMessage::Started(group.as_raw_nonzero().get())));
        Self { group, strays: Vec::new() }
    }

    /// Notes the descendants first, since their parents are about to disappear.
    pub fn ask_to_end(&mut self) {
        self.strays = self.group.map(descendants).unwrap_or_default();
        self.send(Signal::TERM);
    }

    fn send(&self, signal: Signal) {
        // An error means that the process has already gone.
        if let Some(group) = self.group {
            let _ = process::kill_process_group(group, signal);
        }
        for stray in &self.strays {
            let _ = process::kill_process(*stray, signal);
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.send(Signal::KILL);
        leaders().retain(|leader| Some(*leader) != self.group);
        self.group
            .inspect(|group| reaper::tell(&ReaperMessage::Ended(group.as_raw_nonzero().get())));
    }
}

/// While this lives, orphans of our children become our own children. Dropping it ends them.
pub(super) struct Subreaper(());

impl Subreaper {
    pub fn start() -> Self {
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
        Self(())
    }
}

impl Drop for Subreaper {
    fn drop(&mut self) {
        // Ending one generation can hand us the next.
        for _ in 0..10 {
            let strays = descendants(process::getpid());
            if strays.is_empty() {
                break;
            }
            drop(ProcessTree { group: None, strays });
            std::thread::sleep(std::time::Duration::from_millis(5));
            while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
        }
    }
}

/// Ends the descendants that work in `folder` or were started for it, even those that have left
/// their parents. Where there is no `/proc` to tell, it ends none.
pub fn end_processes_in(folder: &Path) {
    let belongs = |id: &Pid| {
        let about = Path::new("/proc").join(id.as_raw_nonzero().to_string());
        let variables = || std::fs::read(about.join("environ")).unwrap_or_default();
        about.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder))
            || String::from_utf8_lossy(&variables()).contains(&*folder.to_string_lossy())
    };
    if cfg!(target_os = "linux") && may_have_orphans() {
        let strays = descendants(process::getpid()).into_iter().filter(belongs).collect();
        drop(ProcessTree { group: None, strays });
    }
}

/// Ends what a process that has died had started: these groups, their descendants, and whatever
/// has one of these folders in its environment.
pub fn end_abandoned(groups: &BTreeSet<i32>, folders: &[PathBuf]) {
    let was_started_for_one = |id: &i32| {
        let variables = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
        let variables = String::from_utf8_lossy(&variables);
        variables.contains(super::CHILD_MARK)
            && folders.iter().any(|it| variables.contains(&*it.to_string_lossy()))
    };
    let strays = parentage().into_iter().map(|(id, _)| id).filter(was_started_for_one);
    let mut trees =
        vec![ProcessTree { group: None, strays: strays.filter_map(Pid::from_raw).collect() }];
    let groups = groups.iter().filter_map(|id| Pid::from_raw(*id));
    trees.extend(groups.map(|id| ProcessTree { group: Some(id), strays: descendants(id) }));
}

/// One small read, where finding descendants reads the status of every process on the machine.
fn may_have_orphans() -> bool {
    let Ok(children) =
        std::fs::read_to_string(format!("/proc/self/task/{}/children", std::process::id()))
    else {
        return true;
    };
    let leaders = leaders();
    let ids = children
        .split_whitespace()
        .map(|id| id.parse().ok())
        .filter(|id| id.is_none() || *id != reaper::id());
    ids.map(|id| id.and_then(Pid::from_raw)).any(|id| id.is_none_or(|id| !leaders.contains(&id)))
}

fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut children = HashMap::<i32, Vec<i32>>::new();
    let reaper = reaper::id();
    for (id, parent) in parentage().into_iter().filter(|(id, _)| Some(*id) != reaper) {
        children.entry(parent).or_default().push(id);
    }
    let mut found = Vec::new();
    let mut next = vec![ancestor.as_raw_nonzero().get()];
    while let Some(parent) = next.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        found.extend(own.iter().filter_map(|id| Pid::from_raw(*id)));
        next.extend(own);
    }
    found
}

/// Every process id, with its parent's.
#[cfg(target_os = "linux")]
fn parentage() -> Vec<(i32, i32)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            Some((id, stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
        })
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn parentage() -> Vec<(i32, i32)> {
    let mut ps = std::process::Command::new("/bin/ps");
    ps.args(["-A", "-o", "pid=,ppid="]).stdout(std::process::Stdio::piped());
    let Ok(child) = ps.spawn() else { return Vec::new() };
    let ps_id = child.id() as i32;
    let listing = child.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|line| {
            let mut ids = line.split_whitespace().filter_map(|id| id.parse().ok());
            Some((ids.next()?, ids.next()?))
        })
        .filter(|(id, _)| *id != ps_id)
        .collect()
}
