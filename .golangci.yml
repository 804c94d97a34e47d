version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - gochecksumtype
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # A switch with no default must have a case for every type, plan node or constant.
    exhaustive:
      default-signifies-exhaustive: true
      ignore-types: [reflect.Kind]
    lll:
      line-length: 140
      tab-width: 4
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
      # A raw string, such as a file's content or a script, cannot be broken.
      - path: (_test|bench/chart|worker/pickle)\.go$
        linters: [lll]
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
