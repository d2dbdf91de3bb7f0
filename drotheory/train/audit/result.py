"""What an audit returns. The report, and so matplotlib, loads only when it is shown or saved."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from drotheory.files import audits


@dataclass(frozen=True, repr=False)
class Audit:
    """It prints as its headline, and in a notebook shows its figures and tables too."""

    #: All that was measured, as in audit.json.
    record: audits.Audit

    @property
    def headline(self) -> str:
        """Whether Theorem 1 matched, what is certified, and which bounds say nothing."""
        from drotheory.report import audit

        return "\n\n".join(audit.headline(self.record))

    def save(self, folder: str | PathLike[str], format: str = "png") -> Path:
        """Write audit.json, each figure with its CSV, and audit.html, whose path is returned."""
        from drotheory.report import audit

        return audit.write(self.record, Path(folder), format)

    def __repr__(self) -> str:
        return self.headline

    def _repr_html_(self) -> str:
        from drotheory.report import audit

        return audit.for_notebook(self.record)
