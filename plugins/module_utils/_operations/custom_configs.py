"""The operations on KubeletConfigs, ContainerRuntimeConfigs and what is generated from them."""

from __future__ import annotations

from .._repairs.merge_configs import plan_merges
from .._repairs.orphans import plan_finalizers, plan_orphans
from .._repairs.rewrites import plan_rewrites
from .._rules import custom_configs, generated_configs
from .arguments import KUBELET_CHOICES, ORPHAN_CHOICES
from .repairing import repair_operation

MERGE_KUBELET_CONFIGS = repair_operation([plan_merges], list(custom_configs.CONFLICT_RULES.values()), KUBELET_CHOICES)
FIX_GENERATED_CONFIGS = repair_operation(
    [plan_orphans, plan_finalizers, plan_rewrites],
    [rule.id for rule in generated_configs.RULES],
    {**ORPHAN_CHOICES, **KUBELET_CHOICES},
)
