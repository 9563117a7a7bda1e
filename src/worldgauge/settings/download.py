from worldgauge.settings.section import Section


class DownloadSettings(Section):
    github_files: str = "https://raw.githubusercontent.com"
    """Where the `data` target gets a repository's files. For Hugging Face, set `HF_ENDPOINT`."""
    github_api: str = "https://api.github.com"
    """Unused."""
