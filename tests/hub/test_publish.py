import shutil

import pytest
from huggingface_hub import HfApi

from conceptx_hub import ConceptXError
from conceptx_hub.hub import space
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.manifest import STARTER
from tests.commands import run
from tests.hub.stand_in import NARROW_TOKEN, ORGANISATION, READ_TOKEN, WRITE_TOKEN, Refusal

LIGHT = ("--only", "concept,target,genderbias,space")
DATASET = ("--only", "genderbias")
SPACE = ("space", "tester/conceptx-space")
TARGET = ("model", "tester/conceptx-target")


@pytest.fixture(autouse=True)
def _still_package(tmp_path_factory, monkeypatch):
    """Stage a small copy of the package, which no edit to the checkout can change between two publishes."""
    package = tmp_path_factory.mktemp("package") / "conceptx_hub"
    package.mkdir()
    shutil.copy(space._PACKAGE / "__init__.py", package)
    monkeypatch.setattr(space, "_PACKAGE", package)


def contents(repo):
    return {path: blob.file.read_bytes() for path, blob in repo.files.items() if path != ".gitattributes"}


def test_a_dry_run_needs_no_token_and_stages_what_is_uploaded(publish, hub, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        publish(*LIGHT, "--dry-run", tmp_path / "staged")
    assert not hub.requests

    printed = publish(*LIGHT)
    assert f"uploaded   {hub.url}/spaces/tester/conceptx-space" in printed.splitlines()
    assert len(hub.repos) == len(list((tmp_path / "staged").iterdir())) == 4
    for repo in hub.repos.values():
        folder = tmp_path / "staged" / repo.id.partition("/")[2]
        staged = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
        assert contents(repo) == staged
        assert len(repo.commits) == 2
        assert not repo.private

    hub.requests.clear()
    assert [line.split()[0] for line in publish(*LIGHT).splitlines()] == ["unchanged"] * 4
    assert not hub.writes


@pytest.mark.parametrize("step", ["POST .*target.*/preupload", "POST .*target.*/batch", "POST .*target/commit"])
def test_a_second_run_completes_a_publish_that_was_cut_off(publish, hub, waits, step):
    hub.faults[step] = None
    with pytest.raises(ConceptXError, match=r"conceptx-target: the connection .* dropped.* run the same command again"):
        publish(*LIGHT)
    assert not contents(hub.repos[TARGET])
    assert "model.safetensors" in contents(hub.repos["model", "tester/conceptx-concept"])

    hub.faults.clear()
    assert [line.split()[0] for line in publish(*LIGHT).splitlines()] == ["unchanged", *["uploaded"] * 3]
    assert [len(repo.commits) for repo in hub.repos.values()] == [2] * 4


@pytest.mark.parametrize(
    ("step", "fault", "advice"),
    [
        ("PUT /lfs", None, "connection to the Hub failed"),
        ("whoami", None, "Cannot check the token: the connection"),
        ("whoami", Refusal(429, "Slow down"), "rate limit.*Wait a few minutes"),
        ("/commit/", Refusal(429, "Slow down", {"Retry-After": 90}), "rate limit.*Wait 90 seconds"),
        ("PUT /lfs", Refusal(429, "Slow down", {"RateLimit": '"api";r=0;t=55'}), "rate limit.*Wait 55 seconds"),
        ("/create", Refusal(402, "Storage is full"), r"402 \(Storage is full\).*change the plan"),
        ("/create", Refusal(403, "No rights"), r"403 \(No rights\).*write token"),
        ("/commit/", Refusal(503, "Back soon"), "503.*run the same command again"),
        ("/commit/", Refusal(412, "Moved on"), "someone changed the repo"),
    ],
)
def test_a_failure_gets_one_line_that_says_what_to_do(publish, hub, waits, step, fault, advice):
    hub.faults[step] = fault
    with pytest.raises(ConceptXError, match=advice) as refusal:
        publish(*DATASET)
    assert "\n" not in str(refusal.value)
    assert WRITE_TOKEN not in str(refusal.value)
    assert not any(map(contents, hub.repos.values()))


@pytest.mark.parametrize("status", [402, 403])
def test_a_refused_space_names_the_plan(publish, hub, status):
    publish("--only", "target,concept")
    hub.faults["/create"] = Refusal(status, "Subscribe to host a Space")
    with pytest.raises(ConceptXError, match=r"Subscribe to host a Space.*free account may have two on ZeroGPU"):
        publish("--only", "space")


@pytest.mark.parametrize(
    ("token", "namespace", "advice"),
    [
        ("", "tester", "No Hugging Face token.*hf auth login"),
        ("hf_dummy_revoked", "tester", "does not accept the token.*hf auth login"),
        (READ_TOKEN, "tester", "read-only.*write token"),
        (NARROW_TOKEN, "tester", "no permission to write"),
        (WRITE_TOKEN, "stranger", "cannot write to 'stranger'.*tester, team"),
        (WRITE_TOKEN, "onlookers", "cannot write to 'onlookers'"),
    ],
)
def test_the_token_is_checked_before_anything_else(publish, hub, monkeypatch, token, namespace, advice):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(ConceptXError, match=advice):
        publish(namespace=namespace, model="/no/such/pair")
    assert set(hub.requests) <= {"GET /api/whoami-v2"}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--namespace", "a/b"], "not a name that the Hub takes"),
        (["--prefix", "../up"], "not a name that the Hub takes"),
        (["--only", "target,spaec"], "Unknown repo 'spaec'"),
        (["--license", "apache2"], "not an id that the Hub takes. Try apache-2.0"),
        (["--only", "small"], "goes with the starter"),
        (["--hardware", "gpu"], "Unknown hardware 'gpu'.*zero-a10g"),
        (["--only", "space"], "not on the Hub. Add target,concept"),
        (["--only", "genderbias,sst2", "--sst2", "missing.tsv"], "missing.tsv.*--sst2 names a local copy"),
        (["--only", "genderbias,target", "--model", "/no/such/pair"], "Unknown model"),
    ],
)
def test_bad_options_upload_nothing(publish, hub, options, advice):
    with pytest.raises(ConceptXError, match=advice):
        publish(*options)
    assert not hub.writes


def test_a_dry_run_keeps_a_folder_that_is_in_use(publish, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ConceptXError, match="already exists"):
        publish(*DATASET, "--dry-run", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_update_removes_old_data_and_keeps_the_owners_files(publish, hub):
    publish(*DATASET, "--prefix", "mine", namespace=ORGANISATION)
    for path in ("data/old.parquet", "NOTES.md"):
        HfApi().upload_file(
            path_or_fileobj=b"x", path_in_repo=path, repo_id="team/mine-genderbias", repo_type="dataset"
        )
    publish(*DATASET, "--prefix", "mine", namespace=ORGANISATION)
    assert set(contents(hub.repos["dataset", "team/mine-genderbias"])) == {"README.md", "NOTES.md", "data/test.parquet"}


def test_hardware_is_zerogpu_until_other_hardware_is_named(publish, hub):
    publish(*LIGHT)
    assert (hub.repos[SPACE].hardware, hub.repos[SPACE].secrets) == ("zero-a10g", {})
    publish("--only", "space", "--hardware", "t4-small")
    hub.requests.clear()
    publish("--only", "space")
    publish("--only", "space", "--hardware", "t4-small")
    assert hub.repos[SPACE].hardware == "t4-small"
    assert not hub.writes


@pytest.mark.parametrize(
    ("token", "cause"),
    [
        ("", "needs a token of its own"),
        (WRITE_TOKEN, "may write to your repos"),
        ("hf_dummy_revoked", "does not accept"),
    ],
)
def test_a_private_space_without_a_read_token_is_refused_before_any_upload(publish, hub, monkeypatch, token, cause):
    monkeypatch.setenv("CONCEPTX_SPACE_TOKEN", token)
    with pytest.raises(ConceptXError, match=rf"{cause}.*Make a read token at .*CONCEPTX_SPACE_TOKEN") as refusal:
        publish(*LIGHT, "--private")
    assert "hf_dummy" not in str(refusal.value)
    assert not hub.writes


@pytest.mark.parametrize("token", [READ_TOKEN, NARROW_TOKEN])
def test_a_private_space_gets_the_read_token_and_keeps_it(publish, hub, monkeypatch, caplog, token):
    monkeypatch.setenv("CONCEPTX_SPACE_TOKEN", token)
    printed = publish(*LIGHT, "--private")
    assert all(repo.private for repo in hub.repos.values())
    assert "hf_dummy" not in printed + caplog.text
    assert not any(b"hf_dummy" in file for repo in hub.repos.values() for file in contents(repo).values())

    monkeypatch.delenv("CONCEPTX_SPACE_TOKEN")
    assert publish("--only", "space").split() == ["unchanged", f"{hub.url}/spaces/tester/conceptx-space", "(private)"]
    assert hub.repos[SPACE].secrets == {"HF_TOKEN": token}


def test_publishing_privately_again_replaces_the_write_token_that_earlier_releases_gave(publish, hub, monkeypatch):
    monkeypatch.setenv("CONCEPTX_SPACE_TOKEN", READ_TOKEN)
    publish(*LIGHT, "--private")
    hub.repos[SPACE].secrets["HF_TOKEN"] = WRITE_TOKEN
    with monkeypatch.context() as patch:
        patch.delenv("CONCEPTX_SPACE_TOKEN")
        with pytest.raises(ConceptXError, match="Make a read token"):
            publish(*LIGHT, "--private")
    publish(*LIGHT, "--private")
    assert hub.repos[SPACE].secrets == {"HF_TOKEN": READ_TOKEN}


def test_the_default_is_the_packages_starter_even_beside_a_folder_of_that_name(tiny_pair, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tiny_pair, tmp_path / "starter").parent)
    run("publish", "--namespace", "tester", "--only", "space", "--dry-run", "staged")
    assert f"for the models {model_digest(STARTER)}." in (tmp_path / "staged/conceptx-space/app.py").read_text()


def test_nothing_private_becomes_public_by_accident(publish, hub):
    publish(*DATASET)
    publish("--only", "target,concept", "--private")
    hub.requests.clear()
    with pytest.raises(ConceptXError, match="genderbias exists and is public"):
        publish(*LIGHT, "--private")
    with pytest.raises(ConceptXError, match="Space would be public, and its models are private"):
        publish("--only", "space")
    assert not hub.writes


def test_a_public_space_does_not_link_to_a_private_repo(publish, hub):
    publish("--only", "target,concept")
    publish("--only", "onnx", "--private")
    publish("--only", "space")
    card = contents(hub.repos[SPACE])["README.md"].decode()
    assert "tester/conceptx-target" in card
    assert "tester/conceptx-onnx" not in card
