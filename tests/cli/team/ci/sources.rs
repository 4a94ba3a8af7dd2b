//! Where the workflows and the action get skillexam. The packages hold scripts that only name themselves.

use std::io::Write;

use sha2::{Digest, Sha256};

use super::{BASE, PULL_REQUEST, action, workflow};
use crate::project::{Project, Run};

const FORMER_WORKFLOW: &str = include_str!("former-workflow.yml");

/// On a runner that has no skillexam. Its cargo builds a program that names the revision asked for.
fn runner() -> Project {
    let project = Project::in_git();
    for tool in ["tee", "curl", "unzip", "tar", "gzip", "openssl", "cut"] {
        project.allow_tool(tool).unwrap_or_else(|| panic!("these tests need {tool}"));
    }
    let cargo = r#"printf '<%s>' "$@" >>"$HOME/builds"; echo " in $PWD" >>"$HOME/builds"
        printf '#!/bin/sh\necho "I am built from %s"\n' "$6" >bin/skillexam; chmod +x bin/skillexam"#;
    project.script("../bin/cargo", cargo).write("../home/builds", "");
    project.sh("rm ../bin/skillexam").exits(0);
    project
}

fn wheel(name: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    zip.start_file("skillexam-1.data/scripts/skillexam", options).unwrap();
    writeln!(zip, "#!/bin/sh\necho I am {name}").unwrap();
    zip.finish().unwrap().into_inner()
}

/// The last step of the workflow, which the action must match.
fn installing(project: &Project, source: &str) -> Run {
    project.skillexam(&["init", "--ci", "--source", source]).exits(0);
    let run = workflow(project, PULL_REQUEST, &[]);
    let same = action(project, &[("inputs.source", source)]);
    let name =
        |run: &Run| run.stdout.lines().find(|line| line.starts_with("I am")).map(str::to_owned);
    assert_eq!((same.code, name(&same)), (run.code, name(&run)));
    run
}

#[test]
fn a_package_is_taken_by_path_or_url_and_nothing_is_built() {
    let project = runner();
    project.write("my tools/a.whl", wheel("the wheel"));
    project.script("../package/bin/skillexam", "echo I am the tarball");
    project.sh("tar -czf ../a.tgz -C .. package").exits(0);
    let outside = project.outside.display();
    installing(&project, "my tools/a.whl").exits(0).says("I am the wheel");
    installing(&project, &format!("{outside}/a.tgz")).exits(0).says("I am the tarball");
    installing(&project, &format!("file://{outside}/a.tgz?b=c")).exits(0).says("I am the tarball");
    assert_eq!(project.read("../home/builds"), "");
    assert!(!project.path("../cache").exists());
}

#[test]
fn a_package_that_is_missing_wrong_or_not_the_pinned_one_stops_the_job() {
    let project = runner();
    installing(&project, "$(touch pasted).whl").exits(2).says("could not be fetched");
    installing(project.write("a.whl", "text"), "a.whl").exits(2).says("not a package");
    installing(project.write("a.whl", wheel("; exit 126")), "a.whl")
        .exits(2)
        .says("does not run on");
    let good = wheel("pinned");
    let pinned = format!("a.whl#sha256={}", hex::encode(Sha256::digest(&good)));
    installing(&project, &pinned).exits(2).says("does not have the #sha256").never_says("I am");
    installing(project.write("a.whl", good), &pinned).exits(0).says("I am pinned");
}

#[test]
fn a_pull_request_cannot_swap_a_committed_package() {
    let project = runner();
    project.write("a.whl", wheel("reviewed")).commit();
    project
        .set_env("BRANCH", BASE)
        .sh(r#"git update-ref "refs/remotes/origin/$BRANCH" HEAD"#)
        .exits(0);
    project.write("a.whl", wheel("swapped")).commit();
    installing(&project, "./a.whl").exits(0).says("I am reviewed");
}

#[test]
fn a_registry_is_asked_for_the_spec_that_was_named_from_outside_the_checkout() {
    let project = runner();
    let asked = r#"printf '<%s>' "$@"; echo " in $PWD"; exit 9"#;
    project.script("../bin/npm", asked).script("../bin/python3", asked);
    let place = format!("in {}/temp/", project.outside.display());
    installing(&project, "npm:@own/x@1").exits(9).says("<--><@own/x@1>").says(&place);
    installing(&project, "pypi:own-x==1").exits(9).says("<--><own-x==1>").says(&place);
}

#[test]
fn a_build_is_cached_until_its_branch_moves() {
    let project = runner();
    let commit = || {
        let script = "git init -q ../tool && cd ../tool && git commit -q --allow-empty -m a";
        project.sh(&format!("{script} && git rev-parse HEAD")).exits(0).stdout.trim().to_owned()
    };
    let builds = || project.read("../home/builds").lines().count();
    let url = format!("file://{}/tool", project.outside.display());
    let first = commit();
    project.sh("git -C ../tool tag -am one v1").exits(0);
    for pin in ["", "#main", "#v1", &format!("#{}", &first[..9])] {
        installing(&project, &format!("{url}{pin}")).exits(0).says(&first);
    }
    assert_eq!(builds(), 1);
    let second = commit();
    installing(&project, &format!("{url}#main")).exits(0).says(&second);
    installing(&project, &format!("{url}#v1")).exits(0).says(&first);
    assert_eq!(builds(), 2);
}

#[test]
fn a_source_that_git_cannot_read_reaches_cargo_as_text_and_is_not_cached() {
    let project = runner();
    installing(&project, "file:///$(touch${IFS}pasted)\"#v1").exits(0);
    let asked = "<--git=file:///$(touch${IFS}pasted)\"><--rev=v1><skillexam>";
    let asked = format!("{asked} in {}/temp/", project.outside.display());
    assert!(project.read("../home/builds").contains(&asked));
    assert!(!project.path("../cache").exists());
}

#[test]
fn with_no_source_nothing_is_installed() {
    let project = runner();
    project.skillexam(&["init", "--ci"]).exits(0).says("--source SOURCE");
    workflow(&project, PULL_REQUEST, &[]).exits(2).says("nowhere to install skillexam from");
    action(&project, &[]).exits(2).says("nowhere to install skillexam from");
    project.append(PULL_REQUEST, "# My own line.\n");
    project.skillexam(&["init", "--ci", "--source", "a.whl"]).exits(0).never_says("--source");
    assert!(project.read(PULL_REQUEST).ends_with("# My own line.\n"));
}

#[test]
fn an_older_workflow_gets_the_new_install_steps_unless_its_owner_changed_them() {
    let project = runner();
    project.write("a.whl", wheel("the wheel"));
    for end in ["\n", "\r\n"] {
        project.write(PULL_REQUEST, format!("{FORMER_WORKFLOW}# Mine.\n").replace('\n', end));
        project.skillexam(&["init", "--ci"]).exits(0);
        let text = project.read(PULL_REQUEST);
        assert!(text.contains("skillexam#v1") && text.contains("actions/cache/save"));
        assert!(text.ends_with(&format!("# Mine.{end}")));
        assert_eq!(text.matches('\n').count(), text.matches(end).count());
        installing(&project, "a.whl").exits(0).says("I am the wheel");
    }
    for (from, to) in [
        ("install --locked", "install"),
        ("2\n          fi\n\n      -", "2\n          fi\n          ls\n\n      -"),
    ] {
        let edited = FORMER_WORKFLOW.replacen(from, to, 1);
        project.write(PULL_REQUEST, &edited);
        project.skillexam(&["init", "--ci", "--source", "a.whl"]).exits(2).says("only a git URL");
        project
            .skillexam(&["init", "--ci", "--source", "https://example.invalid/skillexam#v2"])
            .exits(0);
        assert_eq!(project.read(PULL_REQUEST), edited.replace("#v1", "#v2"));
    }
}

#[test]
fn a_source_of_no_known_kind_is_refused() {
    let project = Project::in_git();
    for source in [
        "skillexam",
        "npm:",
        "a.whl#v1",
        "https://example.invalid/${{github.token}}",
        "https://a:b@example.invalid/c",
        "https://a:b@example.invalid/c.whl",
    ] {
        project.skillexam(&["init", "--ci", "--source", source]).exits(2);
    }
    project.skillexam(&["init", "--ci", "--dry-run"]).exits(0).says("Would create");
    assert!(!project.path(".github").exists());
    Project::with_skill().skillexam(&["init", "--ci"]).exits(2).says("git repository");
}
