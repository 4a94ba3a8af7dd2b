//! XML as a stream of nodes, by their names without a prefix.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Read, damaged};

/// One XML file of a package.
pub struct XmlPart {
    pub name: String,
    pub source: String,
}

pub enum Node<'a> {
    Open(&'a str, Attributes<'a>),
    /// The element that it stands in, and a piece of its text.
    Text(&'a str, &'a str),
    Close(&'a str),
}

pub struct Attributes<'a>(&'a BytesStart<'a>);

/// What a reader does not see: a second rendering of the same thing, tracked deletions, tab stops,
/// aids to pronunciation, and what stands in for a slide's number.
const UNSEEN: &[&str] = &["Fallback", "del", "moveFrom", "tabs", "tabLst", "rPh", "rt", "fld"];
const DEEPEST: usize = 1000;

impl XmlPart {
    pub fn walk(&self, mut visit: impl FnMut(Node) -> Read<()>) -> Read<()> {
        let broken = |why: &dyn std::fmt::Display| damaged(format!("{}: {why}", self.name));
        let mut reader = Reader::from_str(&self.source);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut has_root) = (Vec::<String>::new(), false);
        loop {
            let text = match reader.read_event().map_err(|why| broken(&why))? {
                Event::Start(tag) => {
                    let name = String::from_utf8_lossy(tag.local_name().as_ref()).into_owned();
                    if UNSEEN.contains(&name.as_str()) {
                        reader.read_to_end(tag.name()).map_err(|why| broken(&why))?;
                    } else if open.len() == DEEPEST {
                        return Err(broken(&"it is nested too deeply"));
                    } else {
                        visit(Node::Open(&name, Attributes(&tag)))?;
                        open.push(name);
                        has_root = true;
                    }
                    continue;
                }
                Event::End(_) => {
                    visit(Node::Close(&open.pop().unwrap_or_default()))?;
                    continue;
                }
                Event::Text(text) => text.xml10_content().map_err(|why| broken(&why))?,
                Event::CData(text) => text.xml10_content().map_err(|why| broken(&why))?,
                Event::GeneralRef(name) => {
                    let written = format!("&{};", String::from_utf8_lossy(&name));
                    let meant =
                        quick_xml::escape::unescape(&written).map_err(|why| broken(&why))?;
                    meant.into_owned().into()
                }
                Event::Eof if has_root && open.is_empty() => return Ok(()),
                Event::Eof => return Err(broken(&"it ends too soon")),
                _ => continue,
            };
            if let Some(element) = open.last() {
                visit(Node::Text(element, &text))?;
            }
        }
    }

    /// What `read` makes of each element of this name, in order.
    pub fn each<T>(&self, element: &str, read: impl Fn(&Attributes) -> T) -> Read<Vec<T>> {
        let mut found = Vec::new();
        self.walk(|node| {
            if let Node::Open(name, attributes) = node
                && name == element
            {
                found.push(read(&attributes));
            }
            Ok(())
        })?;
        Ok(found)
    }
}

impl Attributes<'_> {
    /// Empty where there is none.
    pub fn get(&self, name: &str) -> String {
        self.find(|key| key == name.as_bytes())
    }

    /// The id of the link that the element refers to, usually written `r:id`.
    pub fn link(&self) -> String {
        self.find(|key| key.ends_with(b":id"))
    }

    fn find(&self, is_wanted: impl Fn(&[u8]) -> bool) -> String {
        let mut all = self.0.attributes();
        let found = all.with_checks(false).flatten().find(|it| is_wanted(it.key.as_ref()));
        let value = found.and_then(|it| it.normalized_value(XmlVersion::Implicit1_0).ok());
        value.unwrap_or_default().into_owned()
    }
}
