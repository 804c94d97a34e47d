version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gochecksumtype
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  settings:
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
