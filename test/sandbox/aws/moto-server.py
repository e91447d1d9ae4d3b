"""moto's own application on 127.0.0.1, without the work that moto_server repeats for every request."""

import gc
import io
import os
import sys
import traceback
from functools import cache
from types import SimpleNamespace

import jinja2
from moto import backends
from moto.core import responses
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.models.tags import TagBackend
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.test import run_wsgi_app

# Each of these depends on its arguments alone. The first reads moto's folder from the disk.
modules = tuple(backends.list_of_moto_modules())
backends.list_of_moto_modules = lambda: modules
responses.method_names_from_class = cache(responses.method_names_from_class)
jinja2.Environment.from_string = cache(jinja2.Environment.from_string)
DomainDispatcherApplication.get_backend_for_host = cache(DomainDispatcherApplication.get_backend_for_host)


def own_tags(resource):
    """moto matches the id against every tag of the account, which makes a listing quadratic."""
    tags = resource.ec2_backend.tags.get(resource.id) if resource.id else None
    return TagBackend.describe_tags(SimpleNamespace(tags={resource.id: tags})) if tags else []


TaggedEC2Resource.get_tags = own_tags


class KeepAliveHandler(WSGIRequestHandler):
    """Werkzeug's own takes a connection, a thread and a line of log for each request."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = io.DEFAULT_BUFFER_SIZE

    def run_wsgi(self):
        environ = self.make_environ()
        # What moto leaves unread would be taken for the next request.
        length = -1 if environ.get("wsgi.input_terminated") else int(environ.get("CONTENT_LENGTH") or 0)
        environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(length))
        try:
            chunks, status, headers = run_wsgi_app(self.server.app, environ, buffered=True)
            body = b"".join(chunks)
        except Exception:
            body, status, headers = traceback.format_exc(limit=-2).encode(), "500", {}
        if self.command != "HEAD":
            headers["Content-Length"] = str(len(body))
        self.send_response_only(int(status[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


# Nearly all that moto allocates is either freed at once or kept for good.
gc.set_threshold(200_000)
os.environ["MOTO_PORT"] = port = sys.argv[1]
application = DomainDispatcherApplication(create_backend_app)
make_server("127.0.0.1", int(port), application, threaded=True, request_handler=KeepAliveHandler).serve_forever()
