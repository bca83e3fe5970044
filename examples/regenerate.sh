#!/bin/sh
# Makes failed-build.log: real pytest (9.2) and GNU make (4.3), on a small shop with one bug.
# Run it as: ./run sh examples/regenerate.sh
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir shop tests

cat > shop/prices.py <<'END'
RATES = {"DE": 19, "FR": 20, "IE": 23}


def with_vat(cents, country):
    return cents + cents * RATES[country] // 100
END

cat > tests/test_prices.py <<'END'
import pytest

from shop.prices import with_vat


@pytest.mark.parametrize("cents", range(100, 40100, 100))
def test_vat_is_added(cents):
    assert with_vat(cents, "FR") == cents * 6 // 5


@pytest.mark.parametrize("country", ["DE", "FR", "NL", "IE", "PT"])
def test_free_items_stay_free(country):
    assert with_vat(0, country) == 0
END

cat > Makefile <<'END'
ci:
	@$(MAKE) --no-print-directory test; status=$$?; $(MAKE) --no-print-directory clean; exit $$status
test:
	python -m pytest -v --tb=short --no-header -p no:cacheprovider
clean:
	@for n in $$(seq 300); do echo "removing build/cache/page-$$n.html"; done
END

PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 COLUMNS=100 make ci > "$here/failed-build.log" 2>&1 || true
