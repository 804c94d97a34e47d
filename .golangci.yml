version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gochecksumtype
    - misspell
    - nilerr
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
