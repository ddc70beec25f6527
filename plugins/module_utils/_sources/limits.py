"""Limits on input. Each is well above what a real cluster gives; docs/inputs.md lists them."""

from __future__ import annotations

MIB = 1 << 20

UNPACKED_BYTES = 64 << 30
MEMBERS = 1_000_000
# Layers of compression around one file, as when a browser gzips a .tar.gz again.
LAYERS = 4
# Archives inside one another, as when a ticket system zips an attachment.
ARCHIVE_DEPTH = 3
TAR_HEADER_BYTES = MIB
GZIP_PADDING_BYTES = MIB
PATH_LENGTH = 4096

FILE_BYTES = 256 * MIB
# A file in a tree that is named after one object. etcd holds about 1.5 MB per object.
OBJECT_BYTES = 16 * MIB
PARSED_BYTES = 512 * MIB
# Files that are rarely needed wait in memory up to here. The rest is read again if it is asked for.
SPARE_BYTES = 64 * MIB

DEPTH = 100
VALUES = 5_000_000
ALIASED_VALUES = 500_000

CONTROLLER_LOG_BYTES, CONTROLLER_LOG_LINES = 512 * 1024, 2000
DAEMON_LOG_BYTES, DAEMON_LOG_LINES = 32 * 1024, 200
