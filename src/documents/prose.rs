//! Paragraphs and tables, which all three formats write alike: a line for each paragraph, and for
//! each row a line with tabs between its cells.

use super::Read;
use super::xml::{Node, XmlPart};

pub fn text_of(part: &XmlPart) -> Read<String> {
    let mut text = String::new();
    let mut open_cells = 0_usize;
    part.walk(|node| {
        match node {
            // A word may be split over any number of runs, so nothing goes between them.
            Node::Text("t" | "v", piece) => text += piece,
            // A comment with no formatting.
            Node::Text("text", piece) if !piece.trim().is_empty() => text += piece,
            Node::Open("tab" | "ptab", _) => text.push('\t'),
            Node::Open("br" | "cr", _) => text.push(if open_cells > 0 { ' ' } else { '\n' }),
            Node::Open("noBreakHyphen", _) => text.push('-'),
            // A watermark.
            Node::Open("textpath", shape) => text += &shape.get("string"),
            Node::Open("tc", _) => open_cells += 1,
            Node::Close("p") if open_cells > 0 => text.push(' '),
            Node::Close("p" | "v" | "text") => text.push('\n'),
            Node::Close("tc") => {
                open_cells -= 1;
                replace_last(&mut text, ' ', '\t');
            }
            Node::Close("tr") => replace_last(&mut text, '\t', '\n'),
            _ => {}
        }
        Ok(())
    })?;
    Ok(text)
}

fn replace_last(text: &mut String, old: char, new: char) {
    if text.ends_with(old) {
        text.pop();
    }
    text.push(new);
}
