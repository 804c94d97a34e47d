version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - gochecksumtype
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # A switch with no default must have a case for every type, plan node or constant.
    exhaustive:
      default-signifies-exhaustive: true
      ignore-enum-types: "reflect\\.Kind|/pb\\.|arrow\\."
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
  exclusions:
    rules:
      # Inside, a method that only satisfies an interface needs no comment.
      - path: (^|/)internal/
        linters: [revive]
        text: "^exported:"
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
