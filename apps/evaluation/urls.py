from django.urls import path

from apps.evaluation import study_views, views

urlpatterns = [
    path("c/<str:name>/evaluate/", views.evaluate, name="evaluate"),
    path("c/<str:name>/studies/", study_views.change, name="studies"),
    path("c/<str:name>/studies/<int:pk>/", study_views.take_part, name="study"),
    path("c/<str:name>/studies/<int:pk>.csv", study_views.download, name="study_csv"),
    path("reports/", views.evaluate_files, name="evaluate_files"),
    path("reports/<int:pk>/", views.report, name="report"),
    path("reports/<int:pk>.csv", views.download, {"kind": "csv"}, name="report_csv"),
    path("reports/<int:pk>.json", views.download, {"kind": "json"}, name="report_json"),
    path("reports/<int:pk>/delete", views.delete, name="delete_report"),
]
