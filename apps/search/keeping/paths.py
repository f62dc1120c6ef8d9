"""Pictures' paths, one a line, to paste into an editor or a terminal."""

from collections.abc import Sequence

from django.http import HttpResponse

from apps.command import harmless
from apps.library.batches import batches
from apps.library.models import fetch_files
from apps.search.query.scope import Scope


def paths_response(scope: Scope, ids: Sequence[int]) -> HttpResponse:
    """RAW partners follow their pictures. Only admins may know where a collection's folder is."""
    lines: list[str] = []
    for batch in batches(dict.fromkeys(ids)):
        fetch_files(images := scope.images(batch))
        for image in images:
            is_full = scope.user.is_staff and image.collection.folder
            lines += (harmless(str(file.file) if is_full else file.path) for file in image.files)
    return HttpResponse("\n".join(lines), "text/plain; charset=utf-8")
