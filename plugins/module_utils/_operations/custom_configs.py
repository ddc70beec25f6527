"""The operations on KubeletConfigs, ContainerRuntimeConfigs and what is generated from them."""

from __future__ import annotations

from .._subjects.custom_configs import generated_rules, owner_rules
from .._subjects.custom_configs.merge_repairs import plan_merges
from .._subjects.custom_configs.orphan_repairs import plan_finalizers, plan_orphans
from .._subjects.custom_configs.rewrite_repairs import plan_rewrites
from .arguments import KUBELET_CHOICES, ORPHAN_CHOICES
from .repairing import repair_operation

MERGE_KUBELET_CONFIGS = repair_operation([plan_merges], list(owner_rules.CONFLICT_RULES.values()), KUBELET_CHOICES)
FIX_GENERATED_CONFIGS = repair_operation(
    [plan_orphans, plan_finalizers, plan_rewrites],
    [rule.id for rule in generated_rules.RULES],
    {**ORPHAN_CHOICES, **KUBELET_CHOICES},
)
