- id: skillexam
  name: skillexam gate
  description: Refuse a commit that changes a skill whose exam has not passed. Compiles skillexam first, which takes minutes.
  entry: skillexam gate --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: skillexam-system
  name: skillexam gate
  description: The same, with the skillexam that is on the PATH.
  entry: skillexam gate --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
