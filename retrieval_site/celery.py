"""The Celery app, which REDIS_URL brings into use."""

from celery import Celery
from django.conf import settings

app = Celery("lookalike")
app.conf.update(
    imports=["apps.jobs.tasks"],
    broker_url=settings.REDIS_URL,
    broker_connection_max_retries=None,
    # A page that starts a run does not wait for a Redis that is away: the workers' sweep makes up for it.
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5},
    task_publish_retry=False,
    task_default_queue="lookalike",
    task_ignore_result=True,
    # Together these keep a busy worker from reserving a job that an idle one could run.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_concurrency=1,  # one job has the whole of LOOKALIKE_THREADS
    worker_pool_start_method="spawn",  # forked children can hang in OpenMP
    worker_proc_alive_timeout=120,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
)
app.set_default()
