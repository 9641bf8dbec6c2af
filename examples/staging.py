"""A staging area of capacity 2 between a producer thread and the main one."""

import threading

import numpy as np

import tfraw
from tfraw import ops

scope = tfraw.Scope.NewRootScope()
value = ops.Placeholder(scope.WithOpName("value"), tfraw.DT_INT32)

# Each builder returns a copy, which keeps the temporary strings that it points to.
attrs = ops.Stage.Capacity(2).Container("-".join(["my", "container"])).SharedName("queue".upper())
print("attrs:", attrs.capacity_(), attrs.container_(), attrs.shared_name_())
ops.Stage(scope.WithOpName("put"), [value], attrs)
same_area = ops.Unstage.Capacity(2).Container("my-container").SharedName("QUEUE")
ops.Unstage(scope.WithOpName("take"), [tfraw.DT_INT32], same_area)

graph = tfraw.GraphDef()
scope.ToGraphDef(graph).check()
options = tfraw.SessionOptions()
options.config().set_inter_op_parallelism_threads(2)  # A blocked Stage occupies one.
options.config().set_use_per_session_threads(True)
session = tfraw.NewSession(options)
session.Create(graph).check()

staged = threading.Semaphore(0)


def produce() -> None:
    for number in (10, 20, 30):
        session.Run([("value", tfraw.Tensor(number))], [], ["put"], None).check()
        staged.release()


def take() -> int:
    outputs = tfraw.TensorVector()
    session.Run([], ["take"], [], outputs).check()
    return int(np.asarray(outputs[0]))


producer = threading.Thread(target=produce)
producer.start()
staged.acquire()
staged.acquire()
print("third is blocked:", not staged.acquire(timeout=0.5))
print("taken:", [take(), take(), take()])
producer.join()
