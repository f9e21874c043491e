version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports point one way. Tests may import anything.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/{document,dsm,spec}/*.go", "**/internal/{config/schema,message/jq,message/routing,message/split,sqs/fifo,sqs/queueurl,sqs/sqslimit,timestamp}/*.go", "!$test"]
          allow:
            - source-sqs/document
            - source-sqs/spec
            - source-sqs/internal/config/schema
            - source-sqs/internal/message/jq
            - source-sqs/internal/message/jsonwalk
            - source-sqs/internal/message/routing
            - source-sqs/internal/message/sns
            - source-sqs/internal/message/split
            - source-sqs/internal/sqs/queueurl
            - source-sqs/internal/sqs/sqslimit
            - source-sqs/internal/timestamp
          deny:
            - {pkg: source-sqs/, desc: these packages are beneath all others}
            - {pkg: github.com/aws/, desc: these packages call no AWS service}
        engine:
          list-mode: lax
          files: ["**/{capture,discover}/*.go", "**/internal/{message,sqs}/**", "**/internal/aws/{awserr,awskeys,bucket,retry}/*.go", "!**/localsqs/**", "!$test"]
          deny:
            - {pkg: source-sqs/internal/config, desc: the engine is given its options}
            - {pkg: source-sqs/internal/deadletter, desc: the engine knows no sink}
            - {pkg: source-sqs/internal/sink, desc: the engine knows no sink}
            - {pkg: source-sqs/internal/toolbox, desc: the engine knows no command}
        destinations:
          list-mode: lax
          files: ["!**/internal/sink/**", "!$test"]
          deny:
            - {pkg: source-sqs/internal/sink/file, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/opensearch, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/s3, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/sqs, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/httpsink, desc: open a destination through its row in the table}
        flow:
          list-mode: lax
          files: ["**/internal/flow/*.go", "!$test"]
          deny:
            - {pkg: source-sqs/internal/config, desc: Flow does not use the configuration file}
        wiring:
          list-mode: lax
          files: ["!**/internal/cli/*.go", "!**/tests/**", "!$test"]
          deny:
            - {pkg: source-sqs/internal/flow, desc: only cli wires this up}
            - {pkg: source-sqs/internal/localsqs, desc: only cli wires this up}
            - {pkg: source-sqs/internal/pipeline, desc: only cli runs a pipeline}
            - {pkg: github.com/spf13/cobra, desc: only cli reads flags}
    errcheck:
      # Nothing can be done about a failure to close what was only read.
      exclude-functions:
        - (io.ReadCloser).Close
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofumpt
  settings:
    gofumpt:
      module-path: source-sqs

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
