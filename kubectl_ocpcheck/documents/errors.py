"""Why a document cannot be read."""

from kubectl_ocpcheck.model.errors import OcpcheckError

# The codes under which reports list these errors.
BROKEN = "broken-document"
LIMIT = "limit"
TEMPLATE = "template"

UNRENDERED = (
    "this template is not valid YAML around its actions; render it (a chart with --render), or leave it "
    "out with --exclude"
)


class DocumentError(OcpcheckError):
    """A file or a document that cannot be read.

    The reason names the cause and the next step. It never quotes the document, which can be a Secret.
    """

    def __init__(self, code: str, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        self.offset = offset  # of the error, from the start of the document
