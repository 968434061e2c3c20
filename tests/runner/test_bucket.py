"""Object storage, against moto on loopback."""

import os
import pickle
import ssl
import threading
import uuid
from types import SimpleNamespace

import boto3
import pytest
import trustme
from botocore.awsrequest import AWSResponse
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

import simlab
from simlab.store import inspection
from simlab.store.bucket import LEASE_KEY, find_bucket
from simlab.store.location import locate
from tests.helpers import cli
from tests.runner.tools import SPEC, assert_same, wait_for, write_spec

pytestmark = pytest.mark.slow

MOTO = DomainDispatcherApplication(create_backend_app)
HOOKS = []


@Request.application
def service(request):
    """moto, whose answer a test may replace once the request has had its effect."""
    answer = Response.from_app(MOTO, request.environ, buffered=True)
    return (HOOKS and HOOKS[0](request)) or answer


def refusal(status, code):
    return Response(f"<?xml?>\n<Error>\n<Code>{code}</Code><Message>No</Message></Error>", status)


@pytest.fixture
def hook():
    yield HOOKS.append
    HOOKS.clear()


@pytest.fixture(scope="module")
def s3():
    server = make_server("127.0.0.1", 0, service, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        # obstore's own name for it, so that no test can reach a default endpoint.
        "AWS_ENDPOINT": f"http://127.0.0.1:{server.port}",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        client = boto3.client("s3", region_name="us-east-1")
        client.create_bucket(Bucket="results")
        yield client
        client.close()
    server.shutdown()
    server.server_close()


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
    monkeypatch.setattr("simlab.store.bucket.RENEWAL_SECONDS", 0.1)
    assert simlab.run(SPEC, store, trials=5).done.all()


def test_a_missing_bucket_is_a_plain_failure(s3):
    outcome = cli("run", "obc_vs_histogram", "--out", "s3://absent/out.zarr")
    assert outcome.status in (1, 2)
    assert outcome.err.startswith("error: s3://absent/out.zarr: ")
    assert outcome.err.count("\n") == 1


@pytest.mark.parametrize("below", ["", "/inner.zarr"])
def test_an_object_is_not_taken_for_a_folder(s3, prefix, below):
    s3.put_object(Bucket="results", Key=prefix, Body=b"a,b")
    with pytest.raises(simlab.InputError, match="not a simlab store"):
        simlab.run(SPEC, f"s3://results/{prefix}{below}", overwrite=True)
    assert s3.list_objects_v2(Bucket="results", Prefix=prefix)["KeyCount"] == 1


@pytest.mark.parametrize("path", ["run#1.zarr", "run?1.zarr", "run%31.zarr", "a/../b", "a//b"])
def test_addresses_that_could_name_one_store_are_refused(s3, path):
    with pytest.raises(simlab.InputError, match="a plain path"):
        locate(f"s3://results/{path}")


def test_a_folder_marker_is_an_empty_place_and_a_lazy_result_holds_no_secret(s3, prefix):
    s3.put_object(Bucket="results", Key=f"{prefix}/", Body=b"")
    pickled = pickle.dumps(simlab.run(SPEC, f"s3://results/{prefix}", trials=4))
    assert b"boto" not in pickled
    assert pickle.loads(pickled).done.all()


@pytest.mark.parametrize("nth", [1, 2], ids=["taking", "renewing"])
def test_a_lease_outlasts_a_write_that_lands_but_is_answered_with_an_error(
    s3, prefix, hook, monkeypatch, nth
):
    monkeypatch.setattr("simlab.store.bucket.RENEWAL_SECONDS", 0.2)
    location, puts = locate(f"s3://results/{prefix}"), []

    def fail_once(request):
        if request.method == "PUT":
            puts.append(request.path)
            return refusal(500, "InternalError") if len(puts) == nth else None
        return None

    hook(fail_once)
    with location.locked():
        wait_for(lambda: len(puts) > nth)
        with pytest.raises(simlab.InputError, match="another simlab"), location.locked():
            pass
    assert not location.has(LEASE_KEY)


def test_refusals_give_the_services_code_in_one_line(s3, prefix, hook):
    store = f"s3://results/{prefix}"
    simlab.run(SPEC, store, trials=4)
    for command, is_refused, code in [
        ("summary", lambda request: "true_error/c/" in request.path, "AccessDenied"),
        ("status", lambda request: True, "InvalidAccessKeyId"),
    ]:
        HOOKS.clear()
        hook(lambda request, test=is_refused, code=code: test(request) and refusal(403, code))
        assert cli(command, store)[::2] == (1, f"error: {store}: {code}: No\n")


def test_verify_needs_no_right_to_write(s3, prefix, hook):
    simlab.run(SPEC, f"s3://results/{prefix}", trials=4)
    hook(lambda request: request.method == "PUT" and refusal(403, "AccessDenied"))
    assert cli("verify", f"s3://results/{prefix}").status == 0


def test_a_large_chunk_goes_up_in_one_piece(s3, prefix, hook):
    location, seen = locate(f"s3://results/{prefix}"), []
    hook(lambda request: seen.append(request.method))
    location.write("large", bytes(6 * 2**20))
    assert seen == ["PUT"]


def test_a_profile_gives_the_credentials_and_the_region(s3, prefix, hook, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        "[profile lab]\nregion = eu-west-1\naws_access_key_id = lab\naws_secret_access_key = x\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", os.environ["AWS_ENDPOINT_URL"])
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    store, signatures = f"s3://results/{prefix}", []
    hook(lambda request: signatures.append(request.headers["Authorization"]))
    assert "no AWS credentials" in cli("status", store).err
    monkeypatch.setenv("AWS_PROFILE", "absent")
    assert "(absent) could not be found" in cli("status", store).err
    monkeypatch.setenv("AWS_PROFILE", "lab")
    assert "there is no store here" in cli("status", store).err
    assert signatures
    assert all("Credential=lab/" in each and "/eu-west-1/" in each for each in signatures)


def test_a_bucket_in_another_region_is_found(s3, prefix, hook):
    s3.create_bucket(Bucket="far", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})

    def redirect(request):
        if "/eu-west-1/" in request.headers["Authorization"]:
            return None
        answer = refusal(301, "PermanentRedirect")
        answer.headers["x-amz-bucket-region"] = "eu-west-1"
        return answer

    hook(redirect)
    assert simlab.run(SPEC, f"s3://far/{prefix}", trials=4).done.all()


@pytest.mark.parametrize(
    ("setting", "bucket", "endpoint"),
    [
        (None, "far", "https://far.s3.us-west-2.amazonaws.com"),
        (None, "far.away", "https://s3.us-west-2.amazonaws.com"),
        ("AWS_USE_FIPS_ENDPOINT", "far", "https://far.s3-fips.us-west-2.amazonaws.com"),
        ("AWS_USE_DUALSTACK_ENDPOINT", "far", "https://far.s3.dualstack.us-west-2.amazonaws.com"),
    ],
)
def test_amazons_endpoint_is_the_one_that_boto3_ends_at(s3, monkeypatch, setting, bucket, endpoint):
    """Nothing is sent: the client has no connection, and gets its answers from a function."""

    def answer(request, **_):
        status, region = 403 if "us-west-2" in request.url else 301, "us-west-2"
        body = SimpleNamespace(stream=lambda: [b""])
        return AWSResponse(request.url, status, {"x-amz-bucket-region": region}, body)

    monkeypatch.delenv("AWS_ENDPOINT_URL")
    if setting:
        monkeypatch.setenv(setting, "true")
    client = boto3.Session(region_name="us-east-1").client("s3")
    client._endpoint.http_session = SimpleNamespace(send=answer)
    assert find_bucket(client, bucket) == {
        "region": "us-west-2",
        "endpoint": endpoint,
        "virtual_hosted_style_request": "." not in bucket,
    }


def test_a_private_authority_is_trusted_through_the_ca_bundle(s3, prefix, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = make_server("127.0.0.1", 0, service, threaded=True, ssl_context=context)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT"):
        monkeypatch.setenv(name, f"https://127.0.0.1:{server.port}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    try:
        with pytest.raises(simlab.RunError, match="certificate"):
            simlab.status(f"s3://results/{prefix}")
        monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        assert simlab.run(SPEC, f"s3://results/{prefix}", trials=4).done.all()
    finally:
        server.shutdown()
        server.server_close()


def test_status_and_resuming_list_the_blocks_and_do_not_ask_for_each(s3, blocks, hook, monkeypatch):
    monkeypatch.setattr(inspection, "SMALL_BYTES", 0)  # or else every checksum would be tested
    blocks(cells=3, trials=5)
    requests, counts = [], []
    hook(lambda request: requests.append(request.path))
    for trials in (10, 100):
        store = f"s3://results/{uuid.uuid4().hex}.zarr"
        simlab.run(SPEC, store, trials=trials)
        requests.clear()
        assert cli("status", store).status == 0
        simlab.run(SPEC, store, trials=trials)
        counts.append(sum(LEASE_KEY not in path for path in requests))  # a slow run renews it
    assert counts[0] == counts[1]
