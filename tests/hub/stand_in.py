"""A loopback stand-in for the Hugging Face Hub: as much of it as the real clients use to publish and download."""

import base64
import hashlib
import json
import re
import shutil
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.hub.card_rules import card_errors

USER, ORGANISATION = "tester", "team"
WRITE_TOKEN, READ_TOKEN, NARROW_TOKEN = "hf_dummy_write", "hf_dummy_read", "hf_dummy_narrow"
_TOKENS = {
    WRITE_TOKEN: {"role": "write"},
    READ_TOKEN: {"role": "read"},
    NARROW_TOKEN: {"role": "fineGrained", "fineGrained": {"scoped": [{"permissions": ["repo.content.read"]}]}},
}
_LFS_SUFFIXES = (".safetensors", ".onnx", ".parquet", ".gz")
_API = r"/api/(?P<kind>model|dataset|space)s/(?P<name>[^/]+/[^/]+)"
_SITE = r"/(?:(?P<kind>dataset|space)s/)?(?P<name>[^/]+/[^/]+)"


class Refusal(Exception):  # noqa: N818
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


def _not_found(what):
    return Refusal(404, f"{what} not found", {"X-Error-Code": f"{what}NotFound"})


@dataclass(frozen=True)
class Blob:
    file: Path
    oid: str
    lfs: bool

    def entry(self, path):
        entry = {"type": "file", "path": path, "size": self.file.stat().st_size, "oid": self.oid}
        if self.lfs:  # Git holds a pointer, whose id says nothing of the content.
            entry |= {"oid": "0" * 40, "lfs": {"oid": self.oid, "size": entry["size"], "pointerSize": 130}}
        return entry


@dataclass
class Repo:
    id: str
    private: bool = False
    hardware: str | None = None
    secrets: dict = field(default_factory=dict)
    commits: dict = field(default_factory=dict)  # Each commit's files by path, oldest first.

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((self.id, len(self.commits), files)).encode()).hexdigest()] = files

    def at(self, revision):
        revision = self.head if revision in (None, "main") else revision
        if revision not in self.commits:
            raise _not_found("Revision")
        return revision, self.commits[revision]


class StandIn(ThreadingHTTPServer):
    """`faults` maps a pattern of "METHOD /path" to a Refusal, or to None for a dropped connection."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.folder = f"http://127.0.0.1:{self.server_port}", folder
        self.repos, self.requests, self.faults = {}, [], {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        shutil.rmtree(self.folder)

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith(("GET", "HEAD"))]

    def store(self, content):
        oid = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        (self.folder / oid).write_bytes(content)
        return Blob(self.folder / oid, oid, lfs=False)

    def mirror(self, kind, name, folder):
        """Serve a local folder as somebody's public repo."""
        files = {}
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            with path.open("rb") as file:
                oid = hashlib.file_digest(file, "sha256").hexdigest()
            files[path.relative_to(folder).as_posix()] = Blob(path, oid, lfs=True)
        self.repos[kind, name] = Repo(name)
        self.repos[kind, name].commit(files)

    def environment(self, home, token=None):
        """Return the variables that point a new process here and nowhere else, with its cache in `home`."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN": token or "",
            "HUGGING_FACE_HUB_TOKEN": "",
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "GRADIO_ANALYTICS_ENABLED": "False",
            "NO_PROXY": "127.0.0.1",
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        self.hub, path = self.server, unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = f"{self.command} {path}"
        self.hub.requests.append(request)
        try:
            for pattern, fault in self.hub.faults.items():
                if re.search(pattern, request):
                    if fault is None:
                        return None
                    raise fault
            for pattern, route in _ROUTES.items():
                if match := re.fullmatch(pattern, request):
                    return self._route(route, match.groupdict())
            raise Refusal(404, "No such route")
        except Refusal as refusal:
            headers = {"X-Error-Message": refusal.message, **refusal.headers}
            return self._reply({"error": refusal.message}, refusal.status, headers)

    do_GET = do_HEAD = do_POST = do_PUT = _serve  # noqa: N815

    def _route(self, route, values):
        if self.command == "POST" and route is not Handler.paths_info and self.token != WRITE_TOKEN:
            raise Refusal(403 if self.token in _TOKENS else 401, "This needs a write token")
        if "name" in values:
            repo = self.hub.repos.get((values.pop("kind") or "model", values.pop("name")))
            if repo is None or (repo.private and self.token not in _TOKENS):
                raise _not_found("Repo") if self.token else Refusal(401, "Invalid username or password.")
            values["repo"] = repo
        if (content := route(self, **values)) is not None:
            self._reply(content)

    def _start(self, status, size, headers):
        self.send_response(status)
        for name, value in {"Content-Length": size, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _reply(self, content, status=200, headers=None):
        body = json.dumps(content).encode()
        self._start(status, len(body), {"Content-Type": "application/json", **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def whoami(self):
        if self.token not in _TOKENS:
            raise Refusal(401, "Invalid credentials in Authorization header")
        orgs = [{"name": ORGANISATION, "roleInOrg": "write"}, {"name": "onlookers", "roleInOrg": "read"}]
        return {"name": USER, "orgs": orgs, "auth": {"accessToken": _TOKENS[self.token]}}

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        reply = {"url": f"{self.hub.url}/{'' if kind == 'model' else f'{kind}s/'}{name}"}
        if (kind, name) in self.hub.repos:
            return self._reply(reply, 409)
        repo = self.hub.repos[kind, name] = Repo(name, asked.get("visibility") == "private", asked.get("hardware"))
        repo.commit({".gitattributes": self.hub.store(b"*.safetensors filter=lfs\n")})
        return reply

    def validate(self):
        asked = json.loads(self.body)
        errors = [{"message": error} for error in card_errors(asked["content"], asked["repoType"])]
        self._reply({"errors": errors, "warnings": []}, 400 if errors else 200)

    def info(self, repo, revision):
        sha, files = repo.at(revision)
        return {"id": repo.id, "sha": sha, "private": repo.private, "siblings": [{"rfilename": f} for f in files]}

    def _entries(self, repo, revision):
        files = repo.at(revision)[1]
        folders = {folder.as_posix() for path in files for folder in Path(path).parents[:-1]}
        entries = {folder: {"type": "directory", "path": folder, "oid": "0" * 40} for folder in sorted(folders)}
        return entries | {path: blob.entry(path) for path, blob in files.items()}

    def tree(self, repo, revision, folder):
        entries, deep = self._entries(repo, revision), "recursive=true" in self.path.lower()
        if folder and folder not in entries:
            raise _not_found("Entry")
        root = Path(folder or ".")
        return [entry for path, entry in entries.items() if root in Path(path).parents[: None if deep else 1]]

    def paths_info(self, repo, revision):
        asked = re.findall(r"paths=([^&]*)", self.body.decode())
        return [entry for path, entry in self._entries(repo, revision).items() if path in map(unquote, asked)]

    def history(self, repo):
        details = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "title": "", "message": ""}
        return [{"id": sha, **details} for sha in reversed(repo.commits)]

    def resolve(self, repo, revision, path):
        sha, files = repo.at(revision)
        if path not in files:
            raise Refusal(404, "Entry not found", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha})
        self._start(200, files[path].file.stat().st_size, {"ETag": f'"{files[path].oid}"', "X-Repo-Commit": sha})
        if self.command == "GET":
            with files[path].file.open("rb") as file:
                self.connection.sendfile(file)

    def preupload(self, repo):
        def mode(path, size, sample):
            lfs = path.endswith(_LFS_SUFFIXES) or size > 10_000_000
            oid = repo.files[path].oid if path in repo.files else None
            return {"path": path, "uploadMode": "lfs" if lfs else "regular", "shouldIgnore": False, "oid": oid}

        return {"files": [mode(**file) for file in json.loads(self.body)["files"]]}

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if not (self.hub.folder / item["oid"]).exists():
                item["actions"] = {"upload": {"href": f"{self.hub.url}/lfs/{item['oid']}"}}
        return {"objects": objects}

    def put(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "The content does not match its id")
        (self.hub.folder / oid).write_bytes(self.body)
        return {}

    def commit(self, repo):
        files = dict(repo.files)
        for line in map(json.loads, self.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "header" and value.get("parentCommit", repo.head) != repo.head:
                raise Refusal(412, "A commit has happened since")
            if key == "file":
                files[value["path"]] = self.hub.store(base64.b64decode(value["content"]))
            elif key == "lfsFile":
                files[value["path"]] = Blob(self.hub.folder / value["oid"], value["oid"], lfs=True)
            elif key == "deletedFile":
                del files[value["path"]]
        if not all(blob.file.exists() for blob in files.values()):
            raise Refusal(400, "An LFS file was never uploaded")
        repo.commit(files)
        return {"commitUrl": f"{self.hub.url}/{repo.id}/commit/{repo.head}", "commitOid": repo.head}

    def runtime(self, repo):
        if self.command == "POST":
            repo.hardware = json.loads(self.body)["flavor"]
        return {"stage": "RUNNING", "hardware": {"current": repo.hardware, "requested": repo.hardware}}

    def secrets(self, repo):
        if self.command == "POST":
            secret = json.loads(self.body)
            repo.secrets[secret["key"]] = secret["value"]
        return {key: {} for key in repo.secrets}


_ROUTES = {
    r"GET /api/whoami-v2": Handler.whoami,
    r"POST /api/repos/create": Handler.create,
    r"POST /api/validate-yaml": Handler.validate,
    rf"GET {_API}(?:/revision/(?P<revision>[^/]+))?": Handler.info,
    rf"GET {_API}/tree/(?P<revision>[^/]+)(?:/(?P<folder>.+))?": Handler.tree,
    rf"POST {_API}/paths-info/(?P<revision>[^/]+)": Handler.paths_info,
    rf"GET {_API}/commits/main": Handler.history,
    rf"POST {_API}/preupload/main": Handler.preupload,
    rf"POST {_API}/commit/main": Handler.commit,
    rf"(?:GET|POST) {_API}/(?:runtime|hardware)": Handler.runtime,
    rf"(?:GET|POST) {_API}/secrets": Handler.secrets,
    rf"POST {_SITE}\.git/info/lfs/objects/batch": Handler.batch,
    r"PUT /lfs/(?P<oid>[0-9a-f]{64})": Handler.put,
    rf"(?:GET|HEAD) {_SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": Handler.resolve,
}
