//! Finds the instructions with a CommonMark parser.

use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::{Captures, Regex};

use super::{Caption, Document, Form, Instruction};
use crate::formats::frontmatter;
use crate::text;

/// Skills wrap Markdown in tags such as `<rules>`, and the parser would take it all for one block.
static TAG_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ {0,3}</?[A-Za-z][A-Za-z0-9_-]*( [^<>\n=]*=[^<>\n]*[^<>/\n])?>[ \t]*$")
        .unwrap()
});

#[derive(Default)]
struct Splitter<'a> {
    text: &'a str,
    instructions: Vec<Instruction>,
    captions: Vec<Caption>,
    /// Those that are open: the level, the title, and the index among the captions.
    headings: Vec<(u8, String, usize)>,
    section: Rc<str>,
    opens: Option<u8>,
    /// The outermost list item that has begun since the last instruction.
    item: Option<Range<usize>>,
    /// How many lists and quotes are open.
    depth: usize,
}

impl Document {
    pub fn new(text: String) -> Self {
        let start = text.len() - frontmatter::body(&text).len();
        let body = TAG_LINE.replace_all(&text[start..], |tag: &Captures| " ".repeat(tag[0].len()));
        // The parser has no event for a link definition, and `[Step 1]: Ask` would be taken for one.
        let body = body.replace("]:", "] ");
        let events = Parser::new_ext(&body, Options::ENABLE_TABLES).into_offset_iter();
        let mut splitter = Splitter { text: &text, ..Splitter::default() };
        splitter.read(events.map(|(event, at)| (event, start + at.start..start + at.end)));
        splitter.close_headings(0);
        let Splitter { mut instructions, captions, .. } = splitter;

        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |at: usize| line_ends.partition_point(|end| *end < at) + 1;
        for it in &mut instructions {
            (it.line, it.end_line) = (line_of(it.span.start), line_of(it.span.end - 1));
        }
        Self { text, instructions, captions }
    }
}

impl Splitter<'_> {
    fn read<'e>(&mut self, mut events: impl Iterator<Item = (Event<'e>, Range<usize>)>) {
        // In a list with no empty lines, an item's words have no paragraph round them.
        let mut bare: Option<Range<usize>> = None;
        while let Some((event, at)) = events.next() {
            if !is_block(&event) {
                bare = Some(bare.map_or(at.start, |words| words.start)..at.end);
                continue;
            }
            bare.take().into_iter().for_each(|words| self.add(Form::Prose, words));
            match event {
                Event::Start(Tag::List(_) | Tag::BlockQuote(_)) => self.depth += 1,
                Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => self.depth -= 1,
                Event::Start(Tag::Item) => _ = self.item.get_or_insert(at),
                Event::End(TagEnd::Item) => self.item = None,
                Event::Start(Tag::Table(_)) => self.add_caption(at),
                Event::End(TagEnd::Table) => self.close_table(),
                Event::Start(leaf) => {
                    self.add_leaf(&leaf, at);
                    events.find(|(event, _)| *event == Event::End(leaf.to_end()));
                }
                _ => {}
            }
        }
    }

    fn add_leaf(&mut self, leaf: &Tag, at: Range<usize>) {
        let source = self.text[at.clone()].trim();
        match leaf {
            Tag::Heading { level, .. } if self.depth == 0 => self.add_heading(*level as u8, at),
            Tag::HtmlBlock if is_one_comment(source) => {}
            Tag::TableHead => {}
            Tag::TableRow => self.add(Form::Row, at),
            Tag::CodeBlock(_) => self.add(Form::Code, at),
            _ => self.add(Form::Prose, at),
        }
    }

    fn add(&mut self, form: Form, at: Range<usize>) {
        let (span, item) = (self.lines_of(&at), self.item.take());
        match self.instructions.last_mut() {
            _ if self.text[at.clone()].trim().is_empty() => {}
            // The parser also ends a line at a lone `\r`.
            Some(last) if span.start < last.span.end => last.span.end = span.end,
            _ => self.instructions.push(Instruction {
                form,
                words: at.start - usize::from(self.text[..at.start].ends_with('\\')),
                item_end: item.filter(|it| it.start + 1 >= span.start).map_or(0, |it| it.end),
                span,
                line: 0,
                end_line: 0,
                section: self.section.clone(),
                opens: self.opens.take(),
            }),
        }
    }

    fn add_heading(&mut self, level: u8, at: Range<usize>) {
        self.close_headings(level);
        let title = self.text[at.clone()].lines().next().unwrap_or_default().trim_matches('#');
        self.headings.push((level, text::brief(title, 100), self.captions.len()));
        self.add_caption(at);
        let titles: Vec<_> = self.headings.iter().map(|(_, title, _)| title.as_str()).collect();
        self.section = titles.join(" > ").into();
        self.opens = Some(self.opens.map_or(level, |highest| highest.min(level)));
    }

    fn add_caption(&mut self, at: Range<usize>) {
        let next = self.instructions.len();
        self.captions.push(Caption { span: self.lines_of(&at), over: next..next });
    }

    fn close_headings(&mut self, level: u8) {
        while let Some((_, _, caption)) = self.headings.pop_if(|(open, ..)| *open >= level) {
            self.captions[caption].over.end = self.instructions.len();
        }
    }

    fn close_table(&mut self) {
        let Some(head) = self.captions.last_mut() else { return };
        head.over.end = self.instructions.len();
        if let Some(first_row) = self.instructions.get(head.over.start) {
            head.span.end = first_row.span.start.max(head.span.start);
        }
    }

    fn lines_of(&self, at: &Range<usize>) -> Range<usize> {
        let end = at.start + self.text[at.clone()].trim_end().len();
        let start = self.text[..at.start].rfind('\n').map_or(0, |before| before + 1);
        start..self.text[end..].find('\n').map_or(self.text.len(), |rest| end + rest + 1)
    }
}

fn is_block(event: &Event) -> bool {
    let tag = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(tag) => *tag,
        other => return *other == Event::Rule,
    };
    !matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image)
}

fn is_one_comment(html: &str) -> bool {
    html.starts_with("<!--") && html.split_once("-->").is_some_and(|(_, rest)| rest.is_empty())
}
