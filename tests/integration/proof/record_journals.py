"""python -m tests.integration.proof.record_journals CASE...

Adds to the committed sample the journals of those cases that hold a kind of step which it lacks. It removes nothing.
"""

import base64
import gzip
import json
import sys

from tests.integration.calls import CONSENT, call, operation_of
from tests.integration.nodes.operate import run
from tests.integration.proof.cases import CASES
from tests.unit.engine.sample import SAMPLE, ops_in, read_sample
from unstick_mco_lab import Lab
from unstick_mco_lab.kinds import MCO_NAMESPACE


def stored_run(lab, run_id):
    return [
        {
            "metadata": {key: secret["metadata"][key] for key in ("name", "labels")},
            "journal": json.loads(gzip.decompress(base64.b64decode(secret["data"]["journal"]))),
        }
        for secret in lab.api.list("Secret", MCO_NAMESPACE, f"unstick.mco/run={run_id}")
    ]


def main(names):
    sample = read_sample()
    with Lab() as lab:
        for name in names:
            run_id = call(operation_of(CASES[name].module), lab, **CASES[name].load(lab))["run_id"]
            run_ids = [run_id]
            if name == "node_restore":
                run_ids.append(run("undo", lab, run_id=run_id, undo_unsafe=True, **CONSENT)["run_id"])
            for secrets in (stored_run(lab, run_id) for run_id in run_ids):
                sample += secrets if ops_in(secrets) - ops_in(sample) else []
            SAMPLE.write_text("".join(json.dumps(secret) + "\n" for secret in sample))


if __name__ == "__main__":
    main(sys.argv[1:])
