//! A plugin's hooks, with their scripts and what those use.

use serde_json::Value;

use super::search::{NameSearch, NamingFile};
use crate::error::Result;
use crate::formats::mentions::{self, Mention};
use crate::subject::files;
use crate::subject::plugin::{self, Plugin};
use crate::text::{self, MIB};

impl NameSearch<'_, '_> {
    pub(super) fn add_hooks(&mut self, plugin: &Plugin) -> Result<()> {
        self.seek(plugin.manifest_path.clone());
        let written = &plugin.manifest["hooks"];
        let sources = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        let manifest = sources.iter().any(Value::is_object).then(|| plugin.manifest_path.clone());
        for path in plugin.hook_files(self.root).into_iter().chain(manifest) {
            let file = self.root.path(&path);
            if !file.is_file() {
                self.seek(path);
                continue;
            }
            let source = NamingFile { path: &plugin.manifest_path, text: "" };
            self.add(source, &Mention::of(path.clone()), &file)?;
            let written =
                plugin::parse_json(&path, &text::read(&file, MIB)?, "the plugin's hook file")?;
            self.named.has_hooks = true;
            for script in mentions::from_plugin(&written["hooks"].to_string()) {
                let script_path = plugin.inner(self.root, &script.path);
                self.add(
                    NamingFile { path: &path, text: "" },
                    &script,
                    &self.root.path(&script_path),
                )?;
                self.add_what_it_uses(&script_path)?;
            }
        }
        Ok(())
    }

    /// No transcript shows what a hook reads, so whatever beside it that it names counts.
    fn add_what_it_uses(&mut self, script: &str) -> Result<()> {
        let blob = self.named.files.0.get(script);
        let Some(text) = blob.and_then(|blob| text::decode(&blob.bytes)) else { return Ok(()) };
        let source = NamingFile { path: script, text: &text };
        self.follow_mentions(source)?;
        let folder = self.folder_of(source);
        self.seek(self.root.relative(&folder));
        for (name, _) in files::list(&folder)? {
            let module = name.strip_suffix(".py").or(name.strip_suffix(".js")).unwrap_or(&name);
            if mentions::has_word(&text, module) {
                self.add(source, &Mention::of(name.clone()), &folder.join(&name))?;
            }
        }
        Ok(())
    }
}
