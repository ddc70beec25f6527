PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
COLLECTION := .build/collections/ansible_collections/unstick/mco
SCENARIOS ?= $(patsubst molecule/%/molecule.yml,%,$(wildcard molecule/*/molecule.yml))
JOBS ?= 2
# A lab test spends half its time waiting, so more of them than there are cores run at once.
LABS ?= 4
SCENARIO ?= node_down
# Empty means 4.20, or 4.6 for a scenario that only the old release has, or the release of upstream's programs.
RELEASE ?=
LAB_OPTIONS = --scenario $(SCENARIO) $(if $(RELEASE),--release $(RELEASE))
ISOLATED := $(BIN)/python -m unstick_mco_lab.isolation
REAL_TESTS ?= tests/integration/suite
COMPAT_TESTS ?= tests/unit $(addprefix tests/integration/,test_secrets.py test_playbooks.py test_unreadable_clusters.py \
	test_large_answers.py nodes/test_drift.py fleet/test_checking.py)

export PATH := $(BIN):$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.build/collections
export LC_ALL := C.UTF-8
# No target may ever reach the cluster that the developer's shell points at.
export KUBECONFIG := /dev/null
unexport $(filter K8S_AUTH_% KUBERNETES_SERVICE_%,$(.VARIABLES))
# Without bytecode, each pytest worker compiles the collection and the tests again.
unexport PYTHONDONTWRITEBYTECODE

.SECONDARY:
.PHONY: help setup lab-tools test quick lint unit integration molecule browser thorough proof real fuzz demo sanity compat bench lab lab-down

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

setup: $(VENV)/installed $(COLLECTION) ## Create .venv, and put this checkout on Ansible's collection path

$(VENV)/installed: requirements.txt requirements-dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	touch $@

$(COLLECTION):
	mkdir -p $@
	for part in galaxy.yml meta playbooks plugins roles; do ln -s ../../../../../$$part $@/$$part; done

lab-tools: setup
	@$(BIN)/python -m unstick_mco_lab fetch >/dev/null

# The other stages run one by one beside the lab tests, and use the time that those spend waiting.
# The lab tests replay every molecule scenario but fleet, which needs several labs.
test: lab-tools ## Everything that CI runs
	$(MAKE) --no-print-directory --jobs=2 --output-sync integration molecule lint unit SCENARIOS=fleet

quick: setup ## ruff, mypy and the unit tests
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n $(JOBS) -m "not thorough" tests/unit </dev/null

# ansible-lint starts a process for each playbook, and most playbooks are molecule's: `thorough` lints those.
lint: setup ## ruff, mypy and ansible-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/ansible-lint --offline --profile production --exclude molecule </dev/null

unit: setup
	$(BIN)/pytest -q -n $(JOBS) -m "not thorough" tests/unit </dev/null

integration: lab-tools
	$(BIN)/pytest -q -n $(LABS) --dist worksteal -m "not thorough" tests/integration </dev/null

molecule: lab-tools ## The molecule scenarios, or those in SCENARIOS
	@mkdir -p .build/logs
	@printf '%s\n' $(SCENARIOS) | xargs -P $(LABS) -I NAME sh -c 'log=.build/logs/molecule-NAME.log; \
		if NO_COLOR=1 $(BIN)/molecule test -s NAME >$$log 2>&1 </dev/null; \
		then echo "molecule NAME: passed"; else cat $$log; echo "molecule NAME: FAILED"; exit 1; fi'

# The HTML report's test needs a browser, and is skipped without one.
browser:
	if ! command -v chromium >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
		apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null; fi

# conda-forge's Prometheus lacks promtool. Debian's package is only unpacked, so that no service starts.
PROMTOOL := .build/prometheus/usr/bin/promtool
$(PROMTOOL):
	if ! command -v promtool >/dev/null && command -v apt-get >/dev/null; then \
		mkdir -p .build/prometheus && cd .build/prometheus && \
		{ apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } && dpkg-deb -x *.deb .; fi

# The example of a user's own role finds its lab only once that is installed, as in tests/integration/test_installed.py.
thorough: browser $(PROMTOOL) molecule ## All that CI leaves out or samples, but for the proof
	$(BIN)/ansible-lint --offline --profile production --exclude examples/own-role/molecule </dev/null
	$(BIN)/pytest -q -n $(LABS) --dist worksteal -m thorough --ignore tests/integration/proof </dev/null

proof: lab-tools ## Every kill point and fault of every repair, and the secrets tests; prints the counts
	$(BIN)/pytest -q -n $(JOBS) -k "not sampled" tests/integration/proof \
		$(wildcard $(patsubst %,tests/integration/test_%*.py,engine journal secrets)) </dev/null

real: lab-tools ## The suite on upstream's controller and daemon, which the MCO_LAB_* variables name; see docs/dev/lab.md
	@test -n "$$MCO_LAB_CONTROLLER" || { echo "make real needs the MCO_LAB_* variables; see docs/dev/lab.md" >&2; exit 2; }
	$(ISOLATED) $(BIN)/pytest -q -n $(JOBS) --dist worksteal $(REAL_TESTS) </dev/null

fuzz: setup ## Feed mutated input to the readers of dumps, data URLs, selectors and messages
	$(BIN)/python -m tests.fuzz

demo: lab-tools ## Break a lab cluster, diagnose it, repair it, and show it healthy
	@$(if $(MCO_LAB_CONTROLLER),$(ISOLATED)) bash tests/demo.sh $(LAB_OPTIONS)

# Each file in tests/compat names its Python in the first line.
.build/venvs/%/installed: tests/compat/%.txt | $(VENV)/installed
	$$($(BIN)/python -c 'import sys; from unstick_mco_lab.tools import tool; print(tool(sys.argv[1]))' \
		$$(sed -n '1s/# //p' $<)) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

sanity: setup .build/venvs/sanity/installed ## ansible-test sanity, validate-modules, antsibull and galaxy-importer
	bash tests/compat/sanity.sh </dev/null

compat: compat-oldest compat-newest ## The tests on the oldest and newest ansible-core and client, and modules on Python 3.9

compat-%: lab-tools .build/venvs/%/installed .build/venvs/bastion/installed
	MCO_BASTION_PYTHON=$(CURDIR)/.build/venvs/bastion/bin/python \
		.build/venvs/$*/bin/pytest -q -p no:cacheprovider -m "not thorough" $(COMPAT_TESTS) </dev/null

bench: lab-tools ## Time health_check on a large cluster, a fleet and dumps; see docs/dev/performance.md
	@missed=0; for part in live dump; do $(BIN)/python -m tests.benchmark.$$part </dev/null || missed=1; done; exit $$missed

lab: lab-tools ## Start a lab cluster in the state SCENARIO on RELEASE, and print the commands that use it
	@$(BIN)/python -m unstick_mco_lab up $(LAB_OPTIONS) >/dev/null
	@$(BIN)/python -m unstick_mco_lab shell

lab-down: setup ## Stop that lab
	@$(BIN)/python -m unstick_mco_lab down
