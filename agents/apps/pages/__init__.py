"""What the table in the browser, the replay and the report share."""

import functools
import re
from importlib import resources
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_WHOLE_FROM = 10_000


def _formatted(number: float, form: str) -> str:
    """`{{ share | fmt(".1%") }}`, with any of Python's formats. A large number has no decimals."""
    return format(number, re.sub(r"\.\df$", ".0f", form) if abs(number) >= _WHOLE_FROM else form)


_TEMPLATES.filters["fmt"] = _formatted


def in_full(number: float) -> str:
    """To two places at most, and never with an exponent, as in "-1,936,000" and "2.5"."""
    return f"{round(number, 2):z,.15g}"


_TEMPLATES.filters["in_full"] = in_full


def asset(name: str, package: str = __name__) -> str:
    """A file of a package's `static` folder."""
    return (resources.files(package) / "static" / name).read_text(encoding="utf-8")


@functools.cache
def _template(name: str, package: str) -> jinja2.Template:
    return _TEMPLATES.from_string(asset(name, package))


def render(name: str, package: str, /, **values: Any) -> str:
    """Fill a template of a package's `static` folder. Values are escaped unless it says `safe`."""
    return _template(name, package).render(values).strip() + "\n"
