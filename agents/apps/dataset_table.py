"""A data set's columns in Parquet. Importing this needs pyarrow."""

import json
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rummy_env import Setup

_METADATA_KEY = "rummy_env"
_ROWS_A_GROUP = 2048


class Table:
    """Gathers rows, and writes them a row group at a time."""

    def __init__(self, file: BinaryIO, setup: Setup, metadata: dict[str, Any]) -> None:
        types = {
            "episode": pa.int64(),
            "seat": pa.int8(),
            "agent": pa.string(),
            "step": pa.int32(),
            "move": pa.int32(),
            "observation": pa.list_(pa.float32(), setup.observation_size),
            "action_mask": pa.list_(pa.int8(), len(setup.actions)),
            "action": pa.int16(),
            "reward": pa.float32(),
            "terminated": pa.bool_(),
            "truncated": pa.bool_(),
            "forced": pa.bool_(),
            "final_observation": pa.list_(pa.float32()),
        }
        self._schema = pa.schema(types, {_METADATA_KEY: json.dumps(metadata)})
        self.writer = pq.ParquetWriter(file, self._schema, compression="zstd")
        self._parts: list[dict[str, Any]] = []
        self.rows = self._written = 0

    def add(self, columns: dict[str, Any]) -> None:
        self._parts.append(columns)
        self.rows += len(columns["step"])
        if self.rows - self._written >= _ROWS_A_GROUP:
            self.flush()

    def flush(self) -> None:
        if not self._parts:
            return
        arrays = []
        for field in self._schema:
            parts = [part[field.name] for part in self._parts]
            if isinstance(parts[0], list):
                arrays.append(pa.array([item for part in parts for item in part], field.type))
            elif (values := np.concatenate(parts)).ndim == 1:
                arrays.append(pa.array(values, field.type))
            else:
                arrays.append(pa.FixedSizeListArray.from_arrays(values.ravel(), type=field.type))
        self.writer.write_batch(pa.record_batch(arrays, schema=self._schema))
        self._parts, self._written = [], self.rows
