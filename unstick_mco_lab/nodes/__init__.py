"""The lab's nodes: a folder for a disk, a stand-in daemon and kubelet, and a real sshd."""

from .fleet import Machines

__all__ = ["Machines"]
