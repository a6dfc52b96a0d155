"""Save a stack's state to a folder, and put it back."""

import base64
import json
import tempfile
from pathlib import Path

import boto3
from boto3.dynamodb.types import TypeDeserializer

from lakepact.aws.table import plain_value
from lakepact.local.cloud import local_cloud
from tests.support.stacks import DrivenStack


def without_local_paths(folder):
    """Queries name the temporary files that they read."""
    for file in filter(Path.is_file, folder.rglob("*.json")):
        file.write_bytes(file.read_bytes().replace(f"{tempfile.gettempdir()}/".encode(), b""))


def without_pages(site):
    for page in [file for file in site.rglob("*") if file.suffix in (".js", ".css", ".html", ".svg")]:
        page.unlink()  # the pages are the program, and are written again each time


def keep_stack(folder, uploads, fill):
    """An upload that is bytes is kept as Latin-1, in which each byte is one character."""
    with local_cloud(with_trino=False) as cloud, tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch))
        stack, inbox = DrivenStack(cloud, on_athena=False), []
        for key, text in uploads:
            content = {"text": text} if isinstance(text, str) else {"text": text.decode("latin-1"), "as": "latin-1"}
            inbox.append(stack.send(key, text)["upload"] | {"key": key} | content)
        items = boto3.client("dynamodb").scan(TableName=stack.template.name("Registry"))["Items"]
        for name, bucket in {"results": stack.stores.results, "releases": stack.stores.releases}.items():
            for key in bucket.keys(""):
                (folder / name / key).parent.mkdir(parents=True, exist_ok=True)
                (folder / name / key).write_bytes(bucket.read(key))
    without_local_paths(folder)
    for name, rows in {"inbox": inbox, "registry": items}.items():
        lines = [json.dumps(row, default=lambda raw: base64.b64encode(raw).decode()) + "\n" for row in rows]
        (folder / f"{name}.jsonl").write_text("".join(lines))


def restore(stack, folder):
    """S3 gives each upload a new version id, so the old ones are replaced wherever they stand."""
    new_ids = {}
    for upload in map(json.loads, (folder / "inbox.jsonl").read_text().splitlines()):
        new_ids[upload["version_id"].encode()] = stack.stores.inbox.upload(
            upload["key"], upload["text"].encode(upload.get("as", "utf-8")), {}
        ).encode()
    stack.intercept("Ingest")
    stack.intercept("Gate")

    def renewed(raw):
        for old, new in new_ids.items():
            raw = raw.replace(old, new)
        return raw

    for name, bucket in {"results": stack.stores.results, "releases": stack.stores.releases}.items():
        for file in [path for path in (folder / name).rglob("*") if path.is_file()]:
            bucket.write(
                renewed(file.relative_to(folder / name).as_posix().encode()).decode(), renewed(file.read_bytes())
            )
    for line in renewed((folder / "registry.jsonl").read_bytes()).splitlines():
        item = json.loads(line, object_hook=lambda raw: {"B": base64.b64decode(raw["B"])} if "B" in raw else raw)
        item = plain_value(TypeDeserializer().deserialize({"M": item}))
        stack.stores.table.put(item["pk"], item["sk"], item)
