"""What the tests of a change and of an upgrade both use."""

from plugins.module_utils._kube import kinds


def patch(kind, name="cluster", **spec):
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}, "spec": spec}


def registries(**sources):
    return patch(kinds.IMAGE, registrySources=sources)


def alarms(verdict):
    assert not verdict.diagnosis.error
    return {item.rule for item in verdict.counted.findings if item.severity != "info" and not item.ignored}
