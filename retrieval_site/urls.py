from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from apps.library.models import Collection
from apps.search.api import api


def health(request: HttpRequest) -> HttpResponse:
    Collection.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("healthz", health),
    path("api/v1/", api.urls),
    path("", include("apps.accounts.urls")),
    path("", include("apps.library.urls")),
    path("", include("apps.indexing.urls")),
    path("", include("apps.search.urls")),
    path("", include("apps.evaluation.urls")),
]
