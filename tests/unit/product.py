"""Diagnoses and plans with every subject, as the modules do."""

from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._planning.plan import make_plan
from plugins.module_utils._subjects.catalogue import RULES, repair_kit

KIT = repair_kit()
PLANNERS = KIT.planners


def diagnose(snapshot, options, rules=RULES):
    return Judge(options, rules)(snapshot)


def plan_for(snapshot, options, planners=PLANNERS):
    return make_plan(snapshot, Judge(options, RULES), KIT.with_planners(planners))
