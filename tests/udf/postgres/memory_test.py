"""What a backend holds, across failures and sizes."""

import socket
from pathlib import Path

from harness import PostgresTest
from served_node import main

MIB = 1 << 20


class Memory(PostgresTest):
    models = ()

    def held_bytes(self, figure):
        status = Path(f"/proc/{self.db.info.backend_pid}/status").read_text()
        return int(status.split(figure + ":")[1].split()[0]) * 1024

    def descriptors(self):
        # The backend reads its own, which another user may not.
        return self.value("SELECT count(*) FROM pg_ls_dir('/proc/self/fd')")

    def test_a_thousand_failed_calls_leak_nothing(self):
        self.db.execute("""CREATE TABLE t AS SELECT k, current_date + i AS t, i AS y
          FROM generate_series(1, 3) k, generate_series(1, 1000 * k - 999) i""")
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        call = "SELECT ainode.forecast('{}', 't', 'y', '{{k}}', 1, model => '{}', on_error => '{}')"
        dividing = "SELECT k, t, 1 / (y - 2000) AS y FROM t"
        failures = [
            ("22023", call.format("t", "naive", "never")),
            ("42704", call.format("t", "absent", "status")),
            ("22000", call.format("t", "naive", "fail")),
            ("22012", call.format(dividing, "naive", "status")),
            (
                "08001",
                f"SET ainode.address = '127.0.0.1:{closed.getsockname()[1]}'; "
                + call.format("t", "naive", "status"),
            ),
        ]

        def fail(times):
            for state, query in failures * (times // len(failures)):
                with self.fails(state):
                    self.db.execute(query, prepare=False)
            return self.descriptors(), self.held_bytes("RssAnon")

        descriptors, held = fail(100)
        descriptors_after, held_after = fail(1000)
        self.assertEqual(descriptors_after, descriptors)
        self.assertLess(held_after - held, MIB // 4)

    def test_memory_does_not_grow_with_the_table(self):
        def peak_after(series):
            source = f"""SELECT k, t, t % 7 AS y FROM generate_series(1, {series}) k,
              generate_series(1, 200) t"""
            query = """SELECT count(forecast) FROM ainode.forecast_rows(%s, 't', 'y', '{k}', 50,
              model => 'naive') AS t(k int, forecast float8)"""
            self.assertEqual(self.value(query, [source]), 50 * series)
            return self.held_bytes("VmHWM")

        # A costly query would load LLVM.
        self.db.execute("SET jit = off")
        idle = peak_after(1)
        # The series take 122 MiB on the wire, and their results as much.
        self.assertLess(peak_after(40_000) - idle, 64 * MIB)


if __name__ == "__main__":
    main()
