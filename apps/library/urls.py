from django.urls import path

from apps.library import views

IMAGE = "c/<str:name>/images/<int:pk>"

urlpatterns = [
    path(f"{IMAGE}/thumbnail", views.rendition_file, {"kind": "thumbnail"}, name="thumbnail"),
    path(f"{IMAGE}/preview", views.rendition_file, {"kind": "preview"}, name="preview"),
    path(f"{IMAGE}/original", views.original_file, name="original"),
]
