"""What only a change, or the wish to upgrade, brings to light."""

from __future__ import annotations

from ..subject import Subject
from .changes import CONTROL_PLANE_QUORUM_AT_RISK, MANIFEST_REFUSED
from .costs import CHANGE_TOO_COSTLY
from .target_release import UPGRADE_BLOCKED
from .unknown_fields import MANIFEST_FIELD_UNKNOWN

SUBJECT = Subject(
    other_ids=(
        CONTROL_PLANE_QUORUM_AT_RISK,
        MANIFEST_FIELD_UNKNOWN,
        MANIFEST_REFUSED,
        CHANGE_TOO_COSTLY,
        UPGRADE_BLOCKED,
    )
)
