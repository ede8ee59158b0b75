# Every target installs what it needs into ~/.cache/hardened.cloud. PYTHON=python3.13 picks another Python.

DEV := tests/tools/dev
LAB := tests/lab/run
# The tests mostly wait, so there are more workers than cores.
WORKERS ?= 6
PYTEST_OPTIONS = --numprocesses $(WORKERS) --dist worksteal --timeout 900
PYTEST = pytest $(PYTEST_OPTIONS) $(PYTEST_ARGS)
# Each of these tests runs whole playbooks, which take seconds of CPU time.
PLAYBOOKS := tests/role tests/manual
# The tests of the package, of the other collections and of the project's own tools. They install more, or start a lab.
TOOLING := tests/faults tests/packaging tests/peers tests/bench tests/live tests/recording tests/lab/tests/test_run.py
MATRIX := tests/inventory tests/role tests/unit/names/test_plugins.py tests/unit/test_terminal_output.py \
	$(patsubst %,tests/scenarios/test_%.py,failures hostile_input interruption lifecycle ownership refusals concurrent_runs terminal)
# What depends on the versions: each SDK's requests, Ansible's templating, and the plugins that run inside Ansible.
MATRIX_SLICE := $(MATRIX) \
	-k 'test_plugins or test_terminal or test_launch_rerun or text or test_each_cloud_gives_hosts and linode'

.DEFAULT_GOAL := help
.PHONY: help demo demo-openstack test test-full lint test-simulated test-real test-tooling test-versions sanity \
	test-playbooks test-long lab-stress matrix record compare faults bench live returns build docs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Install the collection, and launch on the three simulated clouds
	@$(LAB) --bare -- demo/run

demo-openstack: ## The same on a real OpenStack, started on this machine
	@$(LAB) --real-openstack --bare -- demo/run openstack

test: ## Run the linters, the type checker, the unit tests and the scenarios on the simulators
	@$(MAKE) --no-print-directory --jobs 2 test-simulated lint

# The tests on the real OpenStack often wait, so the other parts run beside them, one at a time.
test-full: test ## Run `make test`, then the real OpenStack, the role, sanity, packaging and the version slices
	@$(MAKE) --no-print-directory --jobs 2 test-real sanity test-playbooks test-tooling test-versions

test-simulated: ## Run the unit tests and the scenarios on the simulators
	$(LAB) -- $(PYTEST) -m 'not real_openstack' $(addprefix --ignore=,$(PLAYBOOKS) $(TOOLING))

test-playbooks: ## Run the role's tests and the docs' examples on the simulators
	$(LAB) -- $(PYTEST) -m 'not real_openstack' $(PLAYBOOKS)

test-real: ## Run the tests that need the real OpenStack
	$(LAB) --real-openstack -- $(PYTEST) -m 'real_openstack and not lab_stress and not long'

# The tools are installed first, because the lab takes the proxies out of the tests' environment.
test-tooling: ## Test the package, the migration from other collections, and the project's own tools
	@for tools in awx docs importer; do tests/tools/venv $$tools >/dev/null || exit; done
	MAKEFLAGS= $(LAB) -- $(PYTEST) -m 'not real_openstack' $(TOOLING)

# Each worker pays for its own imports, and there are few tests.
test-versions: WORKERS = 2
test-versions: ## Run what depends on versions on the oldest and the newest ansible-core and SDKs
	tests/tools/matrix oldest $(PYTEST_OPTIONS) $(MATRIX_SLICE)
	tests/tools/matrix newest $(PYTEST_OPTIONS) $(MATRIX_SLICE)

test-long: ## Take a fleet of eleven through its whole life on the real OpenStack
	$(LAB) --real-openstack -- $(PYTEST) -m long tests/scenarios

lab-stress: ## Test the lab's real OpenStack itself: under load, started afresh and killed
	$(LAB) --real-openstack -- $(PYTEST) -m lab_stress tests/lab

matrix: ## Run the scenarios on the oldest, the locked and the newest ansible-core and SDKs
	tests/tools/matrix oldest $(PYTEST_OPTIONS) $(MATRIX)
	$(DEV) $(PYTEST) -m 'not real_openstack' $(MATRIX)
	tests/tools/matrix newest $(PYTEST_OPTIONS) $(MATRIX)

record: ## Record what the scenarios do on the simulators: TO=directory
	RECORD_TO=$(abspath $(or $(TO),$(error Set TO to a directory))) $(LAB) -- $(PYTEST) -m 'not real_openstack' tests/scenarios

compare: ## Compare two recordings: BEFORE=directory AFTER=directory
	@$(DEV) env --chdir=tests python -m recording $(abspath $(BEFORE) $(AFTER)) $(ARGS)

faults: ## Inject every fault at every request; ARGS=--help lists the options
	$(LAB) --real-openstack -- env --chdir=tests python -m faults $(ARGS)

bench: ## Run the benchmark beside the peers; ARGS=--help lists the options
	tests/bench/run $(ARGS)

live: ## Take a small fleet through its life in your own account: PROVIDER=... ACCOUNT=... [OPTIONS=file]
	@PYTHONPATH=tests $(DEV) python -m live "$$PROVIDER" "$$ACCOUNT" "$$OPTIONS"

lint: ## Run ruff, mypy and ansible-lint
	$(DEV) ruff check .
	$(DEV) ruff format --check .
	$(DEV) mypy -p ansible_collections.hardened.cloud.plugins
	$(DEV) ansible-lint

sanity: ## Run ansible-test sanity
	$(DEV) tests/tools/sanity

returns: ## Write the RETURN blocks of the cloud modules from tests/tools/returns/
	$(DEV) python tests/tools/write_returns.py

build: ## Build the last commit into a tarball in build/
	$(DEV) tests/tools/build build

docs: ## Build the reference as HTML in build/docs
	tests/tools/docs build/docs
