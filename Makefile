# Every target installs what it needs into ~/.cache/hardened.cloud. PYTHON=python3.13 picks another Python.

DEV := tests/tools/dev
LAB := tests/lab/run
# The tests mostly wait, so there are more workers than cores.
WORKERS ?= 6
PYTEST = pytest --numprocesses $(WORKERS) --dist worksteal --timeout 900 $(PYTEST_ARGS)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help test quick lint sanity test-tools demo demo-openstack build docs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Install the collection, and launch on the three simulated clouds
	@$(LAB) -- demo/run

demo-openstack: ## The same on a real OpenStack, started on this machine
	@$(LAB) --real-openstack -- demo/run openstack

test: lint sanity test-tools ## Run every check and every test
	$(LAB) --real-openstack -- $(PYTEST)

quick: test-tools ## Run the tests that need no real OpenStack
	$(LAB) -- $(PYTEST) -m 'not real_openstack'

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
