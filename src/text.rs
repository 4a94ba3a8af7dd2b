//! Reading text as people save it, and showing it without letting it act.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

pub const MIB: u64 = 1 << 20;

/// Reads a regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    // Opening a named pipe would block for ever.
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        return Err(Error::new(format!("{} is not a regular file", path.display())));
    }
    if metadata.len() > limit {
        let message = format!("{} is over the limit of {} MiB", path.display(), limit / MIB);
        return Err(Error::new(message).hint("split it, or make it smaller"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs_err::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a text file, without its byte order mark and with `\n` line ends.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    decode(&read_bytes(path, limit)?).ok_or_else(|| {
        Error::new(format!("{} is not UTF-8 text", path.display())).hint("save it as UTF-8")
    })
}

pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.replace("\r\n", "\n"))
}

/// Spells out control, direction and invisible characters, so that what is shown is what is there.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
            | '\u{e0000}'..='\u{e01ef}')
}

/// Puts text on one line, with single spaces.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line of at most `limit` characters.
pub fn brief(text: &str, limit: usize) -> String {
    let line = squeeze(text);
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Keeps the start and the end of a long text, and says how much is missing between them.
pub fn cut_middle(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    Cow::Owned(format!("{}\n[… {} bytes cut …]\n{}", &text[..head], tail - head, &text[tail..]))
}

/// "1 exam", "2 exams".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "criterion") => format!("{number} criteria"),
        _ => format!("{number} {noun}s"),
    }
}

/// One word of a shell command.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).map(Cow::into_owned).unwrap_or_default()
}

/// "a", "a or b", "a, b or c".
pub fn either<S: AsRef<str>>(choices: impl IntoIterator<Item = S>) -> String {
    let choices: Vec<_> = choices.into_iter().map(|choice| choice.as_ref().to_owned()).collect();
    match choices.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}
