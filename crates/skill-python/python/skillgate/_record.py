"""Data as it passes to and from the native part."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar


class Record(dict[str, Any]):
    """A JSON object whose keys are attributes too. A key such as `if` is the attribute `if_`."""

    __slots__ = ()

    optional_keys: ClassVar[frozenset[str]] = frozenset()
    """The keys that some records leave out. They read as `None`."""

    # Hidden from type checkers, so that they still catch a misspelled attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            key = name.removesuffix("_")
            if key in self or key in self.optional_keys:
                return self.get(key)
            raise AttributeError(f"this record has no `{name}`; it has {', '.join(self)}")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return list(value)
    raise TypeError(f"Skillgate cannot take a value of the type {type(value).__name__}")


_encoder = json.JSONEncoder(ensure_ascii=False, default=_plain)
_decoder = json.JSONDecoder(object_hook=Record)


def encode(value: object) -> bytes:
    # A tool's output may hold half of a surrogate pair, which must not end the conversation.
    return _encoder.encode(value).encode(errors="replace")


def decode(text: str) -> Any:
    return _decoder.decode(text)
