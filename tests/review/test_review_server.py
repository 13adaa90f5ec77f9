import os
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from uuid import uuid4

import httpx
from review.ledgers import assert_profiles_hold_just_their_labels, lenient, sql, truths
from review.serving import serving
from support import run


def client(address, **headers):
    origin, _, token = address.partition("?token=")
    return httpx.Client(
        base_url=origin, headers={"Authorization": f"Bearer {token}"} | headers, trust_env=False, timeout=60
    )


def test_only_this_computers_own_page_with_the_token_is_answered(state, address):
    url = urlsplit(address)
    assert url.hostname == "127.0.0.1"
    answer = {"tab": "a", "field": 3, "seen": 0, "text": "1"}
    refused = [
        (401, {"Authorization": ""}),
        (401, {"Authorization": "Bearer wrong"}),
        (403, {"Host": f"rebound.example:{url.port}"}),
        (403, {"Host": f"localhost.example:{url.port}"}),
        (403, {"Origin": "http://elsewhere.example"}),
        (403, {"Origin": "null"}),
        (403, {"Origin": "http://127.0.0.1"}),
        (403, {"Sec-Fetch-Site": "cross-site"}),
        (403, {"Sec-Fetch-Site": "same-site"}),
    ]
    with client(address) as own:
        for status, headers in refused:
            for path in ("/", "/api/fields/1", "/api/pages/1", "/api/grid", "/api/dashboard"):
                assert own.get(path, headers=headers).status_code == status, (path, headers)
            assert own.post("/api/verify", json=answer, headers=headers).status_code == status
        assert sql(state, "SELECT * FROM changes") == []
        page = own.get(address, headers={"Authorization": "", "Host": "localhost:9"})  # as through a tunnel
        assert page.status_code == 200 and "set-cookie" not in page.headers
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert own.post("/api/verify", json=answer).json()["outcome"] == "corrected"


def test_bad_requests_get_a_message_and_change_nothing(state, address):
    answer, bench = {"tab": "a", "field": 3, "seen": 0, "text": "1"}, f"/api/editor/{uuid4()}"
    with client(address) as own:
        replies = [
            own.get("/api/fields/999"),
            own.get(f"/api/fields/{2**70}"),
            own.get("/api/pages/999"),
            own.post("/api/undo", json={"tab": "a", "change": 1}),
            own.post("/api/verify", json=answer | {"text": "seven"}),
            own.post("/api/verify", json=answer | {"text": "7" * 20_000}),
            own.post(f"{bench}/start", json=[]),
            own.post(f"{bench}/start", json=[str(state / "ledger.sqlite")]),
            own.post(f"{bench}/file", params={"name": ".."}, content=b"x"),
            own.post(f"{bench}/try", content=b"no image"),
        ]
    assert all(reply.status_code in (400, 422) and reply.json()["detail"] for reply in replies), replies
    assert sql(state, "SELECT * FROM changes") == []


def test_reviewers_who_work_at_once_never_get_the_same_field(state, address, survey):
    lenient(state)

    def work(tab):
        done = []
        with client(address) as own:
            reply = own.post("/api/next", json={"tab": tab}).json()
            while item := reply["item"]:
                done.append(number := item["field"])
                answer = {"tab": tab, "field": number, "after": number, "seen": item["seen"]}
                reply = (
                    own.post("/api/verify", json=answer | {"text": truths(survey)[number]}).raise_for_status().json()
                )
        return done

    with ThreadPoolExecutor() as pool:
        done = [number for own in pool.map(work, "abc") for number in own]
    assert len(done) == len(set(done)) < 36
    assert sql(state, "SELECT * FROM waiting") == []
    assert_profiles_hold_just_their_labels(state)


def test_a_new_folder_is_served_and_uploads_do_not_outlive_the_server(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with serving(tmp_path / "new") as address, client(address) as own:
        assert own.post("/api/next", json={"tab": "a"}).json() == {"item": None, "waiting": 0}
        assert own.get("/api/grid").json()["tiles"] == []
        own.post(f"/api/editor/{uuid4()}/file", params={"name": "../../blank.png"}, content=b"x")
        assert [len(path.relative_to(scratch).parts) for path in tmp_path.rglob("blank.png")] == [3]
    assert list(scratch.iterdir()) == []


def test_a_port_in_use_is_named(state):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in run("review", "--state", state, "--port", port, status=2).stderr.decode()


def test_scripts_and_styles_keep_their_types_whatever_the_system_calls_them(tmp_path, monkeypatch):
    wrong = "import mimetypes\nfor suffix in ('.js', '.css', '.html'): mimetypes.add_type('text/plain', suffix)"
    (tmp_path / "sitecustomize.py").write_text(wrong)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with serving(tmp_path / "state") as address, client(address) as own:
        types = [own.get(path).headers["content-type"] for path in ("/", "/static/style.css", "/static/main.js")]
    assert [kind.split(";")[0] for kind in types] == ["text/html", "text/css", "text/javascript"]
