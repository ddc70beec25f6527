"""The lab's own CRDs: the right names and subresources, and hardly any schema."""

from __future__ import annotations

from .api import ApiError
from .kinds import CUSTOM_KINDS, KINDS
from .process import poll

SHORT_NAMES = {"MachineConfigPool": ["mcp"], "MachineConfig": ["mc"], "ClusterOperator": ["co"]}


def _status_of(condition):
    return (condition, "string", f'.status.conditions[?(@.type=="{condition}")].status')


_AGE = ("Age", "date", ".metadata.creationTimestamp")
# What `oc get` prints, as on OpenShift.
COLUMNS = {
    "MachineConfigPool": [
        ("Config", "string", ".status.configuration.name"),
        *map(_status_of, ("Updated", "Updating", "Degraded")),
        *(
            (name, "number", f".status.{name[0].lower()}{name[1:]}")
            for name in ("MachineCount", "ReadyMachineCount", "UpdatedMachineCount", "DegradedMachineCount")
        ),
        _AGE,
    ],
    "MachineConfig": [
        (
            "GeneratedByController",
            "string",
            r".metadata.annotations.machineconfiguration\.openshift\.io/generated-by-controller-version",
        ),
        ("IgnitionVersion", "string", ".spec.config.ignition.version"),
        _AGE,
    ],
    "ClusterOperator": [
        ("Version", "string", '.status.versions[?(@.name=="operator")].version'),
        *map(_status_of, ("Available", "Progressing", "Degraded")),
        ("Since", "date", '.status.conditions[?(@.type=="Available")].lastTransitionTime'),
    ],
}
ONE_LIST_ONLY = {
    "rule": "!(has(self.allowedRegistries) && has(self.blockedRegistries))",
    "message": "Only one of blockedRegistries or allowedRegistries may be set",
}
_ENTRIES = {"type": "array", "items": {"type": "string"}}
# For each lab, the schemas of the Image's lists while their rules are off.
_checked_lists = {}


def _open(**properties):
    return {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "properties": properties}


def _schema(kind):
    if kind != "Image":
        return _open()
    return _open(spec=_open(registrySources=_open(allowedRegistries=_ENTRIES, blockedRegistries=_ENTRIES)))


def definition(kind):
    place = CUSTOM_KINDS[kind]
    version = {
        "name": place.api_version.partition("/")[2],
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": _schema(kind)},
        "subresources": {} if kind == "MachineConfig" else {"status": {}},
        "additionalPrinterColumns": [dict(zip(("name", "type", "jsonPath"), item)) for item in COLUMNS.get(kind, ())],
    }
    names = {"kind": kind, "plural": place.plural, "shortNames": SHORT_NAMES.get(kind, [])}
    scope = "Namespaced" if place.namespaced else "Cluster"
    return {
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{place.plural}.{place.group}"},
        "spec": {"group": place.group, "scope": scope, "names": names, "versions": [version]},
    }


def install(api, preferred=()):
    """Install the `preferred` CRDs, and the lab's own for every kind that they leave out."""
    definitions = {crd["metadata"]["name"]: crd for crd in [*map(definition, CUSTOM_KINDS), *preferred]}
    for crd in definitions.values():
        api.create(crd)
    for crd in definitions.values():
        spec = crd["spec"]
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
        poll(lambda path=path: _status(api, "GET", path + "?resourceVersion=0") == 200, path)


def refuse_both_registry_lists(api, refuse):
    """Switch the rule that Image has from 4.19, and those that 5.0 has for its entries.

    An object stored without them stays as it is.
    """
    crd = api.get("CustomResourceDefinition", "images.config.openshift.io")
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    sources = schema["properties"]["spec"]["properties"]["registrySources"]
    if bool(sources.get("x-kubernetes-validations")) == refuse:
        return
    sources["x-kubernetes-validations"] = [ONE_LIST_ONLY] if refuse else []
    if refuse:
        sources["properties"] = _checked_lists.pop(api, sources["properties"])
    else:
        _checked_lists[api] = sources["properties"]
        sources["properties"] = dict.fromkeys(sources["properties"], _ENTRIES)
    api.update(crd)
    probe = {
        "apiVersion": KINDS["Image"].api_version,
        "kind": "Image",
        "metadata": {"name": "probe"},
        "spec": {"registrySources": {"allowedRegistries": ["a.example"], "blockedRegistries": ["b.example"]}},
    }
    path = KINDS["Image"].path() + "?dryRun=All"
    poll(lambda: _status(api, "POST", path, probe) == (422 if refuse else 200), "the Image rule to change")


def _status(api, method, path, body=None):
    try:
        api.request(method, path, body)
    except ApiError as error:
        return error.status
    return 200
