//! Puts the marker in a subject's file.

use crate::error::{Error, Result};
use crate::root::Root;
use crate::store;
use crate::subject::{Kind, Subject, marker};
use crate::text::{self, MIB};

/// Returns whether the marker was missing.
pub fn mark(root: &Root, subject: &Subject, only_check: bool) -> Result<bool> {
    // A manifest is JSON, which has no comments.
    if subject.kind == Kind::Plugin {
        return Ok(false);
    }
    let file = root.path(&subject.main);
    let text = String::from_utf8(text::read_bytes(&file, 8 * MIB)?).map_err(|_| {
        Error::new(format!("{} is not UTF-8 text", subject.main)).hint("save it as UTF-8")
    })?;
    if text.lines().next().is_some_and(|first| first.contains('\r')) {
        return Err(Error::new(format!("{} has CR-only line ends", subject.main))
            .hint("save it with LF or CRLF line ends, then run `skillexam mark`"));
    }
    let line = marker::line(&subject.path, subject.file_name(), root.is_personal());
    if marker::is_in(&text, &line) {
        return Ok(false);
    }
    if !only_check {
        // With `freshness = "time"`, a new modification time would make the receipts stale.
        let modified = filetime::FileTime::from_last_modification_time(&fs_err::metadata(&file)?);
        store::save(&file, marker::insert(&text, &line).as_bytes())?;
        filetime::set_file_mtime(&file, modified)?;
    }
    Ok(true)
}
