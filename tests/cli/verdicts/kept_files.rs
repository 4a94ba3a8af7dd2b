//! What the agent left is kept with the run, and old runs are trimmed.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::project::Project;

const TOKEN: &str = "ghp_0123456789abcdefghijkl";
const MIB: u64 = 1 << 20;

/// Runs an agent that does this and passes.
fn kept_after(project: &Project, work: &str) -> BTreeMap<String, Vec<u8>> {
    project.agent(&format!("{work}\necho hello"));
    let scenario = project.skillexam(&["run", "--json"]).exits(0).first_scenario();
    let folder = scenario["transcript"].as_str().unwrap().replace(".json", ".files");
    let named = |file: PathBuf| {
        let name = file.strip_prefix(project.path(&folder)).unwrap().to_str().unwrap().to_owned();
        (name, std::fs::read(file).unwrap())
    };
    project.files_in(&folder).into_iter().map(named).collect()
}

#[test]
fn binary_files_are_kept_whole_and_links_and_large_files_are_not() {
    let project = Project::with_skill();
    let outside = project.write("private/note.txt", "private").path("private");
    let work = format!(
        "mkdir out; printf '\\211PNG\\0\\1' > out/chart.png; printf 'a\\r\\n' > dos.txt\n\
         ln -s {0} folder; ln -s {0}/note.txt link.txt; head -c {1} /dev/zero > large.bin",
        outside.display(),
        16 * MIB + 1
    );
    let expected = [("dos.txt", &b"a\r\n"[..]), ("out/chart.png", b"\x89PNG\0\x01")];
    let expected = expected.map(|(name, bytes)| (name.to_owned(), bytes.to_vec()));
    assert_eq!(kept_after(&project, &work), expected.into());
}

#[test]
fn a_secret_is_masked_in_text_and_keeps_any_other_file_out() {
    let wide: String = TOKEN.chars().map(|letter| format!("{letter}\\000")).collect();
    let work = format!(
        "echo {TOKEN} > plain.txt; printf '{wide}' > wide.txt; printf '\\0\\1 {TOKEN}' > data.db"
    );
    let kept = kept_after(&Project::with_skill(), &work);
    assert_eq!(kept.keys().collect::<Vec<_>>(), ["plain.txt", "wide.txt"]);
    assert!(kept.values().all(|text| text.starts_with(b"[masked secret: github-token")));
}

#[test]
fn the_oldest_runs_and_copies_are_trimmed_and_a_run_in_progress_is_not() {
    let project = Project::with_skill();
    let state = |path: &str| format!(".skillexam/{path}");
    let oldest_first = [
        ("runs/going/events.jsonl", 1, true),
        ("copies/old.json", 1, false),
        ("runs/old/events.jsonl", 300, false),
        ("copies/new.json", 1, true),
        ("runs/new/events.jsonl", 300, true),
    ];
    for (day, (path, size, _)) in (1..).zip(oldest_first) {
        let file = File::create(project.write(&state(path), "").path(&state(path))).unwrap();
        file.set_len(size * MIB).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_hours(24 * day)).unwrap();
    }
    let sign = state("running/going.json");
    let sign = File::open(project.write(&sign, "[]").path(&sign)).unwrap();
    sign.lock().unwrap();

    assert_eq!(kept_after(&project, "echo > left.txt").len(), 1);
    for (path, _, stays) in oldest_first {
        assert_eq!(project.path(&state(path)).exists(), stays, "{path}");
    }
    assert!(!project.path(&state("runs/old")).exists());
}
