"""This helper reads the data that a replay's page holds."""

import base64
import gzip
import json
import re


def data_in(path):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
