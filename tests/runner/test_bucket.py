"""Object storage, against moto on loopback."""

import uuid

import boto3
import pytest
from moto.server import ThreadedMotoServer

import simlab
from simlab.store import bucket
from simlab.store.location import locate
from tests.helpers import cli
from tests.runner.tools import SPEC, assert_same, write_spec


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        client = boto3.client("s3", region_name="us-east-1")
        client.create_bucket(Bucket="results")
        yield client
        client.close()
    server.stop()


@pytest.fixture
def prefix(s3):
    return f"{uuid.uuid4().hex}.zarr"


def test_run_extend_verify_and_overwrite(tmp_path, s3, prefix, blocks, work, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = f"s3://results/{prefix}"
    blocks(cells=3, trials=200)
    assert cli("run", write_spec(tmp_path, SPEC), "--out", store, "--trials", 150).status == 0
    work()
    result = simlab.run(SPEC, store).load()
    assert work() == 6 * 100 * 7
    assert_same(result, simlab.run(SPEC, tmp_path / "local.zarr"))

    s3.delete_object(Bucket="results", Key=f"{prefix}/true_error/c/0/0/0/1")
    assert cli("verify", store).status == 1
    assert_same(simlab.run(SPEC, store), result)

    more = SPEC | {"record": ["drawn_c"]}
    with pytest.raises(simlab.InputError, match="choose a new --out"):
        simlab.run(more, store)
    assert_same(simlab.run(more, store, overwrite=True), simlab.run(more, tmp_path / "local.zarr"))


def test_other_objects_are_never_overwritten(s3, prefix):
    s3.put_object(Bucket="results", Key=f"{prefix}/notes.txt", Body=b"mine")
    with pytest.raises(simlab.InputError, match="not a simlab store"):
        simlab.run(SPEC, f"s3://results/{prefix}", overwrite=True)


def test_a_live_lease_is_respected_and_a_dead_one_is_taken_over(s3, prefix, monkeypatch):
    store = f"s3://results/{prefix}"
    with (
        locate(store).locked(),
        pytest.raises(simlab.InputError, match="another simlab is writing"),
    ):
        simlab.run(SPEC, store)
    s3.put_object(Bucket="results", Key=f"{prefix}/_simlab/lease", Body=b"of a killed run")
    monkeypatch.setattr(bucket, "RENEWAL_SECONDS", 0.1)
    assert simlab.run(SPEC, store, trials=5).done.all()


def test_a_missing_bucket_is_a_plain_failure(s3):
    outcome = cli("run", "obc_vs_histogram", "--out", "s3://absent/out.zarr")
    assert outcome.status in (1, 2)
    assert outcome.err.startswith("error: s3://absent/out.zarr: ")
    assert outcome.err.count("\n") == 1
