"""`hubbub serve`: the dashboard and its worker."""

import os
from pathlib import Path
from typing import Annotated

import typer

from dashboard.cli.console import say
from dashboard.cli.options import LibraryOption


def serve(
    demo: Annotated[
        bool, typer.Option("--demo", help="Add a study of simulated homes, the first time.")
    ] = False,
    sounds: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Build the demo from these clips."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Any other than this machine's own needs accounts and TLS.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address that a team types.")
    ] = None,
    behind_proxy: Annotated[bool, typer.Option("--behind-proxy", help="A proxy in front does TLS.")] = False,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="PEM", exists=True, help="The certificate.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="PEM", exists=True, help="Its private key.")] = None,
    user_header: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Where the proxy names whom it signed in. Passwords then end."),
    ] = None,
    proxy_secret: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="What that proxy proves itself with."),
    ] = None,
    sign_out_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where that proxy signs people out.")
    ] = None,
    library: LibraryOption = None,
) -> None:
    """Run the dashboard, and score whatever is added."""
    from dataclasses import replace

    from core.library.library import Library
    from dashboard.server.background import start_demo, start_worker
    from dashboard.server.launch import open_browser
    from dashboard.server.network_settings import Exposure, free_port
    from dashboard.server.proxy_sign_in import declared_proxy

    opened = Library(library)
    os.environ["HUBBUB_LIBRARY"] = str(opened.folders.root)
    proxy = declared_proxy(user_header, proxy_secret, sign_out_url)
    exposure = Exposure(host, 0, public_url, behind_proxy, tls_cert, tls_key, proxy)
    exposure.check(opened.sign_ins.needs_accounts)
    exposure = replace(exposure, port=free_port(host, port))
    link = (
        exposure.url
        if opened.sign_ins.needs_accounts
        else f"{exposure.url}/sign-in?token={exposure.link_token}"
    )
    if demo := demo or sounds is not None:
        from core.demo.study import DEMO_STUDY, unfinished_demo

        demo = unfinished_demo(opened) is not None
        if DEMO_STUDY not in opened.study_names():
            say("The demo study was removed from this library. To see it again, use another --library.")

    def announce() -> None:
        say(f"Library: {opened.folders.root}\nOpen Hubbub at {link}\nPress Ctrl+C to stop.")
        if not no_browser:
            open_browser(link, opened.folders.root)

    if demo:
        start_demo(opened.folders.root, sounds)
    start_worker(opened.folders.root)
    from dashboard.serving import run_server  # Streamlit loads while those two get going

    run_server(exposure, announce)
