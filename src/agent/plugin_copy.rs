//! Makes the staged copy of a plugin ready for an agent to load.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::PreparedTrial;
use crate::error::Result;
use crate::formats::settings;
use crate::subject::plugin::MANIFESTS;

/// Programs that an agent would start for a plugin outside any sandbox: the manifest's key, the
/// usual file, and what a person calls them.
const PROGRAMS: &[(&str, &str, &str)] = &[
    ("lspServers", ".lsp.json", "language servers"),
    ("monitors", "monitors/monitors.json", "monitors"),
];

pub struct PluginCopy {
    pub dir: PathBuf,
    pub manifest: Value,
}

impl PluginCopy {
    pub fn open(trial: &PreparedTrial) -> Result<Option<Self>> {
        let plugin = trial.staged.as_ref().and_then(|staged| staged.plugin.as_ref());
        let Some(dir) = plugin.map(|plugin| trial.path(&plugin.place)) else { return Ok(None) };
        let file = MANIFESTS.iter().map(|name| dir.join(name)).find(|file| file.exists());
        Ok(Some(Self { manifest: settings::read(&file.unwrap_or_default())?, dir }))
    }

    /// Takes out what cannot be had in a trial, and says so in `lacked`.
    pub fn disarm(&mut self, lacked: &mut Vec<String>) {
        for (key, file, what) in PROGRAMS {
            let in_manifest = self.take(key).is_some();
            let on_trial = self.manifest.get_mut("experimental").and_then(Value::as_object_mut);
            let on_trial = on_trial.and_then(|keys| keys.shift_remove(*key)).is_some();
            if std::fs::remove_file(self.dir.join(file)).is_ok() || in_manifest || on_trial {
                lacked.push(format!("its plugin's {what} are not started"));
            }
        }
        let options = self.manifest["userConfig"].as_object().into_iter().flatten();
        lacked.extend(options.filter(|(_, option)| option["default"].is_null()).map(
            |(name, _)| {
                format!(
                    "its plugin's option `{name}` has no value; give it a `default` in the manifest"
                )
            },
        ));
        // With one of them missing, the plugin would not load at all.
        if let Some(others) = self.take("dependencies").filter(|it| *it != Value::Array(vec![])) {
            lacked.push(format!("the plugins that its plugin depends on are not loaded: {others}"));
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.manifest.as_object_mut()?.shift_remove(key)
    }

    /// Writes the manifest where all that load plugins look, whichever host it was written for.
    pub fn save(&self) -> Result<()> {
        let file = self.dir.join(MANIFESTS[0]);
        if settings::read(&file)? != self.manifest {
            write_json(&file, &self.manifest)?;
        }
        Ok(())
    }
}

pub fn write_json(file: &Path, value: &Value) -> Result<()> {
    file.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    Ok(fs_err::write(file, format!("{value:#}\n"))?)
}
