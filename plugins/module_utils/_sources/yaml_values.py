"""YAML text to JSON values, by PyYAML's loader and within limits. Errors give a line and never quote the text."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Callable, NamedTuple

from .._base.errors import InputError
from . import limits
from .dumps.json_values import TOO_DEEP, TOO_MANY, MalformedText

_PLAIN = "!plain"
_TAG = "tag:yaml.org,2002:"
_TYPES = {_TAG + "int": (int,), _TAG + "float": (int, float), _TAG + "bool": (bool,), _TAG + "null": (type(None),)}
_CHARACTERS_PER_VALUE = 64
# It matches every anchor, but not the `&&`, `2>&1` and `a&b` of scripts and URLs.
_ANCHOR = re.compile(r"&(?<![A-Za-z0-9>&]&)[^\s&]")
_DEPTH_OF_ITEMS = 2


class _Finished(NamedTuple):
    """Stands for a node whose value has been built."""

    value: Any
    id: str = "finished"


class JsonLoader:
    """Overrides for PyYAML's safe loader: times stay text, keys become text, and no tag builds an object.

    A dialect is a subclass. It says what a scalar without quotes means, and what a document's top level gives.
    """

    get_node: Callable[[], Any]
    check_node: Callable[[], bool]
    _depth = _values = _aliased = 0
    # The nodes that have been built, where the text may have aliases.
    _built: set[Any] | None = None
    lines_above = 0

    def plain_scalar(self, text: str) -> Any:
        raise NotImplementedError

    def key(self, node: Any) -> str:
        return str(node.value)

    def top_level(self, node: Any) -> list[Any]:
        """The nodes of the documents that one YAML document stands for."""
        return [node]

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return _PLAIN if value is not None and implicit[0] else ""

    def descend_resolver(self, parent: Any, index: Any) -> None:
        """Counts depth and values, before each node. Without a bound, libyaml's composer overflows the C stack."""
        if self._depth > limits.DEPTH:
            raise InputError(TOO_DEEP)
        if self._depth == _DEPTH_OF_ITEMS and self._built is None and isinstance(index, int) and index:
            # Nodes take several times the memory of their values, so those of a List's last item are let go.
            parent.value[-1] = _Finished(self.value(parent.value[-1], self._depth))
        self._depth += 1
        self._values += index is not None  # A key has no index.
        if self._values > limits.VALUES:
            raise InputError(TOO_MANY)

    def ascend_resolver(self) -> None:
        self._depth -= 1

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Lets an anchor be defined again, as YAML does. Only the loader that is written in Python calls this."""
        loader: Any = self
        event = loader.peek_event()
        if hasattr(event, "tag"):
            loader.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)  # type: ignore[misc]

    def documents(self, has_anchors: bool) -> Iterator[Any]:
        while self.check_node():
            self._built = set() if has_anchors else None
            yield from (self.value(node, 0) for node in self.top_level(self.get_node()))

    def value(self, node: Any, depth: int) -> Any:
        """The JSON value of a node. Each alias gives a copy."""
        if self._built is not None:
            self._count_alias(node, depth, self._built)
        if node.id == "scalar":
            return self.plain_scalar(node.value) if node.tag == _PLAIN else self._tagged(node)
        if node.id == "sequence":
            return [self.value(item, depth + 1) for item in node.value]
        if node.id == "finished":
            return node.value
        mapping: dict[str, Any] = {}
        for key, item in node.value:
            if key.id != "scalar":
                raise self.malformed(key, "a key is not text")
            if key.value == "<<" and key.tag in (_PLAIN, _TAG + "merge"):
                mapping = self.merge(mapping, self._merged(item, depth))
            else:
                mapping[self.key(key)] = self.value(item, depth + 1)
        return mapping

    def merge(self, above: dict[str, Any], merged: dict[str, Any]) -> dict[str, Any]:
        """The keys above a `<<` and those that it brings."""
        return {**merged, **above}

    def malformed(self, node: Any, why: str) -> MalformedText:
        return MalformedText(f"it is not valid YAML at line {self.lines_above + node.start_mark.line + 1}: {why}")

    def _count_alias(self, node: Any, depth: int, built: set[Any]) -> None:
        if depth > limits.DEPTH:
            raise InputError(TOO_DEEP)
        if node in built:
            self._aliased += 1 + len(node.value) // _CHARACTERS_PER_VALUE
            if self._aliased > limits.ALIASED_VALUES:
                raise InputError(f"its YAML aliases expand to more than {limits.ALIASED_VALUES:,} values")
        built.add(node)

    def _tagged(self, node: Any) -> Any:
        if node.tag == _TAG + "binary":
            try:
                return base64.b64decode("".join(node.value.split()), validate=True).decode("utf-8", "replace")
            except ValueError:
                raise self.malformed(node, "a !!binary value is not base64") from None
        if node.tag not in _TYPES:
            return node.value
        value = self.plain_scalar(node.value)
        if type(value) not in _TYPES[node.tag]:
            raise self.malformed(node, "a value is not of the type that its tag states")
        return value

    def _merged(self, node: Any, depth: int) -> dict[str, Any]:
        value = self.value(node, depth + 1)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise self.malformed(node, "only mappings can be merged")
        return {key: item for source in reversed(sources) for key, item in source.items()}


def load_yaml(text: str, dialect: type, lines_above: int = 0) -> list[Any]:
    """The documents of a text, by a subclass of JsonLoader. `lines_above` is for a part of a file."""
    try:
        import yaml
    except ImportError:
        raise InputError("reading YAML needs the Python package PyYAML") from None

    def documents(safe_loader: type) -> list[Any]:
        loader = _loader_class(dialect, safe_loader)(text)
        loader.lines_above = lines_above
        return list(loader.documents(has_anchors=bool(_ANCHOR.search(text))))

    try:
        try:
            return documents(getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.composer.ComposerError:
            # The fast loader refuses an anchor that is defined twice.
            return documents(yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"at line {lines_above + mark.line + 1}" if mark else "(it holds control characters)"
        why = ": an alias has no anchor before it" if isinstance(error, yaml.composer.ComposerError) else ""
        hint = " (YAML is indented with spaces, and the file has tabs)" if "\n\t" in text else ""
        fence = " (remove the Markdown fence)" if "\n```" in f"\n{text}" else ""
        raise MalformedText(f"it is not valid YAML {where}{why or fence or hint}") from None
    except (ValueError, OverflowError):
        raise MalformedText("it is not valid YAML (it holds an impossible character or number)") from None


@cache
def _loader_class(dialect: type, safe_loader: type) -> Any:
    """The dialect joined with PyYAML's loader. It is made on first use, since JSON is read without PyYAML."""
    return type(dialect.__name__, (dialect, safe_loader), {})
