"""The largest input that is accepted."""

from pydantic import PositiveFloat, PositiveInt

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.toml_file import Table


class Limits(Table):
    """Past any of these, a file is refused before it is decoded."""

    max_megapixels: PositiveFloat = 200
    max_file_mib: PositiveFloat = 1024
    max_pages: PositiveInt = 10_000

    def check_bytes(self, size: int) -> None:
        """Raises ScanError for a file that is too large."""
        if size > self.max_file_mib * 2**20:
            raise ScanError(f"the file is over the limit of {self.max_file_mib:g} MiB (setting max_file_mib)")

    def check_pages(self, count: int) -> None:
        """Raises ScanError for a file of too many pages."""
        if count > self.max_pages:
            raise ScanError(f"the file is over the limit of {self.max_pages} pages (setting max_pages)")

    def check_pixels(self, width: float, height: float) -> None:
        """Raises ScanError for a page that is too large."""
        if width * height > self.max_megapixels * 1e6:
            raise ScanError(
                f"the page is {width:.0f} x {height:.0f} pixels, over the limit of "
                f"{self.max_megapixels:g} megapixels (setting max_megapixels)"
            )
