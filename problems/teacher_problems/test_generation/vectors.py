"""Input vectors as text for people, and as words of 64 inputs for kernels."""

import reprlib
from collections.abc import Sequence

import numpy as np

from teacher import InputError


def packed(bits: np.ndarray) -> np.ndarray:
    whole_words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64)))
    return np.packbits(whole_words, axis=1, bitorder="little").view("<i8")


def from_text(vectors: Sequence[str], inputs: int) -> np.ndarray:
    for number, vector in enumerate(vectors):
        if not isinstance(vector, str) or len(vector) != inputs or vector.strip("01"):
            found = reprlib.repr(vector)
            raise InputError(f"vector {number} must be {inputs} characters, 0 or 1, not {found}")
    return packed(np.frombuffer("".join(vectors).encode(), np.uint8).reshape(-1, inputs) & 1)


def as_text(vectors: np.ndarray, inputs: int) -> list[str]:
    bits = np.unpackbits(vectors.view(np.uint8), axis=1, count=inputs, bitorder="little")
    text = (bits + ord("0")).tobytes().decode()
    return [text[start : start + inputs] for start in range(0, len(text), inputs)]
