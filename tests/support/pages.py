"""This helper reads the data that a replay's page holds."""

import base64
import gzip
import json
import re


def data_in(page):
    """Return the data of a page that is given as a path or as text."""
    text = page if isinstance(page, str) else page.read_text(encoding="utf-8")
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', text)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
