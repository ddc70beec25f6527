"""What upstream does in some releases only. Stated here a second time, so that the product is not its own judge."""

from typing import NamedTuple


class Fact(NamedTuple):
    # Why a case that needs this cannot exist on the other releases.
    otherwise: str
    since: tuple = (0,)
    # The first release of which it is no longer true.
    until: tuple = (99,)

    def holds_on(self, release):
        return self.since <= tuple(map(int, release.split(".")[:2])) < self.until

    def holds(self, lab):
        return self.holds_on(lab.release.version)


OWNERS_SHARE_A_CONFIG = Fact("from 4.7 each KubeletConfig has a MachineConfig of its own", until=(4, 7))
OWNERS_HAVE_SUFFIXES = Fact("up to 4.6 the KubeletConfigs of a pool share one MachineConfig", (4, 7))
UPGRADE_SWEEPS_ORPHANS = Fact("up to 4.6 an upgrade leaves an orphaned config alone", (4, 7))
SEARCH_REGISTRIES = Fact("up to 4.6 the Image has no search registries", (4, 7))
NODE_SIZING = Fact("up to 4.7 a KubeletConfig has no autoSizingReserved", (4, 8))
EMPTY_ENTRY_IS_RENDERED = Fact("from 4.9 the controller refuses an empty registry entry", until=(4, 9))
EMPTY_ENTRY_IS_REFUSED = Fact("up to 4.8 the controller renders an empty registry entry", (4, 9))
DRIFT_MONITOR = Fact("up to 4.9 a daemon looks at the disk only when it starts", (4, 10))
UPDATE_VALIDATES_FIRST = Fact("up to 4.9 a daemon does not look at the disk before an update", (4, 10))
STALE_SOURCE_STOPS_RENDERING = Fact("up to 4.9 a config of an earlier controller is rendered", (4, 10))
CONTROLLER_DRAINS = Fact("up to 4.10 there are no drain annotations", (4, 11))
DAEMON_PULLS_THE_OS = Fact("from 4.12 rpm-ostree pulls the OS, without the daemon's proxy variables", until=(4, 12))
TAG_MIRRORS = Fact("up to 4.12 there is no ImageTagMirrorSet", (4, 13))
REFUSED_AT_RENDER = Fact("up to 4.15 only a daemon refuses what no running node can take", (4, 16))
ENABLEMENT_IS_VALIDATED = Fact("up to 4.17 no daemon minds whether a unit is enabled", (4, 18))
