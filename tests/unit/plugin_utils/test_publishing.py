import errno
import os

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils._publishing import write_reports
from tests.unit.plugin_utils.reports.reports import report_of, stuck


def test_an_earlier_report_does_not_outlive_a_full_disk(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for name in ("prod", "other"):
        write_reports(report_of(name), str(tmp_path))
    monkeypatch.setattr(os, "mkdir", full)
    with pytest.raises(InputError, match="No space left"):
        write_reports(stuck("prod"), str(tmp_path))
    assert {path.stem for path in tmp_path.iterdir()} == {"other"}
