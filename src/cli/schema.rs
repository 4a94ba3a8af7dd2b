use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Context, Exit, ui};
use crate::config::Config;
use crate::error::Result;
use crate::model::exam::Exam;

/// Print the JSON Schema of an exam or of the settings, for editors
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam schema exam > exam.schema.json\n  skillexam schema")]
pub struct Args {
    /// The default is both, in one object
    file: Option<SchemaOf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaOf {
    Exam,
    Settings,
}

pub fn run(args: &Args, _context: &Context) -> Result<Exit> {
    let (exam, settings) = (of::<Exam>("A skillexam exam"), of::<Config>("skillexam.toml"));
    let printed = match args.file {
        Some(SchemaOf::Exam) => exam,
        Some(SchemaOf::Settings) => settings,
        None => json!({ "schema": 1, "exam": exam, "settings": settings }),
    };
    ui::raw(&format!("{printed:#}\n"));
    Ok(Exit::Success)
}

/// In draft 7, the newest that editors' TOML support reads.
fn of<T: JsonSchema>(title: &str) -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    let mut schema = schema.to_value();
    remove_nulls(&mut schema);
    schema
}

/// TOML has no null, so an editor must not offer one.
fn remove_nulls(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| item != "null" && item["type"] != "null");
            items.iter_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}
