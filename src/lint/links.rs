//! Markdown links from a skill's instructions to its own files.

use super::{LintedFile, rules};
use crate::formats::{frontmatter, mentions};
use crate::root::{self, Root};
use crate::subject::Subject;

pub fn check(root: &Root, subject: &Subject, text: &str, page: &mut LintedFile) {
    let (folder, body) = (root.path(&subject.path), frontmatter::body(text));
    let start = text.len() - body.len();
    for link in mentions::links(body) {
        let (path, at) = (link.path, start + link.span.start);
        let file = root::tidy(&folder.join(&path));
        if file.starts_with(&folder) && !file.exists() && !root.path(&path).exists() {
            let message = format!("it links to `{path}`, which is not in the skill");
            let line = text[..at].rfind('\n').map_or(0, |end| end + 1);
            page.report(
                rules::DEAD_LINK,
                &(line..line),
                message,
                "add the file, or correct the link",
            );
        }
    }
}
