from django.urls import path

from apps.evaluation import views

urlpatterns = [
    path("c/<str:name>/evaluate/", views.evaluate, name="evaluate"),
    path("reports/", views.evaluate_files, name="evaluate_files"),
    path("reports/<int:pk>/", views.report, name="report"),
    path("reports/<int:pk>.csv", views.download, {"kind": "csv"}, name="report_csv"),
    path("reports/<int:pk>.json", views.download, {"kind": "json"}, name="report_json"),
    path("reports/<int:pk>/delete", views.delete, name="delete_report"),
]
