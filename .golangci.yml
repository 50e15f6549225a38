version: "2"
run:
  build-tags: [manual]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test case is one line, however long.
      - {linters: [lll], path: _test\.go}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
