"""The dashboard with all that a stack has published under data/: served on loopback, or written to a folder."""

import shutil
from pathlib import Path
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response
from werkzeug.exceptions import NotFound
from werkzeug.utils import send_from_directory

from lakepact.errors import Refused
from lakepact.local.site_folder import DASHBOARD, SiteFolder
from lakepact.monitoring.visibility import ADMIN
from lakepact.stack.published import Published
from lakepact.stack.reader import all_files, read_file

# What CloudFront sends, less what concerns TLS and the sign-in.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
}


def site_application(published: Published) -> WSGIApplication:
    def answer(request: Request) -> Response:
        path = request.path.lstrip("/") or "index.html"
        if not path.startswith("data/"):
            return send_from_directory(DASHBOARD, path, request.environ)
        if (file := read_file(published, ADMIN, path.removeprefix("data/"))) is None:
            raise NotFound
        return Response(file.body, content_type=file.content_type, headers={"Cache-Control": "no-store"})

    @Request.application
    def application(request: Request) -> Response:
        response = answer(request)
        response.headers.update(HEADERS)
        return response

    return application


def write_site(published: Published, folder: Path) -> None:
    SiteFolder(folder)  # refuses one that holds other files
    try:
        shutil.copytree(DASHBOARD, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path, file in all_files(published, ADMIN):
            (folder / "data" / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / "data" / path).write_bytes(file.body)
    except OSError as error:
        raise Refused(f"the site cannot be written to {folder}: {error}") from None
