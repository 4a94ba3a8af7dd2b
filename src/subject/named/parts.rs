//! The skills, commands, subagents and programs that a subject calls by name.

use std::collections::BTreeSet;

use serde_json::Value;

use super::search::{NameSearch, NamingFile};
use crate::error::Result;
use crate::formats::frontmatter::Frontmatter;
use crate::formats::mentions::{self, Mention};
use crate::subject::plugin::{Plugin, PluginPart};
use crate::subject::{Kind, SKILL_FILE, files};

impl NameSearch<'_, '_> {
    /// `texts` are those of the subject's own files.
    pub(super) fn add_parts(&mut self, plugin: &Plugin, texts: &[String]) -> Result<()> {
        let source = NamingFile { path: &self.snapshot.subject.main, text: "" };
        let names: BTreeSet<_> =
            texts.iter().flat_map(|it| mentions::parts(it, &plugin.name)).collect();
        let kinds = [Kind::Skill, Kind::Command, Kind::Subagent].into_iter();
        let parts: Vec<_> =
            kinds.filter(|_| !names.is_empty()).flat_map(|it| self.parts(it)).collect();
        for name in names {
            let called = parts.iter().filter(|part| part.is_called(name));
            let mut paths: Vec<_> = called.map(|part| part.path.clone()).collect();
            if paths.is_empty() {
                paths.push(self.workflow(plugin, name));
            }
            let mention = Mention::of(format!("{}:{name}", plugin.name));
            paths.iter().try_for_each(|path| self.add(source, &mention, &self.root.path(path)))?;
        }
        // A host puts this folder on the PATH.
        let programs = plugin.inner(self.root, "bin");
        self.seek(programs.clone());
        let programs = self.root.path(&programs);
        for (name, _) in
            programs.is_dir().then(|| files::list(&programs)).transpose()?.unwrap_or_default()
        {
            if texts.iter().any(|text| mentions::has_word(text, &name)) {
                self.add(source, &Mention::of(name.clone()), &programs.join(&name))?;
            }
        }
        Ok(())
    }

    /// The `skills` that a subagent starts with, and the `agent` that a skill runs in.
    pub(super) fn add_declared(&mut self, main: NamingFile) -> Result<()> {
        let (key, kind) = match self.snapshot.subject.kind {
            Kind::Subagent => ("skills", Kind::Skill),
            Kind::Skill | Kind::Command => ("agent", Kind::Subagent),
            Kind::Rule | Kind::Plugin => return Ok(()),
        };
        let declared = main.text.contains(&format!("\n{key}:")).then(|| Frontmatter::of(main.text));
        let Some(written) = declared.and_then(|mut it| it.fields.remove(key)) else {
            return Ok(());
        };
        let listed = written.as_array().map_or(std::slice::from_ref(&written), Vec::as_slice);
        let names = listed.iter().filter_map(Value::as_str).flat_map(|list| list.split([',', ' ']));
        let parts = self.parts(kind);
        for name in names.filter(|name| !name.is_empty()) {
            let mention = Mention::of(name.to_owned());
            match parts.iter().find(|part| part.is_called(name)) {
                Some(part) => {
                    self.add(
                        NamingFile { text: "", ..main },
                        &mention,
                        &self.root.path(&part.path),
                    )?;
                    self.named.preloads.extend(
                        (kind == Kind::Skill).then(|| format!("{}/{SKILL_FILE}", part.path)),
                    );
                }
                None if kind == Kind::Skill => {
                    self.leave_out(main, &mention, "no skill of that name lies with it")
                }
                // Hosts have subagents of their own.
                None => {}
            }
        }
        Ok(())
    }

    /// Those of its plugin, or else those in the folders beside its own, as in `.claude/`.
    fn parts(&mut self, kind: Kind) -> Vec<PluginPart> {
        let subject = &self.snapshot.subject;
        let folders = match &self.snapshot.plugin {
            Some(plugin) => plugin.part_folders(self.root, kind),
            None => {
                let path = self.root.path(&subject.path);
                let above = path.ancestors().nth(subject.name.split('/').count() + 1);
                let name = if kind == Kind::Skill { "skills" } else { "agents" };
                let inside = above.filter(|folder| folder.starts_with(&self.root.base));
                inside.map(|folder| self.root.relative(&folder.join(name))).into_iter().collect()
            }
        };
        let parts = folders
            .iter()
            .flat_map(|it| PluginPart::all_in(self.root, &self.root.path(it), kind))
            .collect();
        folders.into_iter().for_each(|folder| self.seek(folder));
        parts
    }

    /// A workflow is called like a command. One may give itself another name than its file's.
    fn workflow(&mut self, plugin: &Plugin, name: &str) -> String {
        let file = plugin.inner(self.root, &format!("workflows/{name}.js"));
        self.seek(file.clone());
        if self.root.path(&file).exists() { file } else { plugin.inner(self.root, "workflows") }
    }
}
