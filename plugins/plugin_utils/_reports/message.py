"""Puts what has come and gone into one message, in the markup of Slack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._base.text import short
from ...module_utils._kube.objects import Json
from .fleet_types import Summary
from .tables import one_line

# Slack cuts a message at 40,000 characters, and advises 4,000.
_MOST_CHARACTERS, _LONGEST_LINE = 3800, 300


def news_of(cluster: Summary) -> Iterator[str]:
    """A line for each cause that is new and each finding that is resolved."""
    if "changes" not in cluster:
        return
    changes, name = cluster["changes"], cluster["cluster"]
    new = {item["id"]: item for item in cluster["findings"] if item["id"] in changes["new"]}
    if changes["lost"]:
        yield f"UNKNOWN {name}: {cluster['error']}"
    for item in (item for item in new.values() if new.keys().isdisjoint(item["caused_by"])):
        yield f"NEW {item['severity']} on {name}: {item['summary']} ({item['id']})"
    if changes["regained"]:
        yield f"READ AGAIN {name}: it is {cluster['status'].replace('_', ' ')}"
    for finding_id, summary in zip(changes["resolved"], changes["resolved_summaries"]):
        yield f"RESOLVED on {name}: {summary} ({finding_id})"


def message_of(headline: str, lines: Sequence[str]) -> Json:
    """Only `text`, which is also all that Mattermost and Google Chat need."""
    shown = [_escaped(headline)]
    for line in (_escaped(one_line(short(line), _LONGEST_LINE)) for line in lines):
        if sum(len(item) + 1 for item in (*shown, line)) > _MOST_CHARACTERS:
            shown.append(f"... and {len(lines) - len(shown) + 1} more, which the fleet's report lists")
            break
        shown.append(line)
    return {"text": "\n".join(shown)}


def _escaped(text: str) -> str:
    """With these three spelled out, text from a cluster can neither mention a channel nor disguise a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
