import random

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from tests.integration.calls import call
from unstick_mco_lab.manifests import machine_config


def test_an_answer_that_the_server_gzips_and_chunks_is_read(lab):
    lab.load("healthy", "4.6")
    text = random.Random(0).randbytes(200_000).hex()
    lab.api.create(machine_config("50-large", "unused", {"/etc/large": text}))
    report = call(DIAGNOSIS_INFO, lab)
    assert (report["status"], report["error"]) == ("healthy", "")
