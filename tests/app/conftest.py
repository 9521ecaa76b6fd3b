"""One server for all the tests of the page, and a visitor who fills in its forms."""

import io
import re
from pathlib import Path

import pytest

from rocular.app.server import create_app
from rocular.app.workspace import Workspace

TOKEN = "a-token"
ADDRESS = "http://127.0.0.1:8123"


class Visitor:
    """Sends what a browser would, and follows each redirect."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.client = create_app(workspace, TOKEN).test_client()

    def get(self, path, **more):
        return self.client.get(path, base_url=ADDRESS, follow_redirects=True, **more)

    def post(self, path, data=None, **more):
        return self.client.post(path, data=data, base_url=ADDRESS, follow_redirects=True, **more)

    def start(self, key, demo=False):
        return self.post(f"/{TOKEN}/start/{key}", {"demo": ""} if demo else {})

    def work(self, page):
        return self.workspace.works[page.request.path.split("/")[3]]

    def send(self, page, action="update", files=None, **fields):
        """Press a button of a form, with some fields changed and some files chosen."""
        version = int(page.request.path.split("/")[4])
        uploads = [
            (io.BytesIO(own.read_bytes() if isinstance(own, Path) else own), name)
            for name, own in (files or {}).items()
        ]
        data = self.work(page).versions[version] | fields | {"action": action, "files": uploads}
        return self.post(page.request.path, data)

    def run(self, page, **fields):
        page = self.send(page, "run", **fields)
        assert self.work(page).runs[-1].ended.wait(120)
        return self.get(page.request.full_path)

    def download(self, page, name):
        with self.get(f"{page.request.path}/file/{name}") as response:
            assert response.status_code == 200, response.text
            return response.data

    @staticmethod
    def problem(page):
        """The id of the control or part that the page's error follows, and its text."""
        before, _, rest = page.text.partition('<p class="problem"')
        places = re.findall(r'<(?:input|select|fieldset|section|h3)[^>]*? id="([^"]+)"', before)
        return (places[-1], rest.partition(">")[2].partition("</p>")[0]) if rest else None


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    opened = Workspace(tmp_path_factory.mktemp("page"))
    yield opened
    opened.close()


@pytest.fixture
def visitor(workspace):
    return Visitor(workspace)
