# Serial, because a fix may span files and msfix uses every core itself.
- id: msfix
  name: msfix
  description: Find tensor-shape bugs in MindSpore code, and make the safe fixes.
  entry: msfix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: msfix-check
  name: msfix (check only)
  description: Find tensor-shape bugs in MindSpore code, and write nothing.
  entry: msfix --dry-run
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
