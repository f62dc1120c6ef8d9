from django.core.handlers.wsgi import WSGIHandler

from retrieval_site.console import set_up

set_up()
application = WSGIHandler()
