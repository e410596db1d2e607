"""This module splits a test's cases between the default run and the exhaustive one."""

import pytest


def cases(values, *by_default):
    """Mark as exhaustive each of a test's parameters that is not in `by_default`."""
    assert all(value in values for value in by_default)
    return [
        pytest.param(
            *(value if isinstance(value, tuple) else [value]),
            marks=() if value in by_default else pytest.mark.exhaustive,
        )
        for value in values
    ]
