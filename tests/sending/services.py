"""A webhook and a mail server on loopback, which can be made to fail or to hang."""

import asyncio
import json
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.web_desk.night import free_port


class Service:
    """In the state `hang` it takes a message, and then breaks off without a word."""

    def __init__(self):
        self.state, self.bodies, self.tries = "up", [], 0

    def take(self, body):
        self.tries += 1
        if (state := self.state) != "fail":
            self.bodies.append(body)
        return state

    def wait_out_hang(self):
        while self.state == "hang":
            threading.Event().wait(0.05)


class Webhook(Service):
    def __enter__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                state = service.take(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
                if state == "hang":
                    return service.wait_out_hang()
                self.send_response(200 if state == "up" else 500)
                return self.end_headers()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"json://127.0.0.1:{self.server.server_port}/hidden-part"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.state = "up"
        self.server.shutdown()
        self.server.server_close()


class MailServer(Service):
    def __enter__(self):
        self.controller = Controller(self, "127.0.0.1", port := free_port())
        self.address = f"mailto://127.0.0.1:{port}?from=desk@example.org&to=night@example.org&mode=insecure"
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.state = "up"
        self.controller.stop()

    async def handle_DATA(self, server, _, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        state = self.take(message.get_body(["plain"]).get_content().replace("\r\n", "\n"))
        if state == "hang":
            await asyncio.to_thread(self.wait_out_hang)
            server.transport.close()
        return "250 OK" if state == "up" else "451 Try later"
