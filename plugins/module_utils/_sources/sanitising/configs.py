"""A MachineConfig without the contents of its files and units, but for the few settings that the rules read."""

from __future__ import annotations

import contextlib
import gzip
import re
from typing import Any
from urllib.parse import quote

from ..._base.errors import InputError
from ..._kube.objects import dig, dig_text
from ..._mco.generators.kubelet_files import KUBELET_CONF, SIZING_ENV
from ..._mco.generators.registry_files import NAMESPACE_POLICIES, POLICY_JSON, SIGSTORE_YAML
from ..._mco.ignition.files import UNIT_FOLDER, decode_source
from ..._mco.render.validation import NOT_IN_DATA_URL
from ..._mco.startup.crio_startup import is_read_by_crio
from .withholding import Withholder

# The texts of an Ignition config that name things. Any other may be a secret.
_NAMES = ("version", "path", "name", "filesystem", "compression", "device", "devices", "format", "label", "target")
_SETTINGS_FILES = (KUBELET_CONF, SIZING_ENV, POLICY_JSON, SIGSTORE_YAML)
# In units and files of variables: how a unit is ordered and enabled, and whether it is given the proxy.
_WHOLE_LINE = re.compile(
    r"\s*(?:\[\w+\]|(?:WantedBy|RequiredBy|After|Before|Requires|Wants|EnvironmentFile)\s*=[\w@./ -]*"
    r"|Environment=\"?KUBELET_LOG_LEVEL=\d+\"?)\s*"
)
_PROXY_LINE = re.compile(r"\s*(?:Environment=\"?)?(?:HTTPS?|NO)_PROXY=")
# The kubelet has a section named authorization.
_OPENS_SECTION = re.compile(r'\s*"\w+": [{\[]\s*')
_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#[^\n]*")
# CRI-O's lists of variables.
_VARIABLE = re.compile(r"""(?<=["'])(\w+=)([^"'\n]+)""")
_PROXY_ENV = "/etc/mco/proxy.env"


def sanitised_config(value: Any, withhold: Withholder, key: str = "") -> Any:
    """An Ignition config, or any part of one. Its shape stays, so that an invalid one stays invalid."""
    if isinstance(value, list):
        return [sanitised_config(item, withhold, key) for item in value]
    if isinstance(value, dict):
        found = {str(name): sanitised_config(item, withhold, str(name)) for name, item in value.items()}
        if key == "files" and isinstance(source := dig(value, "contents", "source"), str):
            compression = dig_text(value, "contents", "compression")
            found["contents"]["source"] = _source(dig_text(value, "path"), source, compression, withhold)
        return found
    if not isinstance(value, str) or _is_redacted(value):
        return value
    if key == "contents":
        return _outline(value, withhold).ljust(len(value), "#")
    return withhold.masked(value) if key in (*_NAMES, "mode") else withhold(value)


def _is_redacted(text: str) -> bool:
    """Whether must-gather or Insights has taken it out already."""
    return len(text) < 100 and bool(re.fullmatch(r"(?:data:[^,]*,)?[\W_]*REDACTED[\W_]*", text))


def _source(path: str, source: str, compression: str, withhold: Withholder) -> str:
    if not source or _is_redacted(source):
        return source
    if remote := re.match(r"(?!data:)[a-z0-9]{2,5}:", source):
        return f"{remote[0]}//{withhold(source)}"
    for packing in (compression, ""):
        with contextlib.suppress(InputError):
            data = decode_source(source, packing)
            kept = _kept(path, data, withhold)
            return source if kept == data else _in_place_of(source, kept, packing, withhold)
    return f"{'data:;base64,!' if source.startswith('data:') else ''}{withhold(source)}"


def _in_place_of(source: str, data: bytes, compression: str, withhold: Withholder) -> str:
    """A data URL that keeps the source's spelling apart from others, its size, and its fault if it has one."""
    payload = quote(gzip.compress(data, mtime=0) if compression == "gzip" else data, safe="")
    fault = " " if NOT_IN_DATA_URL.search(source.partition(",")[2]) else ""
    header = f"data:text/plain;spelling={withhold(source)}"
    return f"{header.ljust(len(source) - len(payload) - 1, '0')},{payload}{fault}"


def _kept(path: str, data: bytes, withhold: Withholder) -> bytes:
    text = data.decode(errors="surrogateescape")
    if path in _SETTINGS_FILES or path.startswith(f"{NAMESPACE_POLICIES}/") or is_read_by_crio(path):
        text = _COMMENT.sub(lambda found: f"#{withhold(found[0][1:])}", text)
        text = _VARIABLE.sub(lambda found: found[1] + withhold(found[2]), text)
        lines = (line if _OPENS_SECTION.fullmatch(line) else withhold.masked(line) for line in text.split("\n"))
        return "\n".join(lines).encode()
    if path == _PROXY_ENV or path.startswith(f"{UNIT_FOLDER}/"):
        return _outline(text, withhold).encode()
    return withhold(data).encode()


def _outline(text: str, withhold: Withholder) -> str:
    lines = text.split("\n")
    whole = [line for line in lines if _WHOLE_LINE.fullmatch(line)]
    proxy = [found[0] + withhold(line) for line in lines if (found := _PROXY_LINE.match(line))]
    is_harmless = len(whole) == len(list(filter(str.strip, lines)))
    return text if is_harmless else "\n".join([*whole, *proxy, f"#{withhold(text)}"])
