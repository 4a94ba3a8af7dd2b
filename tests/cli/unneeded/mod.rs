//! Agent runs that are not needed, counted with a scripted agent.

mod inner_loop;
mod other_arm;
mod picks;
mod price;
mod settled;
mod skips;

use crate::project::{EXAM_FILE, Project, Run};

/// Notes its prompt, and then goes by the skill's text. It picks the skill for a prompt that starts
/// with a word of the description, or with "use". To "use WORD" it says hello if the text has WORD.
const AGENT: &str = r#"prompt=$(cat)
echo "$prompt" >> PROMPTS
text="$SKILLEXAM_SUBJECT/SKILL.md"
set -- $prompt
if grep -qs "^description:.*$1" "$text" || { test "$1" = use && test -f "$text"; }; then
  echo '{"type":"skill","name":"greet"}'
fi
grep -qs "$2" "$text" && reply=hello
echo "{\"type\":\"message\",\"text\":\"${reply:-no}\"}""#;

/// A committed skill, "Greets people." with the body "Say hello.", and one job.
fn counting(exam: &str) -> Project {
    let project = Project::with_skill();
    let prompts = project.outside.join("prompts");
    project
        .agent_printing(&[])
        .agent(&AGENT.replace("PROMPTS", &format!("'{}'", prompts.display())))
        .append("skillexam.toml", "jobs = 1\n")
        .write(EXAM_FILE, exam);
    project.sh("git init -q").exits(0);
    project.commit();
    project
}

/// It passes while the skill's text has `word`.
fn needs(word: &str) -> String {
    format!(
        "[[scenario]]\nid = \"{word}\"\nprompt = \"use {word}\"\n\
         criteria = [{{ reply = {{ contains = \"hello\" }} }}]\n"
    )
}

fn three_scenarios() -> String {
    ["Say", "hello", "people"].map(needs).concat()
}

/// It passes while the description has `word`, or with "never" while it does not.
fn query(id: &str, word: &str, invoke: &str) -> String {
    format!("[[scenario]]\nid = \"{id}\"\nprompt = \"{word} {id}\"\ninvoke = \"{invoke}\"\n")
}

impl Project {
    /// Those that the agent was given since this was last asked.
    fn prompts(&self) -> Vec<String> {
        let file = self.outside.join("prompts");
        let prompts = std::fs::read_to_string(&file).unwrap_or_default();
        std::fs::write(file, "").unwrap();
        prompts.lines().map(str::to_owned).collect()
    }

    /// Runs `skillexam ARGUMENTS`, which must start the agent this often.
    #[track_caller]
    fn costs(&self, runs: usize, arguments: &str) -> Run {
        self.prompts();
        let run = self.sh(&format!("skillexam {arguments}"));
        let prompts = self.prompts();
        assert_eq!(prompts.len(), runs, "{prompts:?} in:\n{}", run.all());
        run
    }

    fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(path).contains(old), "no {old:?} in {path}");
        self.write(path, self.read(path).replace(old, new))
    }
}
