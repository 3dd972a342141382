PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test bench lint clean

# The demo holds faults on purpose, so findings must not fail the target.
demo: .venv/.installed
	$(BIN)/ocpcheck all -f examples --fail-on never

test: lint .tools/.installed
	$(BIN)/pytest $(PYTEST_ARGS)

bench: .tools/.installed .bench-tools/.installed
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

docs: .venv/.installed
	$(BIN)/python tools/write_rule_reference.py > docs/rules.md

lint: .venv/.test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv .tools .bench-tools build dist man *.egg-info

.venv/.installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test-installed: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

.tools/.installed: tools/install_programs.py | .venv/.test-installed
	$(BIN)/python tools/install_programs.py test .tools

# Installing a group replaces what a prefix holds, so each group has its own.
.bench-tools/.installed: tools/install_programs.py | .venv/.test-installed
	$(BIN)/python tools/install_programs.py bench .bench-tools
