"""Starts and stops servers. test_graph_examples.py runs it in a network namespace that has only its own loopback."""

import os
import signal
import socket
import sys
import threading

import pytest

import tfraw
from tfraw import ops

PORT = 2222


def definition(host="127.0.0.1", port=PORT):
    task = f'tasks {{ key: 0 value: "{host}:{port}" }}'
    return tfraw.ServerDef.from_text(f'protocol: "grpc" job_name: "w" cluster {{ job {{ name: "w" {task} }} }}')


def started(host="127.0.0.1"):
    tfraw.NewServer(definition(host), server := tfraw.ServerInterface.null()).check()
    server.Start().check()
    return server


def reachable(port=PORT):
    """The last digit of each loopback address at which something listens."""
    found = []
    for last in (1, 2):
        with socket.socket() as client:
            found += [last] if client.connect_ex((f"127.0.0.{last}", port)) == 0 else []
    return found


def count_on_server():
    scope = tfraw.Scope.NewRootScope()
    table = ops.Stage(scope, [ops.Const(scope, 1)], ops.Stage.SharedName("s"))
    size = ops.StageSize(scope, [tfraw.DT_INT32], ops.StageSize.SharedName("s"))
    with tfraw.ScopeSession(scope, tfraw.SessionOptions().target(f"grpc://127.0.0.1:{PORT}")) as session:
        session.run(targets=table)
        return int(session.run(size))


def only_the_named_address():
    for host, expected in (("127.0.0.1", [1]), ("127.0.0.2", [2]), ("localhost", [1]), ("0.0.0.0", [1, 2])):
        with started(host):
            assert reachable() == expected, host
        assert reachable() == [], host
    with pytest.raises(tfraw.StatusError, match="no address of this machine"):
        started("192.0.2.1")


def every_ending_ends_the_listening():
    server = started()
    del server
    assert reachable() == []
    tfraw.NewServer(definition(), never_started := tfraw.ServerInterface.null()).check()
    never_started.close()
    assert reachable() == []
    server = started()
    server.Stop().check()
    assert reachable() == [] and not server.Start().ok()
    with socket.create_server(("127.0.0.1", PORT)):
        server.close()
        assert reachable() == [1]


def a_forked_child_does_not_keep_the_port():
    server, (parent_end, child_end) = started(), socket.socketpair()
    if not (child := os.fork()):
        parent_end.close()
        child_end.send(b"!")
        os._exit(len(child_end.recv(1)))
    with parent_end:
        assert parent_end.recv(1) and reachable() == [1]
        server.close()
        assert reachable() == []
    assert os.waitpid(child, 0)[1] == 0


def a_signal_reaches_a_thread_that_joins():
    server = started()
    signal.signal(signal.SIGALRM, lambda *_: server.Stop().check())
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    server.Join().check()
    assert reachable() == []


def ctrl_c_ends_a_join_of_the_c_api():
    data, status = definition().SerializeAsString(), tfraw.TF_NewStatus()
    with tfraw.TF_NewServer(data, len(data), status) as server:
        tfraw.TF_ServerStart(server, status)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            tfraw.TF_ServerJoin(server, status)
        assert reachable() == [1]


def a_port_that_cannot_be_had_is_named():
    with pytest.raises(tfraw.StatusError, match="port 70000"):
        tfraw.NewServer(definition(port=70000), tfraw.ServerInterface.null())
    with socket.create_server(("127.0.0.1", PORT + 9)), pytest.raises(tfraw.StatusError, match="in use"):
        tfraw.NewServer(definition(port=PORT + 9), tfraw.ServerInterface.null())


def closing_ends_connections_and_joins():
    server = started()
    join, outcomes = tfraw.ServerInterface.cast(server).Join, []
    (waiter := threading.Thread(target=lambda: outcomes.append(join().ok()))).start()
    with socket.create_connection(("127.0.0.1", PORT), timeout=30) as client:
        assert client.recv(1)  # The server's greeting.
        server.close()
        while client.recv(4096):
            pass
    waiter.join()
    assert outcomes == [True]


def a_new_server_on_the_port_starts_afresh():
    for _ in range(2):
        with started():
            assert [count_on_server(), count_on_server()] == [1, 2]


def the_c_api_and_eager_contexts():
    status, data = tfraw.TF_NewStatus(), definition().SerializeAsString()
    tfraw.TF_ServerStart(server := tfraw.TF_NewServer(data, len(data), status), status)
    assert reachable() == [1]
    tfraw.TF_DeleteServer(server)
    assert reachable() == []
    context = tfraw.TFE_NewContext(tfraw.TFE_NewContextOptions(), status)
    for port in (PORT, PORT + 1):
        data = definition(port=port).SerializeAsString()
        tfraw.TFE_ContextSetServerDef(context, 0, data, len(data), status)
        assert (tfraw.TF_Message(status), reachable(port)) == ("", [1])
    assert reachable(PORT) == []
    context.close()
    assert reachable(PORT + 1) == []


if __name__ == "__main__":
    assert os.readlink("/proc/self/ns/net") != sys.argv[1], "this is the namespace of the tests"
    only_the_named_address()
    every_ending_ends_the_listening()
    a_forked_child_does_not_keep_the_port()
    a_signal_reaches_a_thread_that_joins()
    ctrl_c_ends_a_join_of_the_c_api()
    a_port_that_cannot_be_had_is_named()
    closing_ends_connections_and_joins()
    a_new_server_on_the_port_starts_afresh()
    the_c_api_and_eager_contexts()
    print("done")
