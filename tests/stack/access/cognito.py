"""A stand-in for Cognito's sign-in pages, which holds a site to the rules of the developer guide and of its app client.

https://docs.aws.amazon.com/cognito/latest/developerguide/federation-endpoints.html
"""

import base64
import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from werkzeug import Response
from werkzeug.utils import redirect

CLIENT = "client"
CODE_LIFE, SESSION_LIFE = timedelta(minutes=5), timedelta(hours=1)
ATTRIBUTES_OF_SCOPE = {
    "openid": [],
    "email": ["email", "email_verified"],
    "phone": ["phone_number", "phone_number_verified"],
    "profile": [
        *["name", "family_name", "given_name", "middle_name", "nickname", "preferred_username", "profile", "picture"],
        *["website", "gender", "birthdate", "zoneinfo", "locale", "updated_at"],
    ],
}


@dataclass(frozen=True)
class Issued:
    """What a code, a token or a session's cookie stands for."""

    groups: list[str]
    request: dict[str, str]  # to /oauth2/authorize
    ends: timedelta


class Cognito:
    """Whoever signs in types their own groups. Time passes only when a test changes `elapsed`."""

    def __init__(self, client):
        self.client, self.elapsed = client, timedelta()
        self.id_tokens, self.refresh_tokens, self.sessions, self._codes = {}, {}, {}, {}
        self.grants = []

    def respond(self, request):
        given = request.values
        if given.get("client_id") != CLIENT:
            return _json({"error": "invalid_client"})
        match request.method, request.path:
            case "GET" | "POST", "/oauth2/authorize":
                return self._authorize(request)
            case "POST", "/oauth2/token":
                return _json(self._tokens(request.form))
            case "POST", "/oauth2/revoke" if self.client["EnableTokenRevocation"]:
                self.refresh_tokens.pop(given["token"], None)
                return _json({})
            case "GET", "/logout" if given["logout_uri"] in self.client["LogoutURLs"]:
                self.sessions.pop(request.cookies.get("cognito"), None)
                return redirect(given["logout_uri"])
        return _json({"error": "invalid_request"})

    def claims_in(self, id_token):
        """As API Gateway's authorizer finds them: none once the token has expired."""
        issued = self._current(self.id_tokens.get(id_token))
        return issued and self._claims(issued)

    def _authorize(self, request):
        asked = request.args.to_dict()
        if asked["redirect_uri"] not in self.client["CallbackURLs"]:
            return _json({"error": "redirect_mismatch"})

        def answer(**fields):
            return redirect(f"{asked['redirect_uri']}?{urlencode({**fields, 'state': asked['state']})}")

        scopes = set(asked["scope"].split())
        if asked["response_type"] not in self.client["AllowedOAuthFlows"]:
            return answer(error="unauthorized_client")
        if asked["code_challenge_method"] != "S256":
            return answer(error="invalid_request")
        if "openid" not in scopes or not scopes <= set(self.client["AllowedOAuthScopes"]):
            return answer(error="invalid_request", error_description="invalid_scope")
        cookie = request.cookies.get("cognito")
        if request.method == "POST":
            cookie = self._issue(self.sessions, request.form["groups"].split(), asked, SESSION_LIFE)
        if not (session := self._current(self.sessions.get(cookie))):
            form = '<form method="post"><input name="groups"><button>Sign in</button></form>'
            return Response(form, content_type="text/html")
        response = answer(code=self._issue(self._codes, session.groups, asked, CODE_LIFE))
        response.set_cookie("cognito", cookie, httponly=True)
        return response

    def _tokens(self, given):
        self.grants.append(given["grant_type"])
        is_code = given["grant_type"] == "authorization_code"
        issued = self._redeemed(given) if is_code else self._current(self.refresh_tokens.get(given["refresh_token"]))
        if not (issued and (is_code or "ALLOW_REFRESH_TOKEN_AUTH" in self.client["ExplicitAuthFlows"])):
            return {"error": "invalid_grant"}
        payload = _base64url(json.dumps(self._claims(issued), ensure_ascii=False).encode())
        tokens = {
            "id_token": self._issue(self.id_tokens, issued.groups, issued.request, self._life("Id"), f"e30.{payload}."),
            "access_token": "unused",
            "expires_in": self._life("Access").total_seconds(),
        }
        if is_code:
            life = self._life("Refresh")
            tokens["refresh_token"] = self._issue(self.refresh_tokens, issued.groups, issued.request, life)
        return tokens

    def _redeemed(self, given):
        """A code is good once, and only if the client may read every attribute of the scopes that it asked for."""
        if not (issued := self._current(self._codes.pop(given["code"], None))):
            return None
        proof = _base64url(hashlib.sha256(given["code_verifier"].encode()).digest())
        is_same = (proof, given["redirect_uri"]) == (issued.request["code_challenge"], issued.request["redirect_uri"])
        return issued if is_same and _attributes(issued) <= set(self.client["ReadAttributes"]) else None

    def _claims(self, issued):
        email = {"email": "ånalyst@example.com"} if "email" in _attributes(issued) else {}
        return {"sub": "1", "cognito:username": "1", "cognito:groups": issued.groups, **email}

    def _issue(self, among, groups, request, life, prefix=""):
        among[key := prefix + secrets.token_hex()] = Issued(groups, request, self.elapsed + life)
        return key

    def _current(self, issued):
        return issued if issued and self.elapsed < issued.ends else None

    def _life(self, kind):
        return timedelta(**{self.client["TokenValidityUnits"][f"{kind}Token"]: self.client[f"{kind}TokenValidity"]})


def _attributes(issued):
    return {name for scope in issued.request["scope"].split() for name in ATTRIBUTES_OF_SCOPE[scope]}


def _base64url(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _json(body):
    status = 400 if "error" in body else 200
    return Response(json.dumps(body), status, {"Access-Control-Allow-Origin": "*"}, content_type="application/json")
