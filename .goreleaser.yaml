# Builds the archives: goreleaser release --snapshot --clean
version: 2
project_name: source-sqs

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish powershell; do go run . completion $shell >completions/source-sqs.$shell || exit; done'
    - mv completions/source-sqs.powershell completions/source-sqs.ps1

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X source-sqs/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files: [LICENSE, README.md, docs, completions]

checksum:
  name_template: checksums.txt

# Archives are built and not published: there is nowhere to publish them.
release:
  disable: true
changelog:
  disable: true
