# `make`, `make demo` and `make test` need only Go. The targets that compare rugo
# with other tools install those from conda-forge into .tools/, with micromamba.

PREFIX ?= $(HOME)/.local
CONFIG_HOME ?= $(if $(filter darwin,$(shell go env GOHOSTOS)),$(HOME)/Library/Application Support,$(or $(XDG_CONFIG_HOME),$(HOME)/.config))
PLUGIN_DIR ?= $(or $(RUGO_PLUGIN_DIR),$(CONFIG_HOME)/rugo/plugins)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DATA ?= .tools/data
PEERS ?= .tools/peers
SPARK ?= .tools/spark
SERVERS ?= .tools/servers

PROGRAMS := ./cmd/... $(wildcard ./plugins/*/rugo-format-*)
# The clouds' SDKs take minutes to compile, and the two packages that use them have no code for
# any one platform. So the checks that compile everything once more leave those two out.
BUT_SDKS = $$(go list ./... | grep -v -e '/plugins/cloud$$' -e '/rugo-store-cloud$$')
STAMP := -X github.com/rugo/rugo/internal/version.stamp=$(VERSION)
# rugo makes no use of arrow-go's own JSON, whose library would add 3 MB.
TAGS := arrow_json_stdlib
BUILD := CGO_ENABLED=0 go build -trimpath -tags $(TAGS) -ldflags '$(STAMP)' -o bin/
WITH_PEERS := PATH="$(abspath $(PEERS))/bin:$$PATH"
WITH_SPARK := JAVA_HOME=$(abspath $(SPARK))/lib/jvm PATH="$(abspath $(SPARK))/bin:$$PATH"

.PHONY: build cloud demo test test-cloud test-race test-arm64 cross lint install dist interop interop-spark fixtures bench clean

build:
	$(BUILD) $(PROGRAMS)

cloud:
	$(BUILD) ./plugins/cloud/rugo-store-cloud

demo: build
	bin/rugo convert --overwrite testdata/trips.csv bin/trips.parquet
	bin/rugo schema bin/trips.parquet

test:
	go test ./...

# The cloud plugin against real servers, which the tests start on loopback.
test-cloud: $(SERVERS)/bin/azurite-blob
	RUGO_TEST_SERVERS=$(abspath $(SERVERS))/bin go test -count=1 ./plugins/cloud/...

# The portable twins of the assembly kernels run under the race detector, which sees into them.
test-race:
	go test -race -tags purego -short $(BUT_SDKS)

# With Debian's qemu-user-static. Two packages' tests start their own program again, which
# the kernel cannot run, so they are left out.
test-arm64:
	GOARCH=arm64 CGO_ENABLED=0 go test -short -exec qemu-aarch64-static $$(printf '%s\n' $(BUT_SDKS) | grep -v -e '/cmd/internal/cli$$' -e '/plugins$$')

cross:
	for platform in $(PLATFORMS); do \
		(export GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0; go vet $(BUT_SDKS)) || exit; done

lint: $(PEERS)/bin/python
	go vet ./...
	$(PEERS)/bin/golangci-lint run ./...
	cd tools/asmgen && go vet ./... && $(abspath $(PEERS))/bin/golangci-lint run ./...
	$(PEERS)/bin/ruff check .
	for source in bench interop plugins/examples/orc/rugo-format-orc; do $(PEERS)/bin/mypy $$source || exit; done

install: build cloud
	mkdir -p "$(PREFIX)/bin"
	umask 022 && mkdir -p "$(PLUGIN_DIR)"
	install -m 755 bin/rugo bin/mosaic "$(PREFIX)/bin"
	install -m 755 bin/rugo-format-* bin/rugo-store-* "$(PLUGIN_DIR)"

dist: build
	GOFLAGS="$$GOFLAGS -tags=$(TAGS)" go run ./tools/dist -version '$(VERSION)' -ldflags '-s -w $(STAMP)' -rugo bin/rugo -out dist $(PLATFORMS)

interop: build $(PEERS)/bin/python
	for script in interop databases delta engines frames markdown postgres recipes shapes skipping verbs; do \
		$(WITH_PEERS) python interop/$$script.py bin/rugo || exit; done
	RUGO_TEST_PYTHON=$(abspath $(PEERS))/bin/python go test -count=1 ./plugins/...

interop-spark: build $(SPARK)/bin/python
	$(WITH_SPARK) python interop/spark.py bin/rugo
	$(WITH_SPARK) python interop/skipping.py bin/rugo spark

fixtures: $(PEERS)/bin/python $(SPARK)/bin/python
	$(WITH_PEERS) python interop/fixtures.py testdata/writers
	$(WITH_SPARK) python interop/fixtures.py testdata/writers spark

bench: build $(DATA)/shapes
	$(WITH_PEERS) python bench/race.py $(DATA) --rugo bin/rugo --runs 5 --chart docs/speed.svg
	go build -o .tools/library ./bench/library
	$(WITH_PEERS) python bench/tasks.py $(DATA) --rugo bin/rugo --library .tools/library
	$(WITH_PEERS) python bench/serial.py $(DATA) --rugo bin/rugo
	$(WITH_PEERS) python bench/plugins.py $(DATA) --rugo bin/rugo
	$(WITH_PEERS) python bench/lookup.py $(DATA) --rugo bin/rugo
	$(WITH_PEERS) python bench/delta.py $(DATA) --rugo bin/rugo
	$(WITH_PEERS) python bench/databases.py $(DATA) --rugo bin/rugo
	RUGO_BENCH_DATA=$(abspath $(DATA)) go test -run '^$$' -bench Structs -benchtime 3x .
	RUGO_BENCH_DATA=$(abspath $(DATA)) go test -run '^$$' -bench . -benchtime 10x ./plugins

$(DATA)/shapes: | $(PEERS)/bin/python
	$(WITH_PEERS) python bench/make_data.py $(DATA)
	$(WITH_PEERS) python bench/make_shapes.py $(DATA)

$(PEERS)/bin/python:
	micromamba create -q -y -p $(abspath $(PEERS)) -c conda-forge python=3.11 numpy pyarrow libarrow-flight polars \
		python-duckdb duckdb-cli pandas fastparquet deltalake postgresql 'sqlite>=3.40' fastavro fastexcel openpyxl xlsxwriter \
		cmarkgfm markdown-it-py ruff mypy golangci-lint

$(SPARK)/bin/python:
	micromamba create -q -y -p $(abspath $(SPARK)) -c conda-forge python=3.12 pyspark openjdk=17

$(SERVERS)/bin/azurite-blob:
	micromamba create -q -y -p $(abspath $(SERVERS)) -c conda-forge seaweedfs 'nodejs>=22'
	GOBIN=$(abspath $(SERVERS))/bin go install github.com/fsouza/fake-gcs-server@v1.56.1
	PATH="$(abspath $(SERVERS))/bin:$$PATH" npm install --global --prefix $(abspath $(SERVERS)) --ignore-scripts --no-audit --no-fund azurite@3.37.0

clean:
	rm -rf bin dist
