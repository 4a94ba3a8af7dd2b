//! The zip archive that an Office file is: XML parts, and the links between them.

use std::collections::HashMap;
use std::io::{Cursor, Read as _};

use zip::ZipArchive;

use super::xml::XmlPart;
use super::{OFFICE_LIMIT, Read, damaged, plain, within_limit};

/// How a file starts that has a password, or the format from before 2007.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// By name in lower case, since case does not count in a link.
    entries: HashMap<String, usize>,
    unpacked: usize,
}

pub struct Link {
    pub id: String,
    /// The last word of its type, such as `footer`.
    pub kind: String,
    /// A part's name, or an address outside the file.
    pub target: String,
    pub is_external: bool,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Read<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err("has a password, or is in the Office format from before 2007".to_owned());
        }
        let archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|_| damaged("it is not a whole zip archive"))?;
        let name = |index| Some(archive.name_for_index(index)?.ok()?.replace('\\', "/"));
        let entries = (0..archive.len()).filter_map(|at| Some((name(at)?.to_lowercase(), at)));
        Ok(Self { entries: entries.collect(), archive, unpacked: 0 })
    }

    pub fn part(&mut self, name: &str) -> Read<XmlPart> {
        let broken = |why: &dyn std::fmt::Display| damaged(format!("{name}: {why}"));
        let index = self.entries.get(&name.to_lowercase());
        let index = *index.ok_or_else(|| damaged(format!("it has no {name}")))?;
        let entry = self.archive.by_index(index).map_err(|why| broken(&why))?;
        // The size that it claims makes a refusal quick, and what comes out is counted as well.
        within_limit(self.unpacked.saturating_add(entry.size().try_into().unwrap_or(usize::MAX)))?;
        let mut bytes = Vec::new();
        entry.take(OFFICE_LIMIT + 1).read_to_end(&mut bytes).map_err(|why| broken(&why))?;
        self.unpacked += bytes.len();
        within_limit(self.unpacked)?;
        let source = plain::decode(&bytes).ok_or_else(|| broken(&"it is not XML"))?;
        Ok(XmlPart { name: name.to_owned(), source })
    }

    /// The links from a part, or with an empty name those from the package itself.
    pub fn links(&mut self, from: &str) -> Read<Vec<Link>> {
        let (folder, file) = from.rsplit_once('/').unwrap_or(("", from));
        let list = resolve(folder, &format!("_rels/{file}.rels"));
        if !self.entries.contains_key(&list.to_lowercase()) {
            return Ok(Vec::new());
        }
        self.part(&list)?.each("Relationship", |link| {
            let target = link.get("Target");
            let is_external = link.get("TargetMode") == "External" || target.starts_with('#');
            Link {
                id: link.get("Id"),
                kind: link.get("Type").rsplit('/').next().unwrap_or_default().to_owned(),
                target: if is_external { target } else { resolve(folder, &target) },
                is_external,
            }
        })
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in start.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
}
