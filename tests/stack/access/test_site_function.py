"""The custom resource that puts the dashboard in its bucket."""

import json
import runpy
import shutil
import uuid

import boto3
import pytest
from werkzeug import Request, Response

from lakepact.local.serving import serving
from tests.support.schemas import ROOT

SIGN_IN = "https://sign-in.example.com"


class Deployment:
    def __init__(self, folder):
        self.folder, self.bucket, self.s3 = folder, f"site-{uuid.uuid4().hex[:8]}", boto3.client("s3")
        self.s3.create_bucket(Bucket=self.bucket)
        self._handler = runpy.run_path(str(ROOT / "functions" / "site" / "handler.py"))["handler"]

    def request(self, kind):
        """Returns the answer that CloudFormation would get."""
        answers = []

        @Request.application
        def receive(request):
            assert (request.method, request.content_type or "") == ("PUT", "")
            answers.append(json.loads(request.data))
            return Response()

        ids = {"StackId": "stack", "RequestId": "request", "LogicalResourceId": "Site"}
        properties = {"Bucket": self.bucket, "SignInAddress": SIGN_IN, "ClientId": "client"}
        with serving(receive) as url:
            self._handler({**ids, "RequestType": kind, "ResponseURL": url, "ResourceProperties": properties}, None)
        (answer,) = answers
        assert answer.items() >= {**ids, "PhysicalResourceId": self.bucket}.items()
        return answer

    def keys(self):
        return {entry["Key"] for entry in self.s3.list_objects_v2(Bucket=self.bucket).get("Contents", ())}

    def get(self, key):
        return self.s3.get_object(Bucket=self.bucket, Key=key)


@pytest.fixture
def deployment(cloud, tmp_path, monkeypatch):
    monkeypatch.setenv("SITE_FOLDER", str(shutil.copytree(ROOT / "dashboard", tmp_path / "opt")))
    return Deployment(tmp_path / "opt")


def test_each_release_replaces_the_files_and_a_deletion_empties_the_bucket(deployment):
    (deployment.folder / "old.js").write_text("")
    assert deployment.request("Create")["Status"] == "SUCCESS"
    files = {file.relative_to(deployment.folder).as_posix() for file in deployment.folder.rglob("*.*")}
    assert deployment.keys() == files
    assert json.load(deployment.get("sign-in.json")["Body"]) == {"address": SIGN_IN, "client_id": "client"}
    assert f"connect-src 'self' {SIGN_IN};" in deployment.get("index.html")["Body"].read().decode()
    assert deployment.get("session.js")["ContentType"].startswith("text/javascript")

    (deployment.folder / "old.js").unlink()
    assert deployment.request("Update")["Status"] == "SUCCESS"
    assert deployment.keys() == files - {"old.js"}

    assert deployment.request("Delete")["Status"] == "SUCCESS"
    assert deployment.keys() == set()


def test_a_failure_is_reported_and_its_rollback_succeeds(deployment):
    deployment.s3.delete_bucket(Bucket=deployment.bucket)
    answer = deployment.request("Create")
    assert answer["Status"] == "FAILED"
    assert "NoSuchBucket" in answer["Reason"]
    assert deployment.request("Delete")["Status"] == "SUCCESS"
