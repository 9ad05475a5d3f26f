# Only dist sets flags that change how most packages are compiled, so all other targets share one build cache.

VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS   = -s -w -X main.version=$(VERSION)
TAGS      = peer,distributed,chaos,simulate,compat,kube
FUZZTIME ?= 30s
COMPOSE  ?= docker compose

# kubectl's drain package imports kustomize, whose support for Go plugins makes the linker keep 55 MB of unused code.
NO_PLUGINS = -tags kustomize_disable_go_plugin_support

# make simulate LIVES=10000 SEED=7 PROCESSES=8
LIVES     ?= 500
SEED      ?= 1
PROCESSES ?= $(shell getconf _NPROCESSORS_ONLN)

# make dist PLATFORMS="darwin/arm64 windows/amd64"
PLATFORMS ?= linux/amd64 linux/arm64

# A tool's directory holds its version, so changing that installs it anew.
GOLANGCI_LINT_VERSION = v2.15.0
WORKFLOWCHECK_VERSION = v0.6.0
APIDIFF_VERSION       = v0.0.0-20260611194520-c48552f49976
GOLANGCI_LINT = .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
WORKFLOWCHECK = .tools/workflowcheck-$(WORKFLOWCHECK_VERSION)/workflowcheck
APIDIFF       = .tools/apidiff-$(APIDIFF_VERSION)/apidiff

# The commit of the release that test-compat holds this tree to, and where its source and binary are kept.
RELEASE     = 47cd7d0
RELEASE_DIR = .tools/release-$(RELEASE)

.DEFAULT_GOAL := build
.PHONY: build install demo test lint test-compat test-peer test-kube test-alerts test-distributed chaos simulate fuzz bench dist up down help

build: ## Build bin/slipway
	go build $(NO_PLUGINS) -ldflags '$(LDFLAGS)' -o bin/slipway .

install: ## Install slipway where `go install` puts programs
	go install $(NO_PLUGINS) -ldflags '$(LDFLAGS)' .

demo: build ## Apply five clusters on simulated clouds that misbehave, and replace a pool under a workload (needs curl)
	rm -rf .demo
	env -u TEMPORAL_ADDRESS -u TEMPORAL_PROFILE -u SLIPWAY_SIM_URL \
		SLIPWAY_SIM_FAULTS=ibm-false-404,oci-register-timeout,otc-addon-route \
		bin/slipway apply --state-dir .demo -f examples/incidents --yes
	env -u TEMPORAL_ADDRESS -u TEMPORAL_PROFILE examples/replace.sh bin/slipway .demo/replace

test: ## Run the tests that need nothing but Go
	go test -timeout 30m ./...

lint: build $(GOLANGCI_LINT) $(WORKFLOWCHECK) ## Run gofmt, go vet, golangci-lint and workflowcheck
	@unformatted=$$(gofmt -l *.go */) && test -z "$$unformatted" || { echo "Run gofmt -w on:" $$unformatted >&2; exit 1; }
	go vet -tags $(TAGS) ./...
	$(GOLANGCI_LINT) run --build-tags $(TAGS)
	$(WORKFLOWCHECK) -config .workflowcheck.yaml -test=false ./workflows/... ./worker

test-compat: $(RELEASE_DIR)/exported.api ## Check that what worked with the last release still does (needs git's history)
	go test -count=1 -timeout 20m -tags compat ./test/compat -release '$(CURDIR)/$(RELEASE_DIR)' -apidiff '$(CURDIR)/$(APIDIFF)'

test-peer: ## Check the Oracle simulator with OpenTofu and Oracle's provider (needs micromamba)
	test/peer/install.sh
	go test -count=1 -timeout 20m -tags peer ./test/peer

test-kube: ## Replace nodes under a workload, on a real Kubernetes control plane (needs micromamba)
	test/kube/install.sh
	go test -count=1 -timeout 20m -tags kube ./test/kube

test-alerts: ## Check and unit-test the alert rules (needs promtool, or Debian)
	test/alerts/install.sh
	.tools/prometheus/promtool check rules deploy/alerts.yaml
	.tools/prometheus/promtool test rules test/alerts/alerts_test.yaml

test-distributed: ## Run a fleet on PostgreSQL and two workers, and break each part (needs PostgreSQL and micromamba)
	test/distributed/install.sh
	go test -count=1 -timeout 30m -tags distributed -v ./test/distributed

chaos: $(RELEASE_DIR)/slipway ## Run the long campaign of kills and faults, with the test's flags in ARGS (needs git's history)
	go test -count=1 -timeout 4h -tags chaos -v ./test/chaos -release '$(CURDIR)/$(RELEASE_DIR)' $(ARGS)

simulate: ## Play LIVES faulted life cycles on a virtual clock, from the seed SEED on
	go test -count=1 -timeout 0 -v -tags simulate ./test/simulate -run TestCampaign \
		-lives $(LIVES) -seed $(SEED) -processes $(PROCESSES)

# Without a bound, Go spends up to a minute on shortening each input that reaches new code.
fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' */); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$file); do \
			echo "$$target in $$file"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x ./$$(dirname $$file); \
		done; \
	done

bench: ## Run the benchmarks, or those named in ONLY (needs PostgreSQL and micromamba)
	test/peer/install.sh
	test/distributed/install.sh
	ONLY='$(ONLY)' go run ./bench

dist: ## Build static archives for PLATFORMS, with checksums, in dist/
	deploy/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

up: ## Start Temporal, PostgreSQL, two workers and the simulator in Docker
	SLIPWAY_VERSION='$(VERSION)' $(COMPOSE) up --build --detach --wait

down: ## Stop them, and keep their data
	$(COMPOSE) down

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-18s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

$(GOLANGCI_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(WORKFLOWCHECK):
	GOBIN='$(CURDIR)/$(@D)' go install go.temporal.io/sdk/contrib/tools/workflowcheck@$(WORKFLOWCHECK_VERSION)

$(APIDIFF):
	GOBIN='$(CURDIR)/$(@D)' go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

$(RELEASE_DIR)/slipway:
	mkdir -p $(@D)
	git archive --output $(@D).tar $(RELEASE)
	tar -xf $(@D).tar -C $(@D) && rm $(@D).tar
	cd $(@D) && go build -buildvcs=false -ldflags '-s -w -X main.version=$(RELEASE)' -o slipway .

$(RELEASE_DIR)/exported.api: $(RELEASE_DIR)/slipway $(APIDIFF)
	cd $(@D) && '$(CURDIR)/$(APIDIFF)' -m -w $(@F) "$$(go list -m)"
