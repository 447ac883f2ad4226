"""The public Python API. It authorises every call."""
