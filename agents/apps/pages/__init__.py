"""The browser table, the replay and the report share these templates, files and panels."""

import functools
import re
from importlib import resources
from typing import Any

import jinja2

_NO_DECIMALS_FROM = 10_000


def _format(number: float, spec: str) -> str:
    """Apply a Python format, as in `{{ share | fmt(".1%") }}`. A large number gets no decimals."""
    is_large = abs(number) >= _NO_DECIMALS_FROM
    return format(number, re.sub(r"\.\df$", ".0f", spec) if is_large else spec)


def in_full(number: float) -> str:
    """Format a number with two decimals at most and no exponent, as in "-1,936,000" and "2.5"."""
    return f"{round(number, 2):z,.15g}"


_TEMPLATES = jinja2.Environment(
    autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters.update(fmt=_format, in_full=in_full)


def asset(name: str, package: str = __name__) -> str:
    """Return the text of a file in a package's `static` folder."""
    return (resources.files(package) / "static" / name).read_text(encoding="utf-8")


@functools.cache
def _template(name: str, package: str) -> jinja2.Template:
    return _TEMPLATES.from_string(asset(name, package))


def render(name: str, package: str, /, **values: Any) -> str:
    """Fill a template of a package's `static` folder. Values are escaped unless it says `safe`."""
    return _template(name, package).render(values).strip() + "\n"
