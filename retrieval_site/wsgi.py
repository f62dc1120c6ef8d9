from importlib import import_module

from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from retrieval_site.console import set_up

set_up()
import_module("apps.command").prepare_database()
connection.close()  # a server may fork after this
application = WSGIHandler()
