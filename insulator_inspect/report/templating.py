"""The templates of the report, the KML and the review page. All of them escape what they are given."""

from __future__ import annotations

import re
from base64 import b64encode

import jinja2

from insulator_inspect import __version__
from insulator_inspect.report import wording
from insulator_inspect.report.contents import position

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _printable(value: object) -> object:
    """One control character in a comment or file name would make a whole KML unreadable."""
    return _NOT_XML.sub("\ufffd", value) if type(value) is str else value


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_printable,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.globals |= {"words": wording, "position": position, "version": __version__}
TEMPLATES.filters["jpeg_url"] = lambda data: f"data:image/jpeg;base64,{b64encode(data).decode()}"
