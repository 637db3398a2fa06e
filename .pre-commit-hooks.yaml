- id: tellonce
  name: tellonce (staged changes)
  description: Check the staged changes against your tellonce rules.
  entry: tellonce check --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: tellonce-commit-msg
  name: tellonce (commit message)
  description: Check the commit message against your tellonce rules.
  entry: tellonce check --commit-msg
  language: rust
  stages: [commit-msg]
