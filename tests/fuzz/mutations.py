"""Random changes to bytes and to JSON values."""

import copy

TOKENS = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t\"'\\{}[]:,&*!|>%@#-"),
    *(b"\n---\n", b": ", b"&a ", b"*a", b"<<: ", b"? ", b"!!int ", b"\\ud800", b"\\U99999999", b"\xef\xbb\xbf", b"%zz"),
    *(b"9" * 5000, b"1e999", b"NaN", b"null", b"://", b"_proxy=", b"password: ", b"-----BEGIN ", b"\x1f\x8b\x08"),
]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "x",
    "List",
    "0001-01-01T00:00:00+14:00",
    [],
    [None],
    [[]],
    {},
    {"": {}},
]


def mutate_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randint(0, len(data))
        end = min(len(data), start + rng.choice((1, 2, 8, 64, 512)))
        data[start:end] = rng.choice(
            (
                b"",
                rng.randbytes(end - start),
                rng.choice(TOKENS),
                rng.choice(TOKENS) + data[start:end],
                data[start:end] * rng.choice((2, 50)),
            )
        )
    return bytes(data[: rng.randint(0, len(data))] if rng.random() < 0.1 else data)


def repeat_a_piece(rng, data, size=50_000):
    """A long text of one short piece, which is what makes a regular expression backtrack."""
    start = rng.randrange(len(data))
    piece = rng.choice((data[start : start + rng.randint(1, 24)], rng.choice(TOKENS) + rng.choice(TOKENS)))
    return data[: rng.choice((0, start))] + piece * (size // len(piece))


def mutate_value(rng, value):
    """A copy in which a few values have another type, or are gone."""
    holder = [copy.deepcopy(value)]
    for _ in range(rng.choice((1, 2, 5))):
        parent, key = holder, 0
        while isinstance(parent[key], (dict, list)) and parent[key] and rng.random() < 0.85:
            parent = parent[key]
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if parent is not holder and rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return holder[0]
