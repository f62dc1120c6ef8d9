from django.urls import path

from apps.library import views
from apps.library.ingest import upload_views

IMAGE = "c/<str:name>/images/<int:pk>"

urlpatterns = [
    path("c/<str:name>/uploads/", upload_views.announce, name="announce"),
    path("c/<str:name>/uploads/<int:pk>/<int:offset>", upload_views.chunk, name="chunk"),
    path(f"{IMAGE}/thumbnail", views.rendition_file, {"kind": "thumbnail"}, name="thumbnail"),
    path(f"{IMAGE}/preview", views.rendition_file, {"kind": "preview"}, name="preview"),
    path(f"{IMAGE}/original", views.original_file, name="original"),
]
