"""The node answers the bytes that a client of version 0.1 sent, as that version did.

The changelog has the differences. With `min_value`, `mean` is that of the bounded distribution.
And detect_anomalies answers as before only with a `level`, which this test adds to its call.
A built-in model may be at a later revision, so `theta` is recorded without its own.
"""

import base64
import json
import math
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from array import array
from importlib import import_module
from pathlib import Path

from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from served_node import ROOT, Node, main

THRIFT = sys.argv.pop(1)
# Each line has a call's frame, and those fields of its reply that do not depend on the run.
RECORD = Path(__file__).with_name("exchanges.jsonl")
RECORDED_JOB = "0123456789abcdef"


def with_length(data):
    return struct.pack(">i", len(data)) + data


def with_level(frame):
    """Puts JobOptions' field 4, a double, before the field 16 that names detect_anomalies."""
    operation = struct.pack(">bh", TType.STRING, 16) + with_length(b"detect_anomalies")
    return frame.replace(operation, struct.pack(">bhd", TType.DOUBLE, 4, 0.98) + operation)


def plain(value, name=""):
    if isinstance(value, bytes):
        numbers = array("q" if name == "times" else "d", value)
        return [plain(number) for number in numbers]
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 6)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if hasattr(value, "thrift_spec"):
        return {key: plain(field, key) for key, field in vars(value).items() if field is not None}
    return value


def read_reply(stream, call):
    (size,) = struct.unpack(">i", stream.read(4))
    protocol = TBinaryProtocol(TMemoryBuffer(stream.read(size)))
    service, method = call.split(".")
    assert protocol.readMessageBegin()[0] == method
    result = getattr(import_module(f"ainode_api.{service}"), f"{method}_result")()
    result.read(protocol)
    return plain(result)


class ExchangesTest(unittest.TestCase):
    def assert_holds(self, reply, recorded, where):
        """A list under "includes" may have grown, and a structure may have further fields."""
        if isinstance(recorded, dict) and "includes" in recorded:
            for item in recorded["includes"]:
                is_there = any(
                    item.items() <= other.items() if isinstance(item, dict) else item == other
                    for other in reply
                )
                self.assertTrue(is_there, f"{where} lacks {item}")
        elif isinstance(recorded, dict):
            self.assertLessEqual(set(recorded), set(reply), f"{where} is {reply}")
            for key, field in recorded.items():
                self.assert_holds(reply[key], field, f"{where}.{key}")
        elif isinstance(recorded, list):
            self.assertEqual(len(reply), len(recorded), where)
            for item, recorded_item in zip(reply, recorded, strict=True):
                self.assert_holds(item, recorded_item, where)
        else:
            self.assertEqual(reply, recorded, where)

    def test_each_recorded_call_gets_its_reply(self):
        home = self.enterContext(tempfile.TemporaryDirectory())
        subprocess.run(
            [THRIFT, "--gen", "py", "-out", home, ROOT / "thrift/ainode.thrift"], check=True
        )
        sys.path.append(home)
        node = self.enterContext(Node(home, ""))
        host, port = node.address.split(":")
        link = self.enterContext(socket.create_connection((host, int(port)), timeout=60))
        stream = self.enterContext(link.makefile("rb"))

        job = RECORDED_JOB
        for number, exchange in enumerate(map(json.loads, RECORD.read_text().splitlines()), 1):
            frame = with_level(base64.b64decode(exchange["frame"]))
            frame = frame.replace(with_length(RECORDED_JOB.encode()), with_length(job.encode()))
            link.sendall(with_length(frame))
            reply = read_reply(stream, exchange["call"])
            self.assertEqual(set(reply), set(exchange["reply"]), f"line {number}: {reply}")
            self.assert_holds(reply, exchange["reply"], f"line {number}: {exchange['call']}")
            if exchange["call"] == "Forecaster.open_job" and "success" in reply:
                job = reply["success"]["job_id"]
        self.assertEqual(node.process.wait(60), 0, "the last call stops the node")


if __name__ == "__main__":
    main()
