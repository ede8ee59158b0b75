# Every target installs what it needs into ~/.cache/hardened.cloud. PYTHON=python3.13 picks another Python.

DEV := tests/tools/dev
LAB := tests/lab/run
# The tests mostly wait, so there are more workers than cores.
WORKERS ?= 6
PYTEST_OPTIONS = --numprocesses $(WORKERS) --dist worksteal --timeout 900
PYTEST = pytest $(PYTEST_OPTIONS) $(PYTEST_ARGS)
MATRIX := tests/inventory tests/role tests/unit/names/test_plugins.py \
	$(patsubst %,tests/scenarios/test_%.py,failures hostile_input interruption lifecycle ownership refusals rivals)
MATRIX_SLICE := $(MATRIX) -k 'test_plugins or test_launch_rerun or text or three_playbooks and linode'


.DEFAULT_GOAL := help
.PHONY: help record compare matrix faults bench live test slices suite lab-stress quick lint sanity test-tools demo demo-openstack build docs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Install the collection, and launch on the three simulated clouds
	@$(LAB) -- demo/run

demo-openstack: ## The same on a real OpenStack, started on this machine
	@$(LAB) --real-openstack -- demo/run openstack

# The checks use one core each, so they run beside the tests.
test: ## Run every check, and every test of the collection
	@$(MAKE) --no-print-directory --jobs 3 lint sanity suite

slices: test-tools
	tests/tools/matrix oldest $(PYTEST_OPTIONS) $(MATRIX_SLICE)
	tests/tools/matrix newest $(PYTEST_OPTIONS) $(MATRIX_SLICE)

suite: slices
	MAKEFLAGS= $(LAB) --real-openstack -- $(PYTEST) -m 'not lab_stress'

lab-stress: ## Test the lab's real OpenStack itself: under load, started afresh and killed
	$(LAB) --real-openstack -- $(PYTEST) -m lab_stress tests/lab

quick: test-tools ## Run the tests that need no real OpenStack
	$(LAB) -- $(PYTEST) -m 'not real_openstack'

matrix: ## Run the scenarios on the oldest, the locked and the newest ansible-core and SDKs
	tests/tools/matrix oldest $(PYTEST_OPTIONS) $(MATRIX)
	$(DEV) $(PYTEST) -m 'not real_openstack' $(MATRIX)
	tests/tools/matrix newest $(PYTEST_OPTIONS) $(MATRIX)

record: ## Record what the scenarios do on the simulators: TO=directory
	RECORD_TO=$(abspath $(or $(TO),$(error Set TO to a directory))) $(LAB) -- $(PYTEST) -m 'not real_openstack' tests/scenarios

compare: ## Compare two recordings: BEFORE=directory AFTER=directory
	@$(DEV) env --chdir=tests python -m recording $(abspath $(BEFORE) $(AFTER)) $(ARGS)

faults: ## Inject every fault at every request; ARGS=--help lists the parts
	$(LAB) --real-openstack -- env --chdir=tests python -m faults $(ARGS)

bench: ## Run the benchmark beside the peers; ARGS=--help lists the parts
	tests/bench/run $(ARGS)

live: ## Launch, rerun and tear down in your own account: PROVIDER=... ACCOUNT=... [OPTIONS=file]
	@$(DEV) tests/live/run "$$PROVIDER" "$$ACCOUNT" "$$OPTIONS"

lint: ## Run ruff, mypy and ansible-lint
	$(DEV) ruff check .
	$(DEV) ruff format --check .
	$(DEV) mypy -p ansible_collections.hardened.cloud.plugins
	$(DEV) ansible-lint

sanity: ## Run ansible-test sanity
	$(DEV) tests/tools/sanity

build: ## Build the last commit into a tarball in build/
	$(DEV) tests/tools/build build

docs: ## Build the reference as HTML in build/docs
	tests/tools/docs build/docs

# Ahead of the tests, because the lab takes the proxies out of their environment.
test-tools:
	@for tools in awx docs importer; do tests/tools/venv $$tools >/dev/null || exit; done
