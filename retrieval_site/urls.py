from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from apps.jobs.outages import DATABASE_TROUBLE
from apps.library.models import Collection
from apps.search.api import api


def health(request: HttpRequest) -> HttpResponse:
    try:
        Collection.objects.exists()
    except DATABASE_TROUBLE:
        return HttpResponse("The database does not answer.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


handler500 = "retrieval_site.errors.server_error"
urlpatterns = [
    path("healthz", health),
    path("api/v1/", api.urls),
    path("", include("apps.accounts.urls")),
    path("", include("apps.jobs.urls")),
    path("", include("apps.library.urls")),
    path("", include("apps.indexing.urls")),
    path("", include("apps.search.urls")),
    path("", include("apps.evaluation.urls")),
]
