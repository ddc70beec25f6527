import pytest

from tests.unit.builders import machine_config
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    alarms,
    born,
    judge,
    rolling,
    with_metadata,
    wrote,
)


def rewritten(generation, age, last_write=None):
    fields = [wrote("argocd-controller", last_write, "spec")] if last_write else []
    return with_metadata(born(machine_config("50-time", "worker"), age), generation=generation, managedFields=fields)


@pytest.mark.parametrize(
    ("objects", "looping"),
    [
        ([rolling(age=60), rewritten(40, 3600)], True),
        ([rolling(age=60), rewritten(40, 10**7, 60)], True),
        ([rolling(age=60), rewritten(40, 10**7, 60), born(machine_config(NEW), 55)], False),
        ([rolling(age=60), rewritten(40, 10**7)], False),
        ([rolling(age=60), rewritten(5, 600)], False),
        ([rolling(age=60), rewritten(500, 10**5, HOURS)], False),
        ([rewritten(40, 3600)], False),
    ],
)
def test_a_loop_is_told_from_a_source_that_people_edit(objects, looping):
    assert alarms(judge(*objects)) == ["config_rewritten_in_loop:50-time"] * looping
