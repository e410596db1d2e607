"""This helper reads the data that a replay's page holds."""

import base64
import gzip
import json
import re


def data_in(page, name="data"):
    """Return the data of a page that is given as a path or as text. A review has several."""
    text = page if isinstance(page, str) else page.read_text(encoding="utf-8")
    packed = re.search(rf'<script id="{name}"[^>]*>([^<]*)', text)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
