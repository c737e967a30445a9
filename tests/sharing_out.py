"""A pytest plugin: which tests share a process under `--dist loadgroup`, and which start first."""

import pytest

QUICK_FILES = "tests/rules/"


@pytest.hookimpl(tryfirst=True)  # xdist reads the marks in its own
def pytest_collection_modifyitems(config, items):
    """A file is one group, for its fixtures or its kernel, unless its tests name their own."""
    if not getattr(config.option, "loadgroup", False):
        return
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
    # Small groups come last, so that the processes end together.
    items.sort(key=lambda item: item.nodeid.startswith(QUICK_FILES))
