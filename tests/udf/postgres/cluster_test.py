"""A cluster as `ainode.address`."""

import os
import subprocess
import tempfile

from etcd_server import running_etcd
from harness import PostgresTest
from served_node import Node, main, wait_until

COUNT = """SELECT count(*), count(DISTINCT k) FROM ainode.forecast_rows(
  'SELECT k, t, sin(t + k) AS y FROM generate_series(1, 3000) k, generate_series(1, 20) t',
  't', 'y', id_cols => ARRAY['k'], horizon => 2, model => 'naive') AS r(k int)"""


class Cluster(PostgresTest):
    models = ()

    @classmethod
    def node_config(cls):
        cls.etcd = cls.enterClassContext(running_etcd())
        for command in ["user add root:a-secret", "user grant-role root root", "auth enable"]:
            etcdctl = [os.environ["AINODE_TEST_ETCD"] + "/etcdctl", f"--endpoints={cls.etcd}"]
            subprocess.run([*etcdctl, *command.split()], check=True)
        cls.config = f'[cluster]\netcd = "{cls.etcd}"\nuser = "root"\npassword = "a-secret"\n'
        return cls.config

    @classmethod
    def server_settings(cls):
        return {
            "shared_preload_libraries": "ainode",
            "ainode.address": f"etcd://{cls.etcd}/main",
            "ainode.etcd_user": "root",
            "ainode.etcd_password": "a-secret",
        }

    def test_a_query_is_spread_over_the_nodes(self):
        home = self.enterContext(tempfile.TemporaryDirectory())
        other = self.enterContext(Node(home, self.config))
        wait_until(lambda: [node["state"] for node in other.list("cluster")] == 2 * ["online"])
        self.assertEqual(self.rows(COUNT), [(6000, 3000)])
        shares = [sum(job["answered"] for job in n.list("job", "list")) for n in (self.node, other)]
        self.assertEqual(sum(shares), 3000)
        self.assertNotIn(0, shares)
        self.assertEqual(
            dict(self.rows("SELECT node, sum(answered) FROM ainode.jobs() GROUP BY node")),
            {self.node.address: shares[0], other.address: shares[1]},
        )

    def test_totals_over_two_nodes_are_as_on_one(self):
        query = """SELECT id, step, mean, upper FROM ainode.forecast_rows(
          'SELECT k % 7 AS a, k, t, (k * t * t) % 13 / 9 AS y
           FROM generate_series(1, 1500) k, generate_series(1, 30) t', 't', 'y',
          id_cols => ARRAY['a', 'k'], horizon => 2, model => 'croston', cumulative => true,
          grouping_sets => ARRAY['', 'a']) AS r(a int, k int, step int, mean float8, upper float8),
          concat(a, '/', k) AS id ORDER BY 1, 2"""
        alone = self.rows(query)
        other = self.enterContext(
            Node(self.enterContext(tempfile.TemporaryDirectory()), self.config)
        )
        wait_until(lambda: [node["state"] for node in other.list("cluster")] == 2 * ["online"])
        self.assertEqual(len(alone), 2 * (1500 + 7 + 1))
        self.assertEqual(self.rows(query), alone)
        self.assertGreater(sum(job["answered"] for job in other.list("job", "list")), 0)

    def test_errors_name_the_settings(self):
        self.db.execute("SET ainode.etcd_password = 'wrong'")
        with self.fails("28000", "authentication failed", "ainode.etcd_password"):
            self.rows(COUNT)
        with self.fails("22023", "ainode.address", "etcd://host:port/NAME"):
            self.db.execute("SET ainode.address = 'etcd://127.0.0.1:1'")


if __name__ == "__main__":
    main()
