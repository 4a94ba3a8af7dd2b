//! Which parts of a Word, Excel or PowerPoint file are read, and in which order.

use std::collections::{HashMap, HashSet};

use super::cells::Workbook;
use super::package::{Link, Package};
use super::xml::{Node, XmlPart};
use super::{Document, Read, damaged, prose};

/// What is read along with the body, a sheet or a slide: each kind of link, with our word for it.
/// Layouts and masters are not among them, since they hold prompts such as "Click to add title".
const ATTACHED: &[(&str, &str)] = &[
    ("header", "header"),
    ("footer", "footer"),
    ("footnotes", "footnotes"),
    ("endnotes", "endnotes"),
    ("drawing", "shapes"),
    ("chart", "chart"),
    ("chartEx", "chart"),
    ("chartUserShapes", "shapes"),
    ("diagramData", "diagram"),
    ("notesSlide", "speaker notes"),
    ("comments", "comments"),
    ("threadedComment", "comments"),
];

struct OfficeReader<'a> {
    package: Package<'a>,
    document: Document,
    /// The parts read so far, so that a cycle of links ends.
    seen: HashSet<String>,
}

pub fn read(bytes: &[u8]) -> Read<Document> {
    let mut package = Package::open(bytes)?;
    let main = package.links("")?.into_iter().find(|link| link.kind == "officeDocument");
    let main = package.part(&main.ok_or_else(|| damaged("it names no main part"))?.target)?;
    let mut reader = OfficeReader { package, document: Document::default(), seen: HashSet::new() };
    match root_of(&main)?.as_str() {
        "document" => reader.add(None, prose::text_of(&main)?, &main)?,
        "workbook" => reader.add_sheets(&main)?,
        "presentation" => reader.add_slides(&main)?,
        _ => return Err(damaged(format!("{} is no document, workbook or deck", main.name))),
    }
    Ok(reader.document)
}

impl OfficeReader<'_> {
    fn add_sheets(&mut self, main: &XmlPart) -> Read<()> {
        let links = self.package.links(&main.name)?;
        let mut workbook = Workbook::default();
        let from_1904 =
            main.each("workbookPr", |it| matches!(&*it.get("date1904"), "1" | "true"))?;
        workbook.counts_from_1904 = from_1904.contains(&true);
        for Link { kind, target, .. } in &links {
            match kind.as_str() {
                "sharedStrings" => workbook.read_strings(&self.package.part(target)?)?,
                "styles" => workbook.read_styles(&self.package.part(target)?)?,
                _ => {}
            }
        }
        let targets = by_id(&links);
        let sheets = main.each("sheet", |it| (it.link(), it.get("name"), it.get("state")))?;
        for (number, (id, name, state)) in (1..).zip(sheets) {
            let label = format!("sheet {number}");
            let sheet = self.linked(&targets, &id, &label)?;
            let hidden = if matches!(&*state, "" | "visible") { "" } else { ", hidden" };
            let label = format!("{label}{hidden}: its name, then its rows from the first");
            self.add(Some(label), format!("{name}\n{}", workbook.text_of(&sheet)?), &sheet)?;
        }
        Ok(())
    }

    /// In the order in which they are shown, which need not be that of their files' names.
    fn add_slides(&mut self, main: &XmlPart) -> Read<()> {
        let links = self.package.links(&main.name)?;
        let targets = by_id(&links);
        let mut ids = main.each("sldId", |it| it.link())?;
        // A deck's sections list the slides again, with no link.
        ids.retain(|id| !id.is_empty());
        for (number, id) in (1..).zip(ids) {
            let label = format!("slide {number}");
            let slide = self.linked(&targets, &id, &label)?;
            self.add(Some(label), prose::text_of(&slide)?, &slide)?;
        }
        Ok(())
    }

    fn linked(&mut self, targets: &HashMap<&str, &str>, id: &str, label: &str) -> Read<XmlPart> {
        self.package.part(targets.get(id).ok_or_else(|| damaged(format!("{label} is missing")))?)
    }

    /// Adds the text of `part`, and then that of whatever is attached to it.
    fn add(&mut self, label: Option<String>, text: String, part: &XmlPart) -> Read<()> {
        self.document.add(label, text)?;
        let (mut waiting, mut addresses) = (vec![part.name.clone()], Vec::new());
        while let Some(from) = waiting.pop() {
            let (outer, inner): (Vec<_>, Vec<_>) =
                self.package.links(&from)?.into_iter().partition(|link| link.is_external);
            addresses.extend(outer.into_iter().filter(|link| link.kind == "hyperlink"));
            if let Some(Link { target, .. }) = inner.iter().find(|link| link.kind == "aFChunk") {
                return Err(format!("keeps some of its text in another format, in {target}"));
            }
            for (kind, label) in ATTACHED {
                for Link { target, .. } in inner.iter().filter(|link| link.kind == *kind) {
                    if self.seen.insert(target.clone()) {
                        let text = prose::text_of(&self.package.part(target)?)?;
                        self.add_unless_blank(label, text)?;
                        waiting.push(target.clone());
                    }
                }
            }
        }
        self.add_unless_blank("links", addresses.into_iter().map(|it| it.target + "\n").collect())
    }

    fn add_unless_blank(&mut self, label: &str, text: String) -> Read<()> {
        match text.trim() {
            "" => Ok(()),
            text => self.document.add(Some(label.to_owned()), text.to_owned()),
        }
    }
}

fn by_id(links: &[Link]) -> HashMap<&str, &str> {
    links.iter().map(|link| (link.id.as_str(), link.target.as_str())).collect()
}

fn root_of(part: &XmlPart) -> Read<String> {
    let mut root = None;
    part.walk(|node| {
        if let Node::Open(name, _) = node {
            root.get_or_insert_with(|| name.to_owned());
        }
        Ok(())
    })?;
    Ok(root.unwrap_or_default())
}
