"""Waits for what the controller writes. Quiet proves nothing of a real one, which backs off and shares its CPU."""

from __future__ import annotations

from .objects import ROLE, dig, generated_by, labels_of, name_of, owners_of, selects, target_of


def await_verdict(lab, owner):
    """Until the controller has written the configs of a KubeletConfig or ContainerRuntimeConfig, or refused to."""

    def a_verdict_on_the_owner():
        return dig(lab.cache.get(owner["kind"], name_of(owner)), "status", "conditions")

    lab.wait_for(a_verdict_on_the_owner)


def await_generated(lab, pool, owner):
    """Until a config of the pool belongs to the object of that name."""

    def the_owner_to_reach_the_pool():
        configs = (config for config in lab.cache.list("MachineConfig") if labels_of(config).get(ROLE) == pool)
        return any(reference["name"] == owner for config in configs for reference in owners_of(config))

    lab.wait_for(the_owner_to_reach_the_pool)


def await_rendering(lab, but=()):
    """Until the target of each pool, but for those named, is made of the MachineConfigs that it selects now."""

    def the_pools_to_be_rendered():
        pools = (pool for pool in lab.cache.list("MachineConfigPool") if name_of(pool) not in but)
        return all(_is_rendered(lab, pool) for pool in pools)

    lab.wait_for(lambda: lab.cache.caught_up(("MachineConfig", "MachineConfigPool")))
    lab.wait_for(the_pools_to_be_rendered)


def stale_sources(lab):
    """For each pool that has any, the names of its configs that another controller wrote."""
    current = (None, "", lab.release.controller_hash)
    stale = {
        name_of(pool): {name_of(config) for config in _sources(lab, pool) if generated_by(config) not in current}
        for pool in lab.cache.list("MachineConfigPool")
    }
    return {pool: names for pool, names in stale.items() if names}


def _sources(lab, pool):
    selector = pool["spec"]["machineConfigSelector"]
    return sorted((config for config in lab.cache.list("MachineConfig") if selects(selector, config)), key=name_of)


def _is_rendered(lab, pool):
    target, by_name = lab.cache.get("MachineConfig", target_of(pool)), _sources(lab, pool)
    listed = {source["name"] for source in dig(pool, "spec", "configuration", "source", default=[])}
    if generated_by(target) != lab.release.controller_hash or listed != set(map(name_of, by_name)):
        return False
    # Releases differ in the order of the merge.
    worker_first = sorted(by_name, key=lambda config: labels_of(config).get(ROLE) != "worker")
    return _files([target]) in (_files(by_name), _files(worker_first))


def _files(configs):
    files = (item for config in configs for item in dig(config, "spec", "config", "storage", "files", default=[]))
    return {item["path"]: dig(item, "contents", "source") for item in files}
