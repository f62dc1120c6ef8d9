from django.urls import path

from apps.indexing import views

urlpatterns = [
    path("", views.home, name="home"),
    path("upload/", views.upload, name="upload"),
    path("sample/", views.sample, name="sample"),
    path("c/<str:name>/status", views.status, name="status"),
    path("c/<str:name>/manage/", views.manage, name="manage"),
    path("c/<str:name>/labeller", views.choose_labeller, name="choose_labeller"),
    path("c/<str:name>/clusters/", views.clusters, name="clusters"),
    path("c/<str:name>/clusters/<slug:key>/<int:pk>", views.cluster_sheet, name="cluster_sheet"),
    path("c/<str:name>/rescan", views.rescan, name="rescan"),
    path("c/<str:name>/delete", views.delete, name="delete"),
]
