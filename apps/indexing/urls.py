from django.urls import include, path

from apps.indexing.views import bringing, collections, concepts, metadata, trash

of_a_collection = [
    path("status", collections.status, name="status"),
    path("manage/", collections.manage, name="manage"),
    path("rescan", collections.rescan, name="rescan"),
    path("delete", collections.delete, name="delete"),
    path("add/", bringing.add_pictures, name="add_pictures"),
    path("files/", bringing.files, name="files"),
    path("metadata/", metadata.metadata, name="metadata"),
    path("metadata/<int:pk>/", metadata.table, name="table"),
    path("images/<int:pk>/edit", metadata.edit_image, name="edit_image"),
    path("remove", metadata.remove, name="remove_images"),
    path("concepts/", concepts.concepts, name="concepts"),
    path("clusters/", concepts.clusters, name="clusters"),
    path("clusters/<slug:key>/<int:pk>", concepts.cluster_sheet, name="cluster_sheet"),
]

urlpatterns = [
    path("", collections.home, name="home"),
    path("upload/", bringing.upload, name="upload"),
    path("sample/", bringing.sample, name="sample"),
    path("trash/", trash.trash, name="trash"),
    path("trash/<int:pk>/thumbnail", trash.thumbnail, name="trash_thumbnail"),
    path("c/<str:name>/", include(of_a_collection)),
]
