//! The judge's readings of subjects, by the digest of what it was asked. They can be asked for again,
//! so no fault here is reported.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::state::State;
use crate::root::Root;

const OPINIONS: &str = "opinions";

pub fn read<T: DeserializeOwned>(root: &Root, key: &str) -> Option<T> {
    let file = file(root, key);
    // Its time says when it was last of use.
    filetime::set_file_mtime(&file, filetime::FileTime::now()).ok()?;
    serde_json::from_str(&super::read_text(&file).ok()?).ok()
}

pub fn write(root: &Root, key: &str, opinion: &impl Serialize) {
    if let (Ok(json), Ok(_)) = (serde_json::to_vec(opinion), super::state_dir(root)) {
        let _ = super::replace(&file(root, key), &json);
    }
}

pub fn forget_unused(root: &Root) {
    State::peek(root).forget(OPINIONS, |_| false);
}

fn file(root: &Root, key: &str) -> PathBuf {
    root.state().join(OPINIONS).join(format!("{key}.json"))
}
