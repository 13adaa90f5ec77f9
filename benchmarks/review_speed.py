"""How soon the review page shows the next field, in Chromium, with a large state folder.

    python benchmarks/review_speed.py [FIELDS]

The demo's pages are read, and copied within the ledger until it holds FIELDS (100,000). One in fifty
is an audit that has been checked, and all the others await review.
The time runs from the key going down to the end of the frame that shows the next crop. After Enter, that covers
the correction, a full batch of rereads, and the commit.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import samehand
from samehand.pipeline.evaluation.demo import make_scans
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.terminal import print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from review.ledgers import STRICT, lenient
from review.serving import chromium, serving

PRESSES = 60
STOPWATCH = """() => { window.lap = new Promise((resolve) => addEventListener("keydown", (key) => {
    const watcher = new MutationObserver(async () => {
      watcher.disconnect();
      await document.querySelector(".crop img").decode();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
    });
    watcher.observe(document.querySelector(".card"), { attributeFilter: ["data-field"] });
  }, { once: true, capture: true })) }"""


def multiply(state, wanted):
    """Copies the stored pages, with their fields and inks, until there are enough fields."""
    with Ledger(state) as ledger, ledger.transaction():
        pages, fields = (ledger.one(f"SELECT count(*) FROM {table}") for table in ("pages", "fields"))
        for copy in range(1, -(-wanted // fields)):
            by_page, by_field = copy * pages, copy * fields
            for table, count, changed in (
                ("pages", pages, {"number": f"number + {by_page}", "id": f"id || '-{copy}'"}),
                ("fields", fields, {"number": f"number + {by_field}", "page": f"page + {by_page}"}),
                ("inks", fields, {"field": f"field + {by_field}", "taught_at": "NULL"}),
            ):
                names = [column["name"] for column in ledger.db.execute(f"PRAGMA table_info({table})")]
                columns = ", ".join(changed.get(name, name) for name in names)
                ledger.db.execute(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE rowid <= {count}")
        ledger.db.execute(
            "UPDATE fields SET audit = 1, first_status = 'accepted', status = 'verified' WHERE number % 50 = 0"
        )
        return ledger.one("SELECT count(*) FROM fields")


def laps(page, key):
    """Milliseconds for each of several presses."""
    for _ in range(PRESSES):
        page.wait_for_timeout(150)  # nobody reads a field faster
        page.evaluate(STOPWATCH)
        page.keyboard.press(key)
        yield page.evaluate("() => window.lap")


def opening(page, view, shown):
    """Milliseconds until a view is there, for its first opening and its second."""
    for _ in range(2):
        start = time.perf_counter()
        page.click(f"nav [href='#{view}']")
        page.wait_for_selector(shown)
        yield round(1000 * (time.perf_counter() - start))
        page.click("nav [href='#queue']")


def main(wanted):
    with tempfile.TemporaryDirectory() as scratch:
        folder, state = Path(scratch), Path(scratch) / "state"
        make_scans(folder)
        samehand.read(
            folder / "scans", form=folder / "survey.toml", writer_from="folder", state=state, max_error=STRICT
        )
        stored = multiply(state, wanted)
        with serving(state) as address, chromium() as browser:
            page = browser.new_page()
            page.goto(address)
            page.wait_for_selector(".crop img")
            times = {
                "skip": list(laps(page, "PageDown")),
                "confirm; its rereads settle nothing": list(laps(page, "Enter")),
            }
            lenient(state)
            times["confirm; its rereads settle all they can"] = list(laps(page, "Enter"))
            rows = [(name, *np.percentile(own, [50, 95, 100]).round().astype(int)) for name, own in times.items()]
            print_table(("key", "median ms", "95%", "worst"), rows, f"The next field, of {stored:,}")
            rows = [
                (view, *opening(page, view, shown))
                for view, shown in (("grid", ".tiles img"), ("dashboard", "tbody tr"))
            ]
            print_table(("view", "first ms", "again"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
