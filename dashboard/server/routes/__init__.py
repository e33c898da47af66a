"""What the server answers besides Streamlit's pages."""

from dashboard.server.routes import clips, downloads, labels, plotly_script, sign_in, uploads

ROUTES = [
    *sign_in.ROUTES,
    *clips.ROUTES,
    *downloads.ROUTES,
    *labels.ROUTES,
    *plotly_script.ROUTES,
    *uploads.ROUTES,
]
