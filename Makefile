# `make conformance` judges the bundled references; with TARGET=url or CONFIG=file it judges yours.
# Optional: SECRET, PROVIDER, ROLE (receiver, sender or client), and FLAGS for anything else.

OUT ?= reports/out
FUZZTIME ?= 5s
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The user's values reach the shell as variables, so neither make nor the shell expands a $ in them.
GIVEN := $(foreach name,TARGET SECRET CONFIG,$(if $(filter undefined,$(origin $(name))),,$(name)))
given = $(filter $1,$(GIVEN))
unexport SECRET TARGET PROVIDER CONFIG ROLE
export MAKE_TARGET := $(value TARGET)
export MAKE_PROVIDER := $(value PROVIDER)
export MAKE_CONFIG := $(value CONFIG)
export MAKE_ROLE := $(value ROLE)
ifneq ($(value SECRET),)
export HOOKGAUGE_SECRET := $(value SECRET)
endif
# An empty SECRET=, like an empty TARGET=, is a variable that was never set: the binary says so.
EMPTY_SECRET := $(if $(value SECRET),,$(if $(call given,SECRET),--secret ''))
TARGET_ARGS := $(if $(call given,TARGET),"$$MAKE_TARGET") $(if $(value PROVIDER),--provider "$$MAKE_PROVIDER") $(EMPTY_SECRET)
CONFIG_ARGS := $(if $(call given,CONFIG),--config "$$MAKE_CONFIG")
# Go's own stamp can be switched off. A copy inside another project's repository has no commit of its own.
DESCRIBE := test -e .git && git describe --tags --match 'v[0-9]*' --always --dirty --abbrev=40 2>/dev/null

.PHONY: conformance build test soak lint fuzz bench trial npm docs clean

conformance: build
ifeq ($(call given,TARGET)$(call given,CONFIG),)
	@bin/hookgauge demo $${MAKE_ROLE:+"$$MAKE_ROLE"} --out $(OUT) $(FLAGS)
else
	@bin/hookgauge "$${MAKE_ROLE:-receiver}" $(TARGET_ARGS) $(CONFIG_ARGS) --out $(OUT) $(FLAGS)
endif

build:
	@CGO_ENABLED=0 GOBIN="$(CURDIR)/bin" go install -ldflags "-X github.com/hookgauge/hookgauge/reports.version=$$($(DESCRIBE))" ./cmd/hookgauge

# Many tests run the built binary, which the test cache cannot see change.
# A package with a matrix runs many targets at once and times them, so it gets the machine to itself. They mostly wait.
TIMED := /fixtures/(apps|billing|clients|crash|ledger|queues|receivers|senders|workers)$$
test: build
	go test -count=1 -vet=off $(TESTFLAGS) $$(go list ./... | grep -vE '$(TIMED)')
	go test -count=1 -vet=off $(TESTFLAGS) -p 1 -parallel 5 $$(go list ./... | grep -E '$(TIMED)')

# Repetitions, heavy fixtures and tests at their full size. As root, `.ci/isolated --docker make soak` adds the servers.
soak: export HOOKGAUGE_TEST_LONG = 1
soak: export HOOKGAUGE_TEST_STACKS = 1
soak: build
	go test -count=1 -timeout 2h $(TESTFLAGS) -p 1 ./...
	HOOKGAUGE_TEST_LONG= go test -count=5 -timeout 1h $(TESTFLAGS) -p 1 -run Matrix ./fixtures/...

lint: export CGO_ENABLED = 0
lint:
	go vet ./...
	go run $(LINTER) run
	cd bench && go vet ./... && go run $(LINTER) run

fuzz: build
ifeq ($(call given,TARGET),)
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's/:func / /' | while read -r file name; do \
		echo "$$name"; go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s; \
	done
else
	@bin/hookgauge fuzz $(TARGET_ARGS) --out $(OUT) $(FLAGS)
endif

bench: build
	cd bench && go run . $(FLAGS)

# Judges other people's webhook code, and the recipes in docs/recipes.md.
trial:
	cd fixtures/trial && CGO_ENABLED=0 go test -count=1 -v .

# Packs the npm packages into dist/npm. PLATFORMS, such as linux/amd64, limits the binaries, and VERSION names them.
npm:
	go run ./internal/archive bin/archive
	node npm/pack.mjs $(if $(VERSION),--version $(VERSION)) $(if $(NPM_OUT),--out "$(NPM_OUT)") $(PLATFORMS)

# Rewrites the generated pages, which `make test` finds stale otherwise.
docs:
	UPDATE_DOCS=1 go test -count=1 -run IsCurrent ./suites ./reference/provider ./harness/config

clean:
	rm -rf bin dist reports/out
