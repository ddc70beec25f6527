"""What the rules on nodes have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Callable

from ..._base.options import Options
from ..._diagnosis.findings import Finding, Trait
from ..._diagnosis.rule import Cause, Gap, Rule, all_of, same_bad_config, sharing
from ..._kube import kinds
from ..._mco.daemon.messages import MessageKind
from ..._mco.snapshot import Snapshot
from ..machine_configs.fatal_rules import CONFIG_FATAL
from ..machine_configs.invalid_rules import MACHINE_CONFIG_INVALID
from ..registries.rules import REGISTRY_ENTRY_INVALID, entry_still_fatal
from .certificate_rules import NODE_CERTIFICATE_PENDING

SAME_NODE = sharing(kinds.NODE)
BY_FATAL_ENTRY = Cause(REGISTRY_ENTRY_INVALID, entry_still_fatal)
BY_FATAL_CONFIG = Cause(CONFIG_FATAL, same_bad_config)
BY_INVALID_CONFIG = Cause(MACHINE_CONFIG_INVALID, sharing(kinds.MACHINE_CONFIG))
BY_PENDING_CERTIFICATE = Cause(NODE_CERTIFICATE_PENDING, SAME_NODE)


def node_rule(
    rule_id: str,
    find: Callable[[Snapshot, Options], Iterable[Finding]],
    causes: Sequence[Cause] = (),
    explains: Collection[MessageKind] = (),
    traits: Collection[Trait] = (),
    gaps: Sequence[Gap] = (),
    advice_for_author: str = "",
) -> Rule:
    """A rule that judges the nodes at hand, and whose findings hold up their pools."""
    all_gaps, all_traits = [all_of(kinds.NODE), *gaps], [Trait.HOLDS_UP_POOL, Trait.BLAMES_CHANGE, *traits]
    return Rule(rule_id, find, (), all_gaps, all_traits, causes, explains, advice_for_author)
