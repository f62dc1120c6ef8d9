from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from apps.accounts.roles import admin_required
from apps.jobs import queue
from apps.jobs.models import Run
from apps.jobs.overview import entries


@admin_required
@require_GET
def jobs(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/jobs.html", {"entries": entries()})


@admin_required
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    queue.cancel(get_object_or_404(Run, pk=pk))
    return redirect("jobs")


@admin_required
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    queue.retry(get_object_or_404(Run, pk=pk))
    return redirect("jobs")
