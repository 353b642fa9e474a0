"""The review page's routes."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, Response, abort, request, send_file, send_from_directory
from werkzeug.exceptions import BadRequest, HTTPException
from xstatic.pkg import leaflet

from insulator_inspect.core.errors import InspectError
from insulator_inspect.inspection.decisions import MAX_COMMENT, DecisionError, Review
from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.inspection.severity import SEVERITIES
from insulator_inspect.inspection.store import Store
from insulator_inspect.report import views
from insulator_inspect.report.guard import guard
from insulator_inspect.report.outputs import OUTPUTS, REPORT, write_outputs
from insulator_inspect.report.pictures import evidence_file
from insulator_inspect.report.templating import TEMPLATES

Json = dict[str, Any]


class Desk:
    """One inspection, shared by the server's threads."""

    def __init__(self, store: Store) -> None:
        self.folder = store.folder.resolve()
        self.decided = False
        """Whether a decision was taken or undone here."""
        self._review = Review(store)
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._written_version = -1

    @contextmanager
    def review(self) -> Iterator[Review]:
        with self._reading:
            self._review.refresh()
            yield self._review

    def update_outputs(self) -> None:
        with self._writing:
            with self.review() as review:
                version = review.version
            if version != self._written_version or not all((self.folder / name).is_file() for name in OUTPUTS):
                write_outputs(self.folder)
                self._written_version = version


def create_app(desk: Desk, key: str = "") -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**16
    guard(app, key)
    # Versions count from one in every run of the server, so a page that outlives it must start again.
    run = secrets.token_hex(4)

    @app.get("/")
    def page() -> str:
        template = TEMPLATES.get_template("review.html")
        return template.render(name=desk.folder.name, run=run, severities=SEVERITIES, max_comment=MAX_COMMENT)

    @app.get("/theme.css")
    def theme() -> Response:
        return Response(TEMPLATES.get_template("theme.css").render(), mimetype="text/css")

    @app.get("/leaflet/<path:name>")
    def map_library(name: str) -> Response:
        return send_from_directory(leaflet.BASE_DIR, name)

    @app.get("/pictures/<path:name>")
    def picture(name: str) -> Response:
        return send_file(evidence_file(desk.folder, name) or abort(404), max_age=3600)

    @app.get(f"/export/<any{OUTPUTS}:name>")
    def export(name: str) -> Response:
        desk.update_outputs()
        response = send_file(desk.folder / name, as_attachment=name != REPORT)
        response.headers["Content-Security-Policy"] = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        return response

    @app.get("/api/strings")
    def strings() -> Json:
        since = request.args.get("since", 0, int)
        with desk.review() as review:
            changed = [asset for asset, version in review.changed_in.items() if version > since]
            present = [review.strings[asset] for asset in changed if asset in review.strings]
            # Most strings are healthy, and the page starts sooner without them.
            if "findings" in request.args:
                present = [string for string in present if string.flagged or string.stored["properties"]["defects"]]
            return {
                "run": run,
                "version": review.version,
                "strings": [views.summary_view(string) for string in present],
                "total": len(review.strings),
                "gone": [asset for asset in changed if asset not in review.strings],
            }

    @app.get("/api/overview")
    def overview() -> Json:
        with desk.review() as review:
            return views.overview(review)

    @app.get("/api/strings/<asset>")
    def string(asset: str) -> Json:
        with desk.review() as review:
            return views.detail_view(review.string(asset))

    @app.post("/api/strings/<asset>")
    def decide(asset: str) -> Json:
        with desk.review() as review:
            decision = _decide(review, review.string(asset), request.get_json())
            desk.decided = True
            return {"decision": decision}

    @app.post("/api/decisions/<int:decision>/undo")
    def undo(decision: int) -> Json:
        with desk.review() as review:
            desk.decided = True
            return {"id": review.undo(decision)}

    @app.errorhandler(InspectError)
    @app.errorhandler(OSError)
    def failed(error: Exception) -> tuple[Json, int]:
        return {"error": str(error)}, 409 if isinstance(error, DecisionError) else 500

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    return app


def _decide(review: Review, string: Reviewed, wish: object) -> int:
    match wish:
        case {"shown": shown} if shown != views.shown_token(string):
            raise DecisionError("this string has just got a new picture or defect; look at it again")
        case {"action": "confirm"}:
            return review.confirm(string.id)
        case {"action": "reject"}:
            return review.reject(string.id)
        case {"action": "regrade", "severity": str(severity)}:
            return review.regrade(string.id, severity)
        case {"action": "comment", "text": str(text)}:
            return review.comment(string.id, text)
        case {"action": "add", "label": str(label), "box": box}:
            return review.add_defect(string.id, label, box)
        case {"action": "remove", "index": int(index)}:
            return review.remove_defect(string.id, index)
    raise BadRequest("not a decision")
