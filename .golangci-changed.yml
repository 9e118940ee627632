# Rules for new and changed lines only. .ci/lint applies them to what has changed since this file was added.
version: "2"
linters:
  default: none
  enable: [forbidigo, lll]
  settings:
    lll:
      line-length: 130
      tab-width: 4
    forbidigo:
      forbid:
        - pattern: ^lo\.TernaryF?$
          msg: write an if statement
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
