//! A Markdown file as instructions: its paragraphs, list items, table rows and code blocks.
//!
//! Each is a run of whole lines. What lies between them is frontmatter, headings, a table's head,
//! rules, comments and lines that hold only a tag.

mod split;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::frontmatter;

/// Stands where something must: above what hangs from it, and in an empty body.
const PLACEHOLDER: &str = "...\n";

pub struct Document {
    /// With `\n` line ends.
    pub text: String,
    pub instructions: Vec<Instruction>,
    captions: Vec<Caption>,
}

#[derive(Debug)]
pub struct Instruction {
    pub form: Form,
    /// Its lines, in bytes.
    pub span: Range<usize>,
    /// Counted from 1.
    pub line: usize,
    pub end_line: usize,
    /// The headings above it, as "Deploy > Staging".
    pub section: Rc<str>,
    /// The level of the highest heading between it and the instruction before.
    pub opens: Option<u8>,
    /// Where its words start, after any marker of a list or a quote.
    words: usize,
    /// The end of the list item whose marker it has.
    item_end: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Prose,
    Row,
    Code,
}

/// A heading, or a table's head. It goes when all that it stands over does.
struct Caption {
    span: Range<usize>,
    over: Range<usize>,
}

impl Document {
    /// As it is written, without the last line end.
    pub fn source(&self, instruction: &Instruction) -> &str {
        self.text[instruction.span.clone()].trim_end()
    }

    /// Without its marker, which changes when a list is numbered anew.
    pub fn words(&self, instruction: &Instruction) -> &str {
        self.text[instruction.words..instruction.span.end].trim_end()
    }

    /// The text with other words for some instructions, by index. `None` takes one out.
    pub fn with(&self, changes: &BTreeMap<usize, Option<&str>>) -> String {
        let is_gone = |index: usize| changes.get(&index) == Some(&None);
        let instructions = changes.iter().map(|(index, words)| {
            let Instruction { form, span, words: start, item_end, .. } = &self.instructions[*index];
            let marker = &self.text[span.start..*start];
            let mut nested = (index + 1..self.instructions.len())
                .take_while(|next| self.instructions[*next].span.start < *item_end);
            let text = match words {
                Some(words) => format!("{marker}{words}\n"),
                None if *form == Form::Row => String::new(),
                None if !nested.all(is_gone) => format!("{marker}{PLACEHOLDER}"),
                // It would become part of whatever stands above.
                None if self.is_indented_code(index + 1) && !is_gone(index + 1) => {
                    format!("{marker}{PLACEHOLDER}\n")
                }
                // An empty line, so that its neighbours do not run together.
                None => "\n".to_owned(),
            };
            (span.clone(), text)
        });
        let captions = self.captions.iter().filter(|it| !it.over.is_empty());
        let captions = captions.filter(|caption| caption.over.clone().all(is_gone));
        let mut edits: Vec<_> =
            instructions.chain(captions.map(|it| (it.span.clone(), "\n".to_owned()))).collect();
        edits.sort_by_key(|(span, _)| span.start);

        let (mut text, mut at) = (String::new(), 0);
        for (span, new) in edits {
            text.extend([&self.text[at..span.start.max(at)], &new]);
            at = at.max(span.end);
        }
        text += &self.text[at..];
        // Some hosts refuse a subject with no body, and a body is how we tell that one was read.
        if !changes.is_empty() && frontmatter::body(&text).trim().is_empty() {
            text += PLACEHOLDER;
        }
        text
    }

    fn is_indented_code(&self, index: usize) -> bool {
        let code = self.instructions.get(index).filter(|it| it.form == Form::Code);
        code.is_some_and(|code| !self.words(code).starts_with(['`', '~']))
    }
}
