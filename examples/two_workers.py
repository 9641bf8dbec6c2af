"""Runs one graph across two worker processes, on TensorFlow's own gRPC runtime.

Each server listens only on its own address, but has no authentication, and runs any graph that it is sent. So this
example first moves into a network namespace of its own, which other programs cannot reach. It needs `unshare` and `ip`.
"""

import multiprocessing
import os
import sys
from multiprocessing.synchronize import Barrier

import numpy as np

import tfraw
from tfraw import ops

ADDRESSES = ("127.0.0.1:2222", "127.0.0.1:2223")


def serve(task: int, started: Barrier) -> None:
    definition = tfraw.ServerDef.from_text(f'protocol: "grpc" job_name: "worker" task_index: {task}')
    job = definition.mutable_cluster().add_job()
    job.set_name("worker")
    for index, address in enumerate(ADDRESSES):
        job.mutable_tasks()[index] = address
    server = tfraw.ServerInterface.null()
    tfraw.NewServer(definition, server).check()
    server.Start().check()
    started.wait()
    server.Join().check()


def main() -> None:
    processes = multiprocessing.get_context("spawn")
    started = processes.Barrier(len(ADDRESSES) + 1)
    for task in range(len(ADDRESSES)):
        processes.Process(target=serve, args=(task, started), daemon=True).start()
    started.wait(timeout=60)  # A session would wait for ever for a worker that failed.

    scope = tfraw.Scope.NewRootScope()
    first, second = (scope.WithDevice(f"/job:worker/task:{task}") for task in range(2))
    x = ops.Placeholder(first, tfraw.DT_FLOAT)
    result = ops.Square(second, ops.MatMul(first, x, x))
    matrix = np.arange(4, dtype=np.float32).reshape(2, 2)

    with tfraw.ScopeSession(scope, tfraw.SessionOptions().target(f"grpc://{ADDRESSES[0]}")) as session:
        print("result:", session.run(result, {x: matrix}).tolist())

        trace, metadata = tfraw.RunOptions.from_text("trace_level: FULL_TRACE"), tfraw.RunMetadata()
        feeds = [(x.asOutput().name(), tfraw.Tensor.from_numpy(matrix))]
        session.session.Run(trace, feeds, [result.asOutput().name()], [], tfraw.TensorVector(), metadata).check()
        for device in metadata.step_stats().dev_stats():
            for node in device.node_stats():
                if node.node_name() in ("MatMul", "Square"):
                    print(node.node_name(), "ran on", device.device())


if __name__ == "__main__":
    if sys.argv[1:] == ["--isolated"]:
        main()
    else:
        script = 'ip link set lo up && no_grpc_proxy=127.0.0.1 exec "$0" "$1" --isolated'
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", "sh", "-c", script, sys.executable, __file__])
