"""Why a document cannot be read."""

BROKEN = "broken-document"
LIMIT = "limit"
TEMPLATE = "template"

UNRENDERED = (
    "this is an unrendered Helm or Go template; render it first (`helm template`), and give the result"
)


class DocumentError(Exception):
    """The reason names the cause and the next step. It never quotes the document, which can be a Secret."""

    def __init__(self, code: str, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        self.offset = offset  # of the fault, from the start of the document
