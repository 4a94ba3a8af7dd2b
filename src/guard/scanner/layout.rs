//! The part that each line plays in a Markdown document.

use super::TextKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// An empty line, a fence or a ruled line.
    Blank,
    Heading,
    Paragraph,
    Item,
    TableRow,
    Quotation,
    /// Inside a fence.
    Code,
    /// Any line of a script.
    Program,
}

pub struct SourceLine<'a> {
    pub block: Block,
    /// The line without its bullet, comment sign or other leading marks.
    pub content: &'a str,
    /// Where the content starts in the text.
    pub offset: usize,
}

pub fn lines(text: &str, kind: TextKind) -> impl Iterator<Item = SourceLine<'_>> {
    let mut next_offset = 0;
    let mut open_fence: Option<&str> = None;
    text.split('\n').map(move |raw| {
        let end = next_offset + raw.trim_end().len();
        next_offset += raw.len() + 1;
        let line = raw.trim();
        let (block, content) = match (open_fence, fence(line)) {
            _ if line.is_empty() => (Block::Blank, line),
            _ if kind == TextKind::Script => (Block::Program, uncommented(line)),
            (None, Some(marks)) => {
                open_fence = Some(marks);
                // Words after the marks are not rendered, but the agent reads them.
                let info = &line[marks.len()..];
                if info.contains(' ') { (Block::Code, info) } else { (Block::Blank, "") }
            }
            (Some(open), Some(marks)) if marks == line && marks.starts_with(open) => {
                open_fence = None;
                (Block::Blank, "")
            }
            (Some(_), _) => (Block::Code, uncommented(line)),
            (None, None) => classify(line),
        };
        SourceLine { block, content, offset: end - content.len() }
    })
}

fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let marks = &line[..line.len() - rest.len()];
    (marks.len() >= 3 && !rest.contains('`')).then_some(marks)
}

fn uncommented(line: &str) -> &str {
    line.trim_start_matches(['#', '/', '*', ' '])
}

fn classify(line: &str) -> (Block, &str) {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets: &[&str] =
        if after_number.len() < line.len() { &[". ", ") ", "、"] } else { &["- ", "* ", "+ "] };
    if let Some(item) = bullets.iter().find_map(|bullet| after_number.strip_prefix(bullet)) {
        (Block::Item, item)
    } else if line.len() >= 3 && line.trim_matches(['-', '=', '*', '_']).is_empty() {
        (Block::Blank, "")
    } else if line.starts_with('#') {
        (Block::Heading, line.trim_start_matches(['#', ' ']))
    } else if line.starts_with('>') {
        (Block::Quotation, line.trim_start_matches(['>', ' ']))
    } else if line.starts_with('|') {
        (Block::TableRow, line)
    } else {
        (Block::Paragraph, line)
    }
}
