"""Translators behind LibreTranslate's HTTP API."""

from matrex_core.errors import require_extra

require_extra("serve", "fastapi", "uvicorn", "python_multipart", "babel", "py3langid")
