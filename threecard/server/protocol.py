"""uvicorn's HTTP protocol, which by itself would keep a request's headers however long they ran."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from threecard.server.problems import MEDIA_TYPE, Refusal, problem_response

_MOST_HEAD_BYTES = 64 * 1024
# Bytes are counted a slice at a time, so the limit holds to within one.
_SLICE = 4096


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes: int | None = None  # None unless a request line or headers are arriving.

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        for start in range(0, len(data), _SLICE):
            if self.transport.is_closing():
                return
            piece = data[start : start + _SLICE]
            super().data_received(piece)
            if self._head_bytes is not None:
                self._head_bytes += len(piece)
                if self._head_bytes > _MOST_HEAD_BYTES:
                    self._refuse()

    def _refuse(self) -> None:
        detail = f"The request line and headers are larger than {_MOST_HEAD_BYTES:,} bytes."
        body = problem_response(Refusal(431, detail)).body
        head = (
            "HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
            f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        self.transport.close()
