"""Stand-ins on loopback for what stacks/dashboard.yaml deploys: Cognito, and CloudFront before the API and the bucket.

The reader, the site's files and the headers are the real ones.
"""

import base64
import hashlib
import json
import runpy
import secrets
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.utils import redirect

from lakepact.local.cloud import environment
from lakepact.local.serving import LOOPBACK, serving
from lakepact.local.template import Template
from tests.support.schemas import ROOT

ADMINS = "lakepact-admins"
CLIENT = "client"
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


def _base64url(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


class SignInService:
    """Whoever signs in types their own groups."""

    def __init__(self):
        self.callback = None
        self.id_tokens, self.refresh_tokens, self._codes = {}, {}, {}
        self.grants = []

    def respond(self, request):
        given = request.values
        assert given["client_id"] == CLIENT
        match request.method, request.path:
            case "GET", "/oauth2/authorize":
                form = '<form method="post"><input name="groups"><button>Sign in</button></form>'
                return Response(form, content_type="text/html")
            case "POST", "/oauth2/authorize":
                assert (given["response_type"], given["code_challenge_method"]) == ("code", "S256")
                assert given["redirect_uri"] == self.callback
                code = secrets.token_hex()
                self._codes[code] = given["code_challenge"], claims_of(*given["groups"].split())
                return redirect(f"{self.callback}?{urlencode({'code': code, 'state': given['state']})}")
            case "POST", "/oauth2/token":
                tokens = self._tokens(given)
                return _to_any_origin(tokens or {"error": "invalid_grant"}, 200 if tokens else 400)
            case "POST", "/oauth2/revoke":
                del self.refresh_tokens[given["token"]]
                return _to_any_origin({}, 200)
            case "GET", "/logout":
                assert given["logout_uri"] == self.callback
                return redirect(self.callback)

    def _tokens(self, given):
        self.grants.append(given["grant_type"])
        more = {}
        if given["grant_type"] == "authorization_code":
            challenge, claims = self._codes.pop(given["code"], (None, None))
            proof = _base64url(hashlib.sha256(given["code_verifier"].encode()).digest())
            if proof != challenge or given["redirect_uri"] != self.callback:
                return None
            more = {"refresh_token": secrets.token_hex()}
            self.refresh_tokens[more["refresh_token"]] = claims
        elif not (claims := self.refresh_tokens.get(given["refresh_token"])):
            return None
        token = f"e30.{_base64url(json.dumps(claims, ensure_ascii=False).encode())}.{secrets.token_hex()}"
        self.id_tokens[token] = claims
        return {"id_token": token, "access_token": "unused", "expires_in": 900, **more}


def _to_any_origin(body, status):
    return Response(json.dumps(body), status, {"Access-Control-Allow-Origin": "*"}, content_type="application/json")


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
    template, service, reader = dashboard_template(stack.template), SignInService(), Reader(stack)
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
        claims = service.id_tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        encodings = {"accept-encoding": request.headers.get("Accept-Encoding", "")}
        return reader.ask(path.removeprefix("data/"), claims, **encodings) if claims else Response(status=401)

    try:
        with serving(front) as site:
            service.callback = f"{site}/"
            yield service.callback, service
    finally:
        server.shutdown()
        server.server_close()


def _without_icon(respond):
    return lambda request: Response(status=404) if request.path == "/favicon.ico" else respond(request)
