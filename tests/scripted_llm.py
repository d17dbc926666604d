"""An OpenAI-compatible server that says what a test tells it to. It tests control flow only."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


def call(tool, clues=(), **arguments):
    given = [{"name": name, "value": value} for name, value in arguments.items()]
    return {"clues": list(clues), "thought": "", "action": {"tool": tool, "arguments": given}}


def answer(value, *claims, text="So it is.", status="answered", **more):
    reply = {"status": status, "text": text, "value": value, "claims": list(claims), **more}
    return {"clues": [], "thought": "", "action": reply}


def claim(*ids, **more):
    return {"statement": "It was seen.", "ids": list(ids), **more}


class Scripted(HTTPServer):
    """Each move is a reply, an HTTP status, or a function from the prompt to one of those."""

    def __init__(self, moves, supported):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.moves, self.supported = list(moves), supported
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        # Every request's body and key, and the prompts of the rounds alone.
        self.bodies, self.keys, self.prompts = [], [], []

    def reply(self, body):
        if isinstance(content := body["messages"][-1]["content"], list):
            return "A brick wall."
        if "answer" in (prompt := json.loads(content)):
            return {"reason": "As ruled.", "supported": self.supported}
        self.prompts.append(prompt)
        move = self.moves.pop(0) if len(self.moves) > 1 else self.moves[0]
        return move(prompt) if callable(move) else move


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.keys.append(self.headers["authorization"])
        reply = self.server.reply(body)
        text = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": text}
        if body.get("tools"):
            function = {"name": body["tools"][0]["function"]["name"], "arguments": text}
            calls = [{"id": "c", "type": "function", "function": function}]
            message = {"role": "assistant", "tool_calls": calls}
        document = {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after", "0.01")
        self.end_headers()
        refusal = {"error": {"message": f"Not with {self.headers['authorization']}"}}
        self.wfile.write(json.dumps(refusal if isinstance(reply, int) else document).encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted(*moves, supported=True):
    """The last move is repeated for ever."""
    with Scripted(moves, supported) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
