from django.urls import path

from apps.jobs import views

urlpatterns = [
    path("jobs/", views.jobs, name="jobs"),
    path("jobs/<int:pk>/cancel", views.cancel, name="cancel_run"),
    path("jobs/<int:pk>/retry", views.retry, name="retry_run"),
]
