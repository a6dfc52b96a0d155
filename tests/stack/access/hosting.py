"""What stacks/dashboard.yaml deploys, on loopback, with stand-ins for Cognito and for CloudFront.

The reader, the site's files and the headers are the real ones.
"""

import base64
import runpy
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from werkzeug import Request, Response
from werkzeug.serving import make_server

from lakepact.local.cloud import environment
from lakepact.local.serving import LOOPBACK, serving
from lakepact.local.template import Template
from tests.stack.access.cognito import CLIENT, Cognito
from tests.support.schemas import ROOT

ADMINS = "lakepact-admins"
CONTEXT = SimpleNamespace(function_name="f", memory_limit_in_mb=1, invoked_function_arn="f", aws_request_id="1")


def dashboard_template(stack, **changed):
    """With the parameters that the stack passes to it."""
    ((_, nested),) = stack.resources("AWS::Serverless::Application")
    return Template("nested", "", nested["Parameters"] | changed, file=nested["Location"])


def load_handler(template, logical_id):
    function = dict(template.functions())[logical_id]
    with environment(function["Environment"]["Variables"]):
        return runpy.run_path(str(ROOT / "stacks" / function["CodeUri"] / "handler.py"))


class Reply(Response):
    @property
    def text(self):
        return self.get_data(as_text=True)


class Reader:
    def __init__(self, stack):
        with stack.in_place_of_aws():
            self.handler = load_handler(dashboard_template(stack.template), "ReaderFunction")["handler"]

    def ask(self, path, claims, **headers):
        """As an HTTP API calls it: every claim is text, and a list is "[a b]"."""
        flat = {
            key: f"[{' '.join(claim)}]" if isinstance(claim, list) else claim for key, claim in (claims or {}).items()
        }
        context = {"authorizer": {"jwt": {"claims": flat}}} if claims else {}
        reply = self.handler({"pathParameters": {"path": path}, "headers": headers, "requestContext": context}, CONTEXT)
        body = base64.b64decode(reply["body"]) if reply.get("isBase64Encoded") else reply["body"]
        return Reply(body, reply["statusCode"], reply["headers"])


def claims_of(*groups):
    return {"sub": "1", "cognito:username": "1", "email": "ånalyst@example.com", "cognito:groups": [*groups]}


def security_headers(template):
    ((_, policy),) = template.resources("AWS::CloudFront::ResponseHeadersPolicy")
    config = policy["ResponseHeadersPolicyConfig"]["SecurityHeadersConfig"]
    return {
        "Content-Security-Policy": config["ContentSecurityPolicy"]["ContentSecurityPolicy"],
        "X-Content-Type-Options": "nosniff" if "ContentTypeOptions" in config else "",
        "X-Frame-Options": config["FrameOptions"]["FrameOption"],
        "Referrer-Policy": config["ReferrerPolicy"]["ReferrerPolicy"],
    }


def sign_in_address(template):
    return template.outputs()["OidcRedirectUri"].removesuffix("/oauth2/idpresponse")


@contextmanager
def hosted(stack):
    """Yields the site's address and the sign-in service."""
    template, reader = dashboard_template(stack.template), Reader(stack)
    ((_, client),) = template.resources("AWS::Cognito::UserPoolClient")
    service = Cognito(client)
    # Not `serving`, which turns other origins away.
    server = make_server(LOOPBACK, 0, Request.application(_without_icon(service.respond)), threaded=True)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    address, deployer = f"http://{LOOPBACK}:{server.server_port}", load_handler(template, "SiteFunction")
    files = deployer["site_files"](ROOT / "dashboard", address, CLIENT)
    headers = {
        key: value.replace(sign_in_address(template), address) for key, value in security_headers(template).items()
    }

    @Request.application
    def front(request):
        path = request.path.lstrip("/") or "index.html"
        if not path.startswith("data/"):
            return Response(files[path], 200, headers, content_type=deployer["CONTENT_TYPES"][Path(path).suffix])
        claims = service.claims_in(request.headers.get("Authorization", "").removeprefix("Bearer "))
        encodings = {"accept-encoding": request.headers.get("Accept-Encoding", "")}
        return reader.ask(path.removeprefix("data/"), claims, **encodings) if claims else Response(status=401)

    try:
        with serving(front) as site:
            domain = client["CallbackURLs"][0].split("/")[2]
            for urls in ("CallbackURLs", "LogoutURLs"):
                client[urls] = [url.replace(f"https://{domain}", site) for url in client[urls]]
            yield f"{site}/", service
    finally:
        server.shutdown()
        server.server_close()


def _without_icon(respond):
    return lambda request: Response(status=404) if request.path == "/favicon.ico" else respond(request)
