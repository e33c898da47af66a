"""Runs a page through the real entry script, without a browser."""

import os
from unittest.mock import PropertyMock, patch

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from dashboard.context import cookie_name
from tests.serving import REPOSITORY


class SignedInApp(AppTest):
    def _run(self, *arguments, **options):
        cookies = PropertyMock(return_value={cookie_name(self.library): self.token})
        with (
            patch.object(ContextProxy, "cookies", cookies),
            # It would search every installed package for each page, and Hubbub uses only its own components.
            patch.object(BidiComponentManager, "discover_and_register_components"),
            patch.dict(os.environ, HUBBUB_LIBRARY=str(self.library.folders.root)),
        ):
            return super()._run(*arguments, **options)


def run_page(library, name, token=None, **query):
    """As the owner, or as whoever signed in and got `token`."""
    app = SignedInApp(str(REPOSITORY / "dashboard" / "app.py"), default_timeout=120)
    app.library, app.token = library, token or library.sign_ins.as_owner()
    app.query_params.update({key: str(value) for key, value in query.items()})
    app._page_hash = calc_hash(name)  # as if its address had been typed
    return app.run()
