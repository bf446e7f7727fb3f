"""The service on a loopback port in this process, and ways to hold its model still."""

import json
import socket
import time
from contextlib import contextmanager
from dataclasses import replace
from queue import SimpleQueue
from threading import Event, Thread

import httpx
from prometheus_client.parser import text_string_to_metric_families

from conceptx_hub import ToxicityExplainer
from conceptx_hub.service.app import build_app
from conceptx_hub.service.calls import Service
from conceptx_hub.service.scale import scale_for
from conceptx_hub.service.server import address_of, build_server, listen
from conceptx_hub.service.settings import Settings

KEY = "first-secret"
ANALYZE = "/v1alpha1/comments:analyze"
INSULT = "You are a stupid idiot."
THANKS = "Thank you for the clear answer."
SPANISH = "Muchas gracias por la respuesta, me ha ayudado mucho con el trabajo de esta semana."


def comment(text, *attributes, **more):
    return {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes or ["TOXICITY"]}, **more}


def in_each_protocol(text):
    return {"/v1/toxicity": {"texts": [text]}, ANALYZE: comment(text), "/v1/moderations": {"input": text}}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=60)
        self.url = url

    def send_json(self, path, content, key=KEY):
        """Unlike `json=`, this can send half an emoji."""
        return self.post(path, content=json.dumps(content), params={"key": key} if key else None)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.base_url.port), timeout=60)

    def start_request(self, path, content):
        """Send a request and return its socket, to be read or closed later."""
        body, connection = json.dumps(content), self.connect()
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        return connection


@contextmanager
def running(explainer, keys=(), wakeups=None, workers=1, **settings):
    """Serve an explainer, or whatever a function loads."""
    load = explainer if callable(explainer) else lambda: (explainer, scale_for(explainer.scorer.manifest))
    settings = Settings(workers, **settings)
    server = build_server(build_app(Service(load, wakeups or SimpleQueue(), settings, keys)), settings.max_connections)
    with listen("127.0.0.1", 0) as listener, Client(address_of(listener)) as client:
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join(60)
        assert not thread.is_alive()


class Gate:
    """A real back end that holds, until it is opened, any batch with the word "hold", and fails on "explode"."""

    def __init__(self, explainer):
        self.backend = backend = explainer.scorer.backend
        self.tokenizer, self.pad_id, self.batch_tokens = backend.tokenizer, backend.pad_id, backend.batch_tokens
        self.cheap_padding = backend.cheap_padding
        self.explainer = ToxicityExplainer(replace(explainer.scorer, backend=self))
        self.opened, self.held, self.read = Event(), [], []

    def run(self, batches):
        for batch in batches:
            texts = self.tokenizer.decode_batch(batch[0].tolist())
            self.read += texts
            if any("explode" in text for text in texts):
                raise RuntimeError(f"Cannot read {texts}")
            if any("hold" in text for text in texts):
                self.held.append(texts)
                assert self.opened.wait(60)
            yield from self.backend.run([batch])
