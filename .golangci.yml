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
    # Imports point down these layers. Each rule lists who may import a layer: the layers above it, and itself.
    # A new package counts as a leaf until it is listed. Tests may import anything.
    depguard:
      rules:
        commands:
          files: [&tests "!$test", &harness "!**/tests/**", &commands "!**/{main.go,internal/cli/**}"]
          deny:
            - {pkg: source-sqs/internal/cli, desc: only main runs a command}
            - {pkg: github.com/spf13/cobra, desc: only cli reads flags}
        runs: # which do not import each other
          files: [*tests, *harness, *commands]
          deny:
            - {pkg: source-sqs/internal/flow$, desc: only cli starts a run}
            - {pkg: source-sqs/internal/localsqs, desc: only cli starts a run}
            - {pkg: source-sqs/internal/pipeline, desc: only cli starts a run}
        protocol:
          files: [*tests, *harness, "!**/internal/flow/**"]
          deny:
            - {pkg: source-sqs/internal/flow/protocol, desc: only flow speaks to Flow}
        tools:
          files: [*tests, *harness, *commands, &runs "!**/internal/{flow,localsqs,pipeline}/**", &tools "!**/internal/{toolbox,status}/**"]
          deny:
            - {pkg: source-sqs/internal/toolbox, desc: only commands and runs use the tools}
            - {pkg: source-sqs/internal/status, desc: only commands and runs use the tools}
        table:
          files: [*tests, *harness, *commands, *runs, *tools, &table "!**/internal/{sink/destinations,deadletter}/**"]
          deny:
            - {pkg: source-sqs/internal/sink/destinations, desc: a sink is given its destination and its dead letters}
            - {pkg: source-sqs/internal/deadletter, desc: a sink is given its destination and its dead letters}
        destinations: # which do not import each other
          files: [*tests, *harness, "!**/internal/sink/destinations/**"]
          deny:
            - {pkg: source-sqs/internal/sink/file, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/iceberg, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/kafka, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/opensearch, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/postgres, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/s3, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/sqs, desc: open a destination through its row in the table}
            - {pkg: source-sqs/internal/sink/stdout, desc: open a destination through its row in the table}
        http: # except that OpenSearch uses this one's client
          files: [*tests, *harness, "!**/internal/sink/{destinations,opensearch}/**"]
          deny:
            - {pkg: source-sqs/internal/sink/httpsink, desc: open a destination through its row in the table}
        sink:
          files: [*tests, *harness, *commands, *runs, *tools, *table, &sink "!**/internal/sink/**"]
          deny:
            - {pkg: source-sqs/internal/sink, desc: this layer knows no sink}
        iceberg:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, &iceberg "!**/internal/iceberg/**"]
          deny:
            - {pkg: source-sqs/internal/iceberg, desc: this layer knows no Iceberg table}
        config:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, &config "!**/internal/{config,policy}/**"]
          deny:
            - {pkg: source-sqs/internal/config, desc: this layer is given its options}
            - {pkg: source-sqs/internal/policy, desc: this layer is given its options}
        engine:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, *config, &engine "!**/{capture,discover}/*.go"]
          deny:
            - {pkg: source-sqs/capture, desc: this layer knows no engine}
            - {pkg: source-sqs/discover, desc: this layer knows no engine}
        stage:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, *config, *engine, &stage "!**/internal/stage/**"]
          deny:
            - {pkg: source-sqs/internal/stage, desc: this layer knows no stage}
        services:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, *iceberg, *config, *engine, *stage, &services "!**/{dsm/*.go,internal/{aws,object,sqs/sqsapi,sqs/sqswire}/**}"]
          deny:
            - {pkg: source-sqs/dsm, desc: this layer calls no service}
            - {pkg: source-sqs/internal/aws, desc: this layer calls no service}
            - {pkg: source-sqs/internal/object, desc: this layer calls no service}
            - {pkg: source-sqs/internal/sqs/sqsapi, desc: this layer calls no service}
            - {pkg: source-sqs/internal/sqs/sqswire, desc: this layer calls no service}
        data:
          files: [*tests, *harness, *commands, *runs, *tools, *table, *sink, *iceberg, *config, *engine, *stage, *services, "!**/internal/{format,jq,table}/**"]
          deny:
            - {pkg: source-sqs/internal/format, desc: a leaf imports only leaves}
            - {pkg: source-sqs/internal/jq, desc: a leaf imports only leaves}
            - {pkg: source-sqs/internal/table, desc: a leaf imports only leaves}
            - {pkg: github.com/aws/, desc: a leaf knows nothing of the AWS SDK}
        arrow:
          files: [*tests, *harness]
          deny:
            - {pkg: github.com/apache/iceberg-go/table, desc: it would more than double the size of the binary}
            - {pkg: github.com/apache/iceberg-go/catalog, desc: it would more than double the size of the binary}
        # Two packages import less than their layers allow.
        flow:
          files: ["**/internal/flow/**", *tests]
          deny:
            - {pkg: source-sqs/internal/config, desc: Flow does not use the configuration file}
        dsm:
          list-mode: lax
          files: ["**/dsm/*.go", *tests]
          allow: [source-sqs/internal/jsonwalk, source-sqs/internal/sqs/sqsmodel]
          deny:
            - {pkg: source-sqs/internal/, desc: dsm imports only leaves}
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
