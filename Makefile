# `make help` lists the targets.
SHELL := bash

export QUADBOARD_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/quadboard/tools
export PATH := $(QUADBOARD_TOOLS)/bin:$(PATH):$(HOME)/.cargo/bin

RELEASE := target/release/quadboard
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
FUZZ_SECONDS ?= 300
NODE_MODULES := tests/node_modules/.package-lock.json
PAGE_BENCHES := deck first-screen ink pan scale size
RELAY_BENCHES := lecture crowd campus pair open growth cold roam elsewhere connections overload soak
RING_BENCHES := ring ring-latency ring-loss failover idle ring-scale false-alarm
GAME_BENCHES := light-cycles grid-world
BENCHES := $(PAGE_BENCHES) $(RELAY_BENCHES) backbone $(GAME_BENCHES)
PEERS := tests/bench/peers/node_modules/.package-lock.json
EXCALIDRAW := target/bench/excalidraw/app.js
RELAY_BENCH := QUADBOARD=$(CURDIR)/$(RELEASE) cargo bench --locked -p tests --bench relay --

.PHONY: run demo build page release-page test lint test-rust test-browser install dist fuzz bench screenshots animation tools help

run: build ## Build, then serve on loopback; pass flags in ARGS
	$(RELEASE) serve $(ARGS)

demo: build ## Run three relays on loopback, with a huge board and bots; pass flags in ARGS
	@scripts/demo.sh $(RELEASE) $(ARGS)

# Naming `tests` picks the features that the benchmarks need, so that they reuse this build.
build: tools ## Leave target/release/quadboard, with the page inside
	cargo build --locked --release -p quadboard -p tests --bin quadboard

install: build ## Install under PREFIX: ~/.local, or /usr/local for root
	packaging/install.sh $(RELEASE) "$(DESTDIR)$(PREFIX)"

dist: build ## Pack a .tar.gz and a .deb into target/dist/
	packaging/dist.sh $(RELEASE) target/dist

page: tools ## Build the page into dist/, where a debug relay reads it
	trunk build

# The tests drive the page as it is shipped, which starts sooner than a debug one and has a size to check.
release-page: tools
	trunk build --release

test: lint test-rust test-browser ## Run the lints and every test

lint: tools $(NODE_MODULES) ## Run rustfmt, clippy, Biome, tsc and ShellCheck
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked -p web --target wasm32-unknown-unknown -- -D warnings
	npm --prefix tests run --silent lint
	scripts/shellcheck.sh

test-rust: release-page ## Run the unit, simulation and relay tests
	cargo test --locked --workspace

# Building what `cargo test` builds reuses its dependencies, which `-p quadboard` would not.
test-browser: release-page $(NODE_MODULES) ## Run the tests that drive real browsers
	cargo test --locked --workspace --no-run --quiet
	npm --prefix tests test

fuzz: tools ## Fuzz each decoder for FUZZ_SECONDS; ONLY=NAME fuzzes one
	scripts/fuzz.sh $(FUZZ_SECONDS) $(ONLY)

bench: ## Run the benchmarks into target/bench/; ONLY=NAME runs one
	$(MAKE) -j1 $(addprefix bench-,$(or $(ONLY),$(BENCHES)))
	$(RELAY_BENCH) report

$(addprefix bench-,$(RELAY_BENCHES) memory edge fill): bench-%: build $(PEERS)
	$(RELAY_BENCH) $*

# `backbone` is all of the ring's workloads but false-alarm, on shared clusters.
$(addprefix bench-,backbone $(RING_BENCHES)): bench-%: tools
	ONLY=$(filter-out backbone,$*) cargo bench --locked -p tests --bench ring

$(addprefix bench-,$(GAME_BENCHES)): bench-%: tools
	ONLY=$* cargo bench --locked -p backbone --bench games

$(PEERS): tests/bench/peers/package-lock.json
	npm --prefix tests/bench/peers ci --ignore-scripts --no-audit --no-fund

$(addprefix bench-,$(PAGE_BENCHES)): bench-%: build $(NODE_MODULES)
	QUADBOARD=$(RELEASE) node tests/browser/bench/$*.js

bench-first-screen bench-pan: $(EXCALIDRAW)
bench-pan bench-scale: bench-boards

bench-boards: build
	AT=1000 $(RELAY_BENCH) fill
	AT=$(or $(AT),10000000) $(RELAY_BENCH) fill

$(EXCALIDRAW): $(addprefix tests/browser/bench/excalidraw/,package-lock.json app.js)
	npm --prefix $(<D) ci --ignore-scripts --no-audit --no-fund
	npm --prefix $(<D) run --silent build

screenshots: build $(NODE_MODULES) ## Retake the pictures in docs/images/
	QUADBOARD=$(RELEASE) node tests/browser/screenshots.js

animation: build $(NODE_MODULES) ## Record the demo's tour for the README; needs img2webp
	QUADBOARD=$(RELEASE) node tests/browser/animation.js

tools: ## Install Rust for wasm, trunk and wasm-bindgen, unless they are there
	@scripts/setup.sh

$(NODE_MODULES): tests/package-lock.json
	npm --prefix tests ci --no-audit --no-fund

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15
