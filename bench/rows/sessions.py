"""`tanh(x @ w)` on four floats, with an array in and an array out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.results import CPP, TFRAW, Peers, Row, at_least
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import api, in_each
from bench.workers import plain_cpp

PRIVATE = "private callable"
WEIGHTS, FEED = np.ones((4, 4), np.float32), np.full((1, 4), 0.25, np.float32)


def ours() -> dict[str, Job]:
    source, sessions = "session.run(y, {x: feed})", {"session": _with_tfraw(0), "unpooled session": _with_tfraw(-1)}
    return {job: _checked(source, names) for job, names in sessions.items()}


def _checked(source: str, names: dict[str, Any]) -> Job:
    np.testing.assert_allclose(eval(source, names.copy()), np.tanh(FEED @ WEIGHTS), rtol=1e-5)
    return statement(source, names)


def rows(effort: Effort) -> Iterator[Row]:
    yield _row("Small graph in a session, default config", "session", 0, effort)
    unpooled = _row("Small graph in a session, no inter-op pool", "unpooled session", -1, effort)
    yield unpooled
    beside_private = {name: unpooled.samples[name] for name in (TFRAW, PRIVATE)}
    yield Row("The same run, with no pool", beside_private, at_least(PRIVATE, 1))


def _row(work: str, plain_job: str, inter_op_threads: int, effort: Effort) -> Row:
    theirs, peers = _with_tensorflow(inter_op_threads), Peers()
    sources = {
        "Session.run": ("session.run(y, {x: feed})", theirs),
        "make_callable": ("public_callable(feed)", theirs),
        PRIVATE: ("private_callable(feed)[0]", theirs),
    }
    jobs = in_each(__name__, plain_job, peers) | {name: _checked(*source) for name, source in sources.items()}
    jobs |= peers.job(CPP, lambda: plain_cpp().job(plain_job))
    return Row(work, short_rounds(jobs, effort), at_least("Session.run", 3), peers.missing)


def _with_tfraw(inter_op_threads: int) -> dict[str, Any]:
    scope, ops, config = api.Scope.NewRootScope(), api.ops, api.ConfigProto()
    x = ops.Placeholder(scope, api.DT_FLOAT)
    y = ops.Tanh(scope, ops.MatMul(scope, x, WEIGHTS))
    config.set_inter_op_parallelism_threads(inter_op_threads)
    return {"session": tfraw.ScopeSession(scope, config), "x": x, "y": y, "feed": FEED}


def _with_tensorflow(inter_op_threads: int) -> dict[str, Any]:
    from tensorflow.core.protobuf.config_pb2 import CallableOptions

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32)
        y = tf.tanh(tf.raw_ops.MatMul(a=x, b=WEIGHTS))
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=inter_op_threads)
    session = tf.compat.v1.Session(graph=graph, config=config)
    return {
        "session": session,
        "public_callable": session.make_callable(y, [x]),
        "private_callable": session._make_callable_from_options(CallableOptions(feed=[x.name], fetch=[y.name])),
        "x": x,
        "y": y,
        "feed": FEED,
    }
