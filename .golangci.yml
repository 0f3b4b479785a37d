version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point one way: cmd -> suites -> harness -> reference/signature, reference/provider, reports.
    depguard:
      rules:
        reference:
          files: ["**/reference/**", "!$test"]
          deny:
            - {pkg: github.com/hookgauge/hookgauge/harness, desc: "reference imports nothing from the rest"}
            - {pkg: github.com/hookgauge/hookgauge/suites, desc: "reference imports nothing from the rest"}
            - {pkg: github.com/hookgauge/hookgauge/reports, desc: "reference imports nothing from the rest"}
            - {pkg: github.com/onsi, desc: "an app that uses reference links no test framework"}
            - {pkg: github.com/testcontainers, desc: "an app that uses reference links no Docker code"}
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          deny:
            - {pkg: github.com/hookgauge/hookgauge/harness, desc: "reports is below harness"}
            - {pkg: github.com/hookgauge/hookgauge/suites, desc: "reports is below suites"}
            - {pkg: github.com/hookgauge/hookgauge/reference, desc: "reports knows no provider"}
        harness:
          files: ["**/harness/**", "!$test"]
          deny:
            - {pkg: github.com/hookgauge/hookgauge/suites, desc: "harness is below suites"}
        judges:
          files: ["**/harness/**", "**/suites/**", "!$test"]
          deny:
            - {pkg: github.com/hookgauge/hookgauge/reference/queue, desc: "the harness shares no code with what it judges"}
            - {pkg: github.com/hookgauge/hookgauge/reference/receiver, desc: "the harness shares no code with what it judges"}
            - {pkg: github.com/hookgauge/hookgauge/reference/sender, desc: "the harness shares no code with what it judges"}
            - {pkg: github.com/hookgauge/hookgauge/reference/partner, desc: "the harness shares no code with what it judges"}
        shipped:
          files: ["$all", "!$test", "!**/fixtures/**", "!**/bench/**"]
          deny:
            - {pkg: github.com/hookgauge/hookgauge/fixtures, desc: "defect switches stay out of the product"}
            - {pkg: github.com/stripe, desc: "official SDKs stay out of the product"}
            - {pkg: github.com/standard-webhooks, desc: "official SDKs stay out of the product"}
            - {pkg: github.com/google/go-github, desc: "official SDKs stay out of the product"}
            - {pkg: github.com/slack-go, desc: "official SDKs stay out of the product"}
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]}]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hookgauge/hookgauge]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
