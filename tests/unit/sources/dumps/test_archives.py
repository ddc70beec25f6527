import bz2
import gzip
import lzma
import os
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._sources import limits
from plugins.module_utils._sources.dumps.archives import members
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.unit.sources.dumps.samples import IMAGE, MCO, NODES, contents, log_path, must_gather, tar_of, write, zip_of

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
FILES = must_gather() | {log_path("machine-config-daemon-x1"): b"one\ntwo\n"}


def tgz_of(files):
    return gzip.compress(tar_of(files), mtime=0)


PACKERS = {
    "tar": tar_of,
    "gnu tar": lambda files: tar_of(files, tarfile.GNU_FORMAT),
    "gzip": tgz_of,
    "xz": lambda files: lzma.compress(tar_of(files), preset=0),
    "bzip2": lambda files: bz2.compress(tar_of(files)),
    "zip": zip_of,
}
WRAPPERS = {
    "ustar": lambda files: tar_of(files, tarfile.USTAR_FORMAT),
    "gzip with padding": lambda files: tgz_of(files) + bytes(50_000),
    "gzip twice": lambda files: gzip.compress(tgz_of(files)),
    "gzip in pieces": lambda files: gzip.compress(tar_of(files)[:999]) + gzip.compress(tar_of(files)[999:]),
    "reversed, below ./": lambda files: tar_of({"./" + name: files[name] for name in reversed(files)}),
    "zip from Windows": lambda files: zip_of({name.replace("/", "\\"): data for name, data in files.items()}),
    "tar from macOS": lambda files: tar_of(files | {f"{IMAGE}{NODES}._worker-0.yaml": b"\0\5\26\7"}),
    "in a zip": lambda files: zip_of({"case/mg.tar.gz": tgz_of(files), "case/notes.txt": b"Please help"}),
    "in a tar in a zip": lambda files: zip_of({"a.tar": tar_of({"mg.tgz": tgz_of(files)})}),
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return contents(read_dump(write(tmp_path_factory.mktemp("plain"), FILES)))


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "must-gather.gz"

    def saved(data):
        path.write_bytes(data)
        return path

    return saved


@pytest.mark.parametrize("pack", (PACKERS | WRAPPERS).values(), ids=PACKERS | WRAPPERS)
def test_the_format_is_told_by_content(pack, save, expected):
    assert contents(read_dump(save(pack(FILES)))) == expected


@pytest.mark.parametrize("pack", [tgz_of, zip_of])
def test_an_archive_alone_in_a_folder(pack, tmp_path, expected):
    assert contents(read_dump(write(tmp_path, {"attachment": pack(FILES)}))) == expected
    assert os.listdir(tmp_path) == ["attachment"]


def test_an_unpacked_dump_counts_before_the_archive_beside_it(tmp_path):
    snapshot = read_dump(write(tmp_path, FILES | {"later.tar.gz": tgz_of(FILES)}))
    assert "later.tar.gz" in snapshot.gaps["other files"]


def header(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("big")
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


def nested(pack, times):
    data = tar_of(FILES)
    for _ in range(times):
        data = pack(data)
    return data


REFUSED = {
    "several archives": (zip_of({"a.tgz": tgz_of(FILES), "b.tgz": tgz_of(FILES)}), "a.tgz and b.tgz.; pass one"),
    "zip in a zip": (zip_of({"a.zip": zip_of(FILES)}), "unpack the outer one first"),
    "zip with bzip2": (zip_of(FILES, zipfile.ZIP_BZIP2), "other than deflate"),
    "zstd": (b"\x28\xb5\x2f\xfd" + bytes(99), "zstd archives are not read; unpack it"),
    "cut inside a zip": (zip_of({"mg.tgz": tgz_of(FILES)[:-200]}), "mg.tgz: .*cut short"),
    "joined tars": (tar_of(FILES) * 2, "data follows its end"),
    "huge member": (header(1 << 50), "more than 64 GiB"),
    "huge path": (tar_of({"config/" * 1000 + "a": b""}), "longer than 4,096"),
    "huge header": (header(1 << 32, tarfile.XHDTYPE), "oversized header"),
    "endless headers": (header(0, tarfile.GNUTYPE_LONGNAME) * 5000, "damaged"),
    "endless number": (header(9999, tarfile.XHDTYPE) + b"1" * 10240, "damaged"),
    "negative size": (header(-512) + tar_of(FILES), "damaged"),
    "damaged later header": (header(0) + b"x" * 512 + bytes(1024), "damaged"),
    "endless padding": (tgz_of(FILES) + bytes(2 * limits.MIB), "padding and names exceed 1 MiB"),
    "zeros": (gzip.compress(bytes(limits.MIB)) * 2000, "neither an archive"),
    "letters": (gzip.compress(b"a" * limits.MIB) * 2000, "neither an archive"),
    "many layers": (nested(gzip.compress, 5), "compressed more than 4 times"),
    "many archives": (nested(lambda data: tar_of({"a.tar": data}), 4), "nested more than 3 deep"),
    "empty": (b"", "it is empty"),
    "unrelated": (tar_of({"a.txt": b"a", "b.json": b"{}"}), "no objects of the Machine Config Operator"),
}


@pytest.mark.parametrize(("data", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_path_and_the_cause(data, cause, save):
    with pytest.raises(InputError, match=f"must-gather.gz: .*{cause}"):
        read_dump(save(data))


@pytest.mark.parametrize("pack", [tgz_of, zip_of])
@pytest.mark.parametrize("limit", ["MEMBERS", "UNPACKED_BYTES", "PARSED_BYTES"])
def test_limits(pack, limit, save, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=r"more than|exceed"):
        read_dump(save(pack(FILES)))


def test_an_oversized_file_in_a_tree_is_a_gap(save):
    snapshot = read_dump(save(tar_of(FILES | {f"{IMAGE}{NODES}big.yaml": bytes(limits.OBJECT_BYTES + 1)})))
    assert "larger than 16 MiB" in snapshot.gaps["Node"]


def test_an_endless_list_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2 * limits.MIB)
    with pytest.raises(InputError, match="larger than 2 MiB"):
        read_dump(save(gzip.compress(b"items:\n" + b"- a\n" * 100_000) * 10_000))


def test_paths_that_are_no_dump(tmp_path):
    with pytest.raises(InputError, match="absent: no such file or directory"):
        read_dump(tmp_path / "absent")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="neither a file nor a folder"):
        read_dump(tmp_path / "pipe")


def test_links_are_followed_only_inside_the_folder(tmp_path):
    dump = write(tmp_path / "dump", FILES)
    for link, target in ((NODES + "worker-0.yaml", tmp_path / "outside"), (MCO + "machineconfigs", tmp_path / "mc")):
        (dump / IMAGE / link).rename(target)
        (dump / IMAGE / link).symlink_to(target)
    (dump / IMAGE / NODES / "master-0.yaml").rename(dump / "inside")
    (dump / IMAGE / NODES / "master-0.yaml").symlink_to(dump / "inside")
    (dump / "loop").symlink_to(dump)
    snapshot = read_dump(dump)
    assert (list(snapshot.nodes), snapshot.machine_configs) == (["master-0"], {})
    assert "link" in snapshot.gaps["Node"]
    assert not snapshot.complete & {kinds.NODE, kinds.MACHINE_CONFIG}


def test_a_link_in_a_tar_is_a_gap(tmp_path, save):
    link = tarfile.TarInfo(f"{IMAGE}{NODES}worker-1.yaml")
    link.type, link.linkname = tarfile.SYMTYPE, str(write(tmp_path, {"outside": b"kind: Node"}) / "outside")
    assert "link" in read_dump(save(link.tobuf() + tar_of(FILES))).gaps["Node"]


def test_a_tar_cut_between_two_files_is_refused(save):
    for blocks in range(1, len(tar_of(FILES).rstrip(b"\0")) // 512 + 2):
        with pytest.raises(InputError, match="cut short"):
            read_dump(save(tar_of(FILES)[: blocks * 512]))


@SEEDED
@given(st.sampled_from(["gzip", "xz", "bzip2", "zip"]), st.floats(0, 1, exclude_max=True))
def test_an_archive_that_is_cut_anywhere_is_refused(save, method, share):
    data = PACKERS[method](FILES)
    with pytest.raises(InputError):
        read_dump(save(data[: int(len(data) * share)]))


@SEEDED
@given(st.sampled_from(["gzip", "xz", "bzip2"]), st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_never_changes_the_result_silently(save, expected, method, share, flip):
    data = bytearray(PACKERS[method](FILES))
    data[int(len(data) * share)] ^= flip
    try:
        assert contents(read_dump(save(data))) == expected
    except InputError as refusal:
        assert "must-gather.gz" in str(refusal)


@SEEDED
@given(
    st.sampled_from(list(PACKERS)),
    st.dictionaries(st.from_regex(r"[a-z\u00e9 ]{1,120}(/[a-z]{1,9}){0,3}", fullmatch=True), st.binary(), min_size=1),
)
def test_any_files_come_out_as_they_went_in(save, method, files):
    found = {}
    for member in members(str(save(PACKERS[method](files)))):
        with member.open() as stream:
            found[member.name] = stream.whole(limits.FILE_BYTES)
    assert found == files
