"""The objects that upstream's programs need beyond the lab's own."""

from __future__ import annotations

import json

from .cluster import CONTROLLER
from .kinds import KINDS, MCO_GROUP, Kind
from .objects import name_of

FEATURE_GATE = "/apis/config.openshift.io/v1/featuregates/cluster"


def complete(api, listing, objects):
    """Create what the JSON file `listing` has and the lab's `objects` lack, and fill in their ControllerConfig."""
    listed = json.loads(listing.read_text())
    ours = {(obj["kind"], name_of(obj)): obj for obj in objects}
    for obj in listed["items"] if isinstance(listed, dict) else listed:
        if obj["kind"] == "ControllerConfig":
            ours["ControllerConfig", CONTROLLER]["spec"].update(obj["spec"])
        elif (obj["kind"], name_of(obj)) not in ours and obj["kind"] != "MachineConfigPool":
            _create(api, obj)


def adopt(api, release):
    """Make them those of this release, as an installation or an upgrade does."""
    if release.is_new:
        _list_feature_gates(api, release)
        _stamp_os_streams(api, release)
        generation = api.get("MachineConfiguration", "cluster")["metadata"]["generation"]
        api.patch_status("MachineConfiguration", "cluster", {"observedGeneration": generation})


def _list_feature_gates(api, release):
    gate = api.request("GET", FEATURE_GATE)
    listed = gate["status"]["featureGates"]
    if all(entry["version"] != release.version for entry in listed):
        listed.insert(0, {**listed[0], "version": release.version})
        api.request("PUT", FEATURE_GATE + "/status", gate)


def _stamp_os_streams(api, release):
    """With other stamps the controller would read the streams from the release image, and the lab has no registry."""
    streams = api.get("OSImageStream", "cluster")
    stamps = {
        f"{MCO_GROUP}/release-image-version": release.controller_hash,
        f"{MCO_GROUP}/release-payload-image": release.image,
    }
    if not streams or stamps.items() <= streams["metadata"].get("annotations", {}).items():
        return
    available = streams["status"]["availableStreams"]
    for stream in available:
        image = "os" if stream is available[0] else f"os {stream['name']}"
        stream.update(osImage=release.component_image(image), osExtensionsImage=release.component_image(f"{image} +"))
    api.patch("OSImageStream", "cluster", {"metadata": {"annotations": stamps}})
    api.patch_status("OSImageStream", "cluster", {"availableStreams": available})


def _create(api, obj):
    kind = obj["kind"]
    if kind in KINDS and KINDS[kind].api_version == obj["apiVersion"]:
        api.create(obj)
        return
    place = Kind(obj["apiVersion"], kind.lower() + "s", namespaced=False)
    created = api.request("POST", place.path(), obj)
    if "status" in obj:
        api.request("PUT", place.path(name_of(obj)) + "/status", {**created, "status": obj["status"]})
