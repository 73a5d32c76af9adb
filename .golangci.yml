version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # printing, and Close; writers check theirs all the same
    rules:
      # Avo is meant to be imported into the generator's own name space.
      - path: (^|/)generate/
        linters: [revive, staticcheck]
        text: dot.imports
      # De Morgan's law does not hold for comparisons with NaN.
      - linters: [staticcheck]
        text: QF1001
      # In the Go twins, a conversion keeps the compiler from fusing.
      - path: ^asm/
        linters: [unconvert]

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
