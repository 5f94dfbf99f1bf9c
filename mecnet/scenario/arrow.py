"""Between Arrow and numpy, by buffer: pyarrow's own conversions import pandas, which is slow."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(values: pa.Array, dtype: type) -> np.ndarray:
    """Cast to `dtype`; raises `pyarrow.ArrowInvalid` for text that is no such number."""
    cast = pc.cast(values, pa.from_numpy_dtype(dtype))
    if not len(cast):
        return np.empty(0, dtype)
    return np.frombuffer(cast.buffers()[1], dtype, cast.offset + len(cast))[cast.offset :]


def to_arrow(values: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """For each text, whether `pattern` is found in it."""
    return to_numpy(pc.match_substring_regex(texts, pattern), np.uint8).view(bool)


def distinct(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different texts in order of first appearance, and which of them each one is."""
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary, to_numpy(encoded.indices, np.int64)


def split_lines(text: str) -> pa.Array:
    """The lines, each with its line end."""
    content = (text + "\n").encode()
    ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1
    offsets = np.append(0, ends).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(content))


def joined(texts: pa.Array) -> pa.Buffer:
    """The texts one after another."""
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, texts.offset + len(texts) + 1)
    return content[int(starts[texts.offset]) : int(starts[-1])]
