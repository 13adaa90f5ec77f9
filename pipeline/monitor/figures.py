"""What the monitor knows about one writer."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from rapidfuzz.distance import Levenshtein

from samehand.pipeline.monitor.drift import Drift
from samehand.pipeline.monitor.error_rate import Count, Strata, error_rate
from samehand.pipeline.store.ledger import Row

TOP_CONFUSIONS = 5


@dataclass
class Counts:
    """Sums over a writer's fields."""

    fields: int = 0
    written: int = 0  # not read as empty
    review: int = 0  # sent to review on arrival
    waiting: int = 0  # in review now
    verified: int = 0
    errors: int = 0
    doubt: float = 0  # the errors that first confidences predict among the written fields
    strata: Strata = field(default_factory=Strata)
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, group: Row) -> None:
        """Counts a group of fields that are alike in all but confidence."""
        size, verified = group["size"], group["status"] == "verified"
        self.fields += size
        self.review += size * (group["first_status"] == "review")
        self.waiting += size * (group["status"] == "review")
        self.verified += size * verified
        self.errors += size * group["wrong"]
        if group["first_status"] != "empty":
            self.written += size
            self.doubt += group["doubt"]
        for count in self._strata_of(group):
            count.fields += size
            count.verified += size * verified
            count.errors += size * group["wrong"]
            count.doubt += 0 if verified else group["doubt"]

    def _strata_of(self, group: Row) -> list[Count]:
        if group["stratum"] == "accepted":
            return [self.strata.accepted, self.strata.audited] if group["audit"] else [self.strata.accepted]
        return [self.strata.rejected] if group["stratum"] == "review" else []

    def confuse(self, read: object, true: object) -> None:
        """Notes each character that a first reading got wrong. A missing or extra one is paired with ""."""
        if isinstance(read, str) and isinstance(true, str) and read:
            for edit in Levenshtein.editops(read, true):
                was = "" if edit.tag == "insert" else read[edit.src_pos]
                self.confusions[was, "" if edit.tag == "delete" else true[edit.dest_pos]] += 1


@dataclass
class Figures:
    """`writer` is None for the pages that name nobody."""

    writer: str | None
    pages: int = 0
    last_seen: float = 0
    counts: Counts = field(default_factory=Counts)
    drift: Drift = field(default_factory=Drift)

    def to_dict(self) -> dict[str, Any]:
        """As in a line of `monitor --json`."""
        counts, rate = self.counts, error_rate(self.counts.strata)
        return {
            "writer": self.writer,
            "pages": self.pages,
            "fields": counts.fields,
            "review_share": _share(counts.review, counts.fields),
            "waiting": counts.waiting,
            "verified": counts.verified,
            "errors": counts.errors,
            "error_rate": rate and round(rate[0], 6),
            "error_rate_interval": rate and [round(end, 6) for end in rate[1:]],
            "estimated_error_rate": _share(counts.doubt, counts.written),
            "confusions": [
                {"read": read, "true": true, "count": count}
                for (read, true), count in counts.confusions.most_common(TOP_CONFUSIONS)
            ],
            "drift_alerts": self.drift.count,
            "drift": [asdict(alert) for alert in self.drift.alerts],
            "last_seen": self.last_seen,
        }


def _share(part: float, whole: int) -> float:
    return round(part / whole, 6) if whole else 0.0
