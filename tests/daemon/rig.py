"""A real daemon to test and measure, and cheap pages to give it."""

import io
import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress
from functools import cache

import numpy as np
import psutil
from PIL import Image
from support import COMMAND, crop

from samehand.pipeline.store.ledger import Ledger

PATIENCE = 180  # only a failing test waits this long


@cache
def _crop(number):
    return crop(f"{number * 7919 % 10**5:05}", number)


def page(number, height=None):
    """A small page, unlike any other. Only a few hundred are drawn; the rest differ in their margins."""
    grey, turn = _crop(number % 200), number // 200
    below = height - len(grey) if height else turn % 20
    return np.pad(grey, ((0, below), (0, turn // 20)), "edge")


def encoded(*pages, kind="PNG"):
    """A file's contents."""
    file, (first, *rest) = io.BytesIO(), map(Image.fromarray, pages)
    first.save(file, kind, **({"save_all": True, "append_images": rest} if rest else {}))
    return file.getvalue()


def drop(path, data):
    """Makes the file appear whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(".dropping").write_bytes(data)
    return path.with_name(".dropping").rename(path)


def until(condition, patience=PATIENCE, pause=0.03):
    """Waits for the condition, and returns its value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value


def stored(state):
    """Every result and profile in a state folder."""
    with Ledger(state) as ledger:
        profiles = dict(ledger.db.execute("SELECT writer, data FROM profiles").fetchall())
        return [result.to_dict() for result in ledger.results()], profiles


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


class Daemon:
    """`samehand serve` on folders of its own. Keywords are settings."""

    def __init__(self, folder, *flags, env=None, **settings):
        self.inbox, self.state, self.outbox = folder / "inbox", folder / "state", folder / "outbox"
        self.inbox.mkdir(parents=True, exist_ok=True)
        settings = {"inbox": "inbox", "state": "state", "outbox": "outbox", "jobs": 1, "settle": 0.1} | settings
        self.config = folder / "settings.toml"
        self.config.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items() if v is not None))
        self.flags, self.env, self.log = flags, env, []

    def start(self):
        command = [*COMMAND, "serve", "--config", self.config, *self.flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=self.env)
        self.reader = threading.Thread(target=self._keep_log, args=[self.process.stderr])
        self.reader.start()
        return self

    def _keep_log(self, stream):
        with stream:
            for line in stream:
                self.log.append(line)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        self.reader.join(PATIENCE)  # the pipe closes only when every worker has gone too
        assert not self.reader.is_alive(), "a worker outlived the coordinator"
        assert status == (-how if how == signal.SIGKILL else 0) and not self.said("Traceback"), "".join(self.log)

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
            print("".join(self.log))
        elif self.process.poll() is None:
            self.stop()

    def said(self, words):
        return sum(words in line for line in self.log)

    def status(self):
        """What this very process last reported, or None."""
        assert self.process.poll() is None, "".join(self.log)
        with suppress(FileNotFoundError):
            status = json.loads((self.state / "status.json").read_text())
            return status if status["pid"] == self.process.pid else None

    def workers(self):
        return (self.status() or {}).get("workers", [])

    def count(self):
        """The results so far."""
        assert self.process.poll() is None, "".join(self.log)
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{self.state}/ledger.sqlite?mode=rw", uri=True)) as db,
        ):
            return db.execute("SELECT count(*) FROM pages").fetchone()[0]
        return 0

    def reach(self, count, pause=0.03):
        """Waits for this many results, for as long as more keep coming."""
        while (before := self.count()) < count:
            until(lambda: self.count() > before, pause=pause)

    def results(self, count):
        """Waits for this many results, and returns them."""
        self.reach(count)
        return stored(self.state)[0]

    def sent(self):
        return [json.loads(path.read_text()) for path in sorted(self.outbox.glob("*.json"))]


def fill_inbox(inbox, pages, writers):
    """Mostly single pages, with some TIFFs of three, some pages twice and some broken files."""
    number = 0
    while number < pages:
        name = inbox / f"w{number % writers}" / f"{number:05}"
        if number % 17 == 5 and number + 3 <= pages:
            drop(name.with_suffix(".tif"), encoded(*map(page, range(number, number + 3)), kind="TIFF"))
            number += 2
        elif number % 41 == 40:
            drop(name.with_suffix(".png"), b"this is no image")
        else:
            drop(name.with_suffix(".png"), encoded(page(number - writers if number % 23 == 22 else number)))
        number += 1


def torment(daemon, pages, kills, seed):
    """Kills workers and coordinators at random while the pages go through, with one hang and one full disk.

    Returns how many of each were killed while pages were still unread.
    """
    rng, killed = random.Random(seed), {"worker": 0, "coordinator": 0}
    daemon.reach(1, 0.005)
    _fill_the_disk(daemon)
    daemon.reach(daemon.count() + 1, 0.005)
    os.kill(_children(daemon)[0], signal.SIGSTOP)
    until(lambda: daemon.said("took over"))
    for kill in range(kills):
        daemon.reach(min(max(daemon.count() + 1, 0.8 * pages * kill / kills), pages), 0.005)
        time.sleep(rng.uniform(0, 0.01))
        victim = "coordinator" if kill % 3 == 2 else "worker"
        killed[victim] += daemon.count() < pages
        if victim == "coordinator":
            daemon.stop(signal.SIGKILL)
            daemon.start()
        else:
            os.kill(rng.choice(until(lambda: _children(daemon))), signal.SIGKILL)
    return killed


def _children(daemon):
    with suppress(psutil.NoSuchProcess):
        return [child.pid for child in psutil.Process(daemon.process.pid).children() if child.status() != "zombie"]


def _fill_the_disk(daemon):
    """With a file size limit of zero, every write fails as it would on a full disk."""
    limit = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, limit[1]))
    until(lambda: daemon.said("cannot store results"))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limit)
