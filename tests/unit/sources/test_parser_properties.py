"""Seeded properties of the readers of data URLs, selectors and secret-bearing text."""

import base64
import gzip
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.redaction import scrub_text
from plugins.module_utils._kube.selectors import selects
from plugins.module_utils._mco.ignition.files import MAX_FILE_BYTES, decode_source, encode_source
from tests.fuzz.readers import READERS
from tests.fuzz.run import fuzz

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
WORDS = st.sampled_from(["a", "b", "c"])
LABELS = st.dictionaries(WORDS, WORDS | st.just(""))
EXPRESSIONS = st.fixed_dictionaries(
    {"key": WORDS, "operator": st.sampled_from(["In", "NotIn"]), "values": st.lists(WORDS, min_size=1)}
) | st.fixed_dictionaries({"key": WORDS, "operator": st.sampled_from(["Exists", "DoesNotExist"])})
OPPOSITE = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}


@SEEDED
@given(st.binary())
def test_every_spelling_of_a_data_url_gives_the_bytes_back(data):
    assert decode_source(encode_source(data)) == data
    assert decode_source("data:," + quote(data)) == data
    assert decode_source("data:;base64," + quote(base64.encodebytes(data))) == data


@SEEDED
@given(st.lists(st.binary(), min_size=1, max_size=3))
def test_gzip_streams_are_joined(pieces):
    assert decode_source(encode_source(b"".join(map(gzip.compress, pieces))), "gzip") == b"".join(pieces)


@SEEDED
@given(st.binary(), st.floats(0, 1, exclude_max=True))
def test_a_gzip_body_that_is_cut_short_is_refused(data, share):
    packed = gzip.compress(data)
    with pytest.raises(InputError, match="not valid gzip"):
        decode_source(encode_source(packed[: int(len(packed) * share)]), "gzip")


def test_a_gzip_bomb_is_refused():
    bomb = gzip.compress(bytes(MAX_FILE_BYTES // 64)) * 1000
    with pytest.raises(InputError, match="larger than 64 MiB"):
        decode_source(encode_source(bomb), "gzip")


@SEEDED
@given(EXPRESSIONS, LABELS)
def test_an_expression_and_its_opposite_never_agree(expression, labels):
    opposite = {**expression, "operator": OPPOSITE[expression["operator"]]}
    assert selects({"matchExpressions": [expression]}, labels) != selects({"matchExpressions": [opposite]}, labels)


@SEEDED
@given(LABELS, st.lists(EXPRESSIONS, max_size=3), LABELS)
def test_a_selector_is_the_conjunction_of_its_terms_and_an_empty_one_selects_nothing(wanted, expressions, labels):
    each = [selects({"matchExpressions": [expression]}, labels) for expression in expressions]
    expected = bool(wanted or expressions) and wanted.items() <= labels.items() and all(each)
    assert selects({"matchLabels": wanted, "matchExpressions": expressions}, labels) == expected


@SEEDED
@given(
    st.sampled_from(["http://{}@proxy:3128", "HTTPS_PROXY={}@proxy", 'Get "https://{}@[fd00::1]:8443/v2/": timeout']),
    st.sampled_from(["me", "me@example.com", "CORP\\me", ""]),
    st.text("a1!#%:?+=/").map("p{}".format) | st.text("a1@:"),
)
def test_a_url_password_is_masked_whatever_it_holds(place, user, password):
    assert scrub_text(place.format(f"{user}:{password}SECRET")) == place.format(f"{user}:****")


@pytest.mark.parametrize(
    "text",
    [
        "docker://registry.example.com:5000/ocp/release@sha256:" + "1" * 64,
        "docker://busybox:latest@sha256:" + "1" * 64,
        "https://api.example.com:6443/apis?user=me@example.com",
    ],
)
def test_ports_and_digests_are_not_passwords(text):
    assert scrub_text(text) == text


def test_a_short_password_is_masked_but_not_a_registrys_complaint():
    assert scrub_text("password: abc") == "password: ****"
    assert scrub_text("invalid username/password: unauthorized").endswith("unauthorized")


@pytest.mark.parametrize("reader", READERS)
def test_a_sample_of_the_fuzzing_run(reader):
    tally = fuzz(reader, seed=1, count=150)
    assert (tally.tried, tally.failures) == (150, [])
