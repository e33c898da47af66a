"""What the server answers besides Streamlit's own traffic."""

from dashboard.server.routes import clips, downloads, labels, page_frame, plotly_script, sign_in, uploads

ROUTES = [
    *sign_in.ROUTES,
    *clips.ROUTES,
    *downloads.ROUTES,
    *labels.ROUTES,
    *page_frame.ROUTES,
    *plotly_script.ROUTES,
    *uploads.ROUTES,
]
