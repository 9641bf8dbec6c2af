"""Grappler passes written in Python."""

import numpy as np
import pytest

import tfraw
from support import run_example

SINE = """
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "Sin" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
"""


def sine_of_zero(options):
    session, outputs = tfraw.NewSession(options), tfraw.TensorVector()
    session.Create(tfraw.GraphDef.from_text(SINE)).check()
    session.Run([("x", np.zeros((), np.float32))], ["y"], [], outputs).check()
    return float(np.asarray(outputs[0]))


def replacing(old, new):
    def rewrite(graph):
        for node in graph.mutable_node():
            if node.op() == old:
                node.set_op(new)

    return rewrite


@pytest.mark.example
def test_the_example():
    assert run_example("graph_pass.py").splitlines() == [
        "with the pass: 1.0",
        "without it: 0.0",
        "raised: this pass cannot rewrite it",
    ]


def test_passes_nest_in_order_and_leave_the_config_as_it_was():
    options = tfraw.SessionOptions()
    with (
        tfraw.graph_pass(replacing("Sin", "Cos"), options.config()),
        tfraw.graph_pass(replacing("Cos", "Sigmoid"), options.config()),
    ):
        assert sine_of_zero(options) == 0.5
    assert (sine_of_zero(options), options.config().ByteSizeLong()) == (0, 0)


def test_a_pass_runs_once_and_may_keep_its_graph():
    options, kept = tfraw.SessionOptions(), []
    with tfraw.graph_pass(kept.append, options.config()):
        sine_of_zero(options)
    (graph,) = kept
    assert "Sin" in [node.op() for node in graph.node()]


@pytest.mark.parametrize(("result", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: "graph", TypeError)])
def test_a_failing_pass_fails_the_run(result, error):
    def rewrite(graph):
        replacing("Sin", "Cos")(graph)
        return result()

    options, values = tfraw.SessionOptions(), []
    with pytest.raises(error), tfraw.graph_pass(rewrite, options.config()):
        values.append(sine_of_zero(options))
    assert values == []


def test_a_subclass_comes_back_from_the_registry_and_its_exception_reaches_the_session():
    class Failing(tfraw.grappler.CustomGraphOptimizer):
        def name(self):
            return "Failing"

        def UsesFunctionLibrary(self):
            return False

        def Init(self, config):
            pass

        def Optimize(self, cluster, item, optimized):
            raise ArithmeticError(item.graph().node_size())

    registry = tfraw.grappler.CustomGraphOptimizerRegistry
    registry.RegisterOptimizerOrDie(Failing, "Failing")
    assert type(registry.CreateByNameOrNull("Failing")) is Failing
    with pytest.raises(ValueError, match="already registered"):
        registry.RegisterOptimizerOrDie(Failing, "Failing")

    options = tfraw.SessionOptions()
    rewriting = options.config().mutable_graph_options().mutable_rewrite_options()
    rewriting.set_min_graph_nodes(-1)
    rewriting.set_meta_optimizer_iterations(tfraw.RewriterConfig.ONE)
    rewriting.add_custom_optimizers().set_name("Failing")
    with pytest.raises(ArithmeticError, match="2"):
        sine_of_zero(options)
