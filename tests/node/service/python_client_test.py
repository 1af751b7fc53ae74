"""A client generated from the IDL, on PyPI's thrift and Python's own TLS."""

import math
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import unittest
from array import array
from pathlib import Path

from thrift.protocol import TBinaryProtocol, TMultiplexedProtocol
from thrift.transport import TSocket, TTransport

from served_node import AINODE, ROOT, SMALL_MODEL, Node, main, make_certificate

THRIFT = Path(sys.argv.pop(1))
HOME = tempfile.TemporaryDirectory()
IDL = ROOT / "thrift" / "ainode.thrift"
subprocess.run([THRIFT, "--gen", "py", "-out", HOME.name, IDL], check=True)
sys.path.append(HOME.name)
from ainode_api import Admin, Forecaster, ttypes  # noqa: E402

TOKEN = "token-for-forecasts"
CONFIG = f"""
[auth]
token = "{TOKEN}"
admin_token = "token-for-operators"
[tls]
certificate = "node.crt"
key = "node.key"
"""
NODE = Node(HOME.name, CONFIG)
PORT = int(NODE.address.split(":")[1])


def connect():
    context = ssl.create_default_context(cafile=f"{HOME.name}/node.crt")
    link = TSocket.TSocket()
    link.setHandle(
        context.wrap_socket(
            socket.create_connection(("127.0.0.1", PORT)), server_hostname="127.0.0.1"
        )
    )
    protocol = TBinaryProtocol.TBinaryProtocol(TTransport.TFramedTransport(link))
    Forecaster.Client(protocol).handshake(ttypes.HandshakeRequest(token=TOKEN))
    return protocol


def wave(level):
    values = [level + math.sin(step / 2) for step in range(200)]
    return ttypes.Series(
        times=array("q", range(200)).tobytes(), values=array("d", values).tobytes()
    )


def forecast(client, horizon, series):
    options = ttypes.JobOptions(horizon=horizon, time_type="integer")
    return client.forecast(ttypes.ForecastRequest(options, series)).results


class PythonClientTest(unittest.TestCase):
    def setUp(self):
        self.protocol = connect()
        self.addCleanup(self.protocol.trans.close)
        self.client = Forecaster.Client(self.protocol)

    def test_forecasts_in_one_call(self):
        (result,) = forecast(self.client, 3, [wave(50)])
        self.assertEqual(list(array("q", result.times)), [200, 201, 202])
        self.assertAlmostEqual(array("d", result.forecast)[0], 50 + math.sin(100), delta=0.5)

    def test_streams_series_results_and_partial_horizons(self):
        series = [wave(level) for level in range(30)]
        options = ttypes.JobOptions(horizon=500, time_type="integer", partial_results=True)
        request = ttypes.ExchangeRequest(
            self.client.open_job(options).job_id, 0, [], False, 0, 1000
        )
        results, partials, state = {}, [], None
        while state != "completed":
            request.series = series[request.sequence : request.sequence + 4]
            request.end_of_input = request.sequence + 4 >= len(series)
            reply = self.client.exchange(request)
            self.assertIsNone(reply.status.error)
            results.update({result.index: result for result in reply.results})
            partials += reply.partial_results or []
            request.sequence, state = reply.accepted, reply.status.state
            request.acknowledged += len(reply.results)
        self.client.close_job(request.job_id)

        self.assertEqual(request.acknowledged, len(series))
        for index, whole in enumerate(forecast(self.client, 500, series)):
            streamed = array("d", results[index].forecast)
            self.assertAlmostEqual(streamed[-1], array("d", whole.forecast)[-1], delta=1e-3)
        self.assertTrue(partials)
        for partial in partials:
            self.assertTrue(results[partial.index].forecast.startswith(partial.forecast))

    def test_errors_are_typed_and_the_connection_goes_on(self):
        admin = Admin.Client(TMultiplexedProtocol.TMultiplexedProtocol(self.protocol, "Admin"))
        with self.assertRaises(ttypes.NodeError) as raised:
            admin.stop()
        self.assertEqual(raised.exception.code, "permission_denied")
        self.assertEqual(forecast(self.client, 1, [wave(1)])[0].status, "ok")

    def test_duckdb_reaches_the_same_node_on_its_hosts_openssl(self):
        script = (
            "import hashlib, sys, duckdb\n"
            "db = duckdb.connect(config={'allow_unsigned_extensions': True})\n"
            "db.execute('SET enable_progress_bar = false')\n"  # It prints once a query is slow.
            "db.load_extension(sys.argv[1])\n"
            "print(len(db.sql('FROM ainode.forecast_values([1, 3, 2], horizon => 2)').fetchall()))"
        )
        extension = subprocess.check_output([AINODE, "extension-path"], text=True).strip()
        variables = {
            "AINODE_ADDRESS": f"tls://127.0.0.1:{PORT}",
            "AINODE_TOKEN": TOKEN,
            "AINODE_CA_FILE": f"{HOME.name}/node.crt",
        }
        command = [sys.executable, "-c", script, extension]
        self.assertEqual(subprocess.check_output(command, env=os.environ | variables), b"2\n")


def setUpModule():
    make_certificate(THRIFT.with_name("openssl"), HOME.name)
    unittest.enterModuleContext(NODE)
    NODE.pull_or_skip(SMALL_MODEL)


if __name__ == "__main__":
    with HOME:
        main()
