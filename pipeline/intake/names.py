"""Which of the names in a folder are scans, and the order that they are taken in."""

import re
from pathlib import PurePath

# What is commonly kept beside scans. Anything else in a folder is tried, so that no page is passed over.
NOT_SCANS = {".csv", ".db", ".ini", ".json", ".jsonl", ".log", ".md", ".toml", ".tsv", ".txt", ".xlsx", ".xml"}
# Where file servers and operating systems keep thumbnails, snapshots and deleted files.
SYSTEM_FOLDERS = re.compile(
    r"\..*|@(eadir|tmp|sharebin|recycle|recently-snapshot|__thumb)|#(recycle|snapshot)|~snapshot|\$recycle\.bin"
    r"|recycler|system volume information|network trash folder|temporary items|lost\+found|__macosx",
    re.IGNORECASE,
)


def is_scan(name: str) -> bool:
    """Whether a file met in a folder is to be read."""
    return not name.startswith(".") and PurePath(name).suffix.lower() not in NOT_SCANS


def may_hold_scans(name: str) -> bool:
    """Whether a folder met in a folder is to be entered."""
    return not SYSTEM_FOLDERS.fullmatch(name)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that compares runs of digits as numbers, so that scan2 comes before scan10."""
    parts = re.split(r"([0-9]{1,100})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
