"""Run a function that `sam build` made as Lambda would: in its own process, which can import only it and its layers."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

RUNTIME = """
import json, sys, types, uuid
sys.path[:0] = sys.argv[1:]
replies, sys.stdout = sys.stdout, sys.stderr
from handler import handler
for line in sys.stdin:
    context = types.SimpleNamespace(
        function_name="f", memory_limit_in_mb=3008, invoked_function_arn="f", aws_request_id=str(uuid.uuid4()),
        get_remaining_time_in_millis=lambda: 900_000,
    )
    print(json.dumps(handler(json.loads(line), context)), file=replies, flush=True)
"""


@contextmanager
def built_function(folders, variables):
    """Yields a handler that passes each event to that process. Its log goes to the test's standard error."""
    command = [sys.executable, "-I", "-S", "-c", RUNTIME, *map(str, folders)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def handler(event, _):
            print(json.dumps(event), file=process.stdin, flush=True)
            reply = process.stdout.readline()
            assert reply, f"{folders[0].name} crashed"
            return json.loads(reply)

        yield handler
