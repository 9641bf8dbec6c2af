"""An object that stores a callback to itself is collected, but never while C++ can still make that call."""

import gc
import threading
import weakref

import numpy as np
import pytest

import tfraw


class Job:
    def __init__(self, store):
        self.calls = []
        store(self)

    def work(self, *arguments):
        self.calls.append(arguments)


def in_function(job):
    job.function = tfraw.Fn(job.work)


def behind_pointer(job):
    job.params = tfraw.OpKernelContext.Params().runner(job.work)


def in_field_and_function(job):
    job.function = tfraw.Fn(lambda: job.work())
    job.params = tfraw.OpKernelContext.Params().inc_num_deferred_ops_function(job.function)


def behind_pointer_and_in_function(job):
    job.function = tfraw.RunnerFn(job.work)
    job.params = tfraw.OpKernelContext.Params().runner(job.function)


def by_method(job):
    job.options = tfraw.CallOptions()
    job.options.SetCancelCallback(job.work)


def by_registering(job):
    job.manager = tfraw.CancellationManager()
    job.manager.RegisterCallback(job.manager.get_cancellation_token(), job.work)


def by_constructor(job):
    job.container = tfraw.ScopedStepContainer(1, job.work)


def as_deallocator(job):
    job.pointer = tfraw.FloatPointer(4).deallocator(job.work)


def in_subclass(job):
    class Resource(tfraw.ResourceBase):
        def DebugString(self):
            return ""

    job.resource = Resource()
    job.resource.function = tfraw.Fn(job.work)


STORES = [
    in_function, behind_pointer, in_field_and_function, behind_pointer_and_in_function, by_method, by_constructor,
    by_registering,
    as_deallocator, in_subclass,
]  # fmt: skip


def collect():
    gc.collect(), gc.collect()


@pytest.mark.parametrize("store", STORES)
def test_a_cycle_through_a_callback_is_freed(store):
    Job(store)
    collect()
    count, job = tfraw.Pointer.totalCount(), Job(store)
    collect()
    assert tfraw.Pointer.totalCount() > count
    attributes = weakref.ref(array := np.ones(3))
    job.array = array
    del job, array
    collect()
    assert attributes() is None and tfraw.Pointer.totalCount() == count


def test_a_deallocator_runs_on_a_whole_object_and_after_the_holders():
    seen = []

    def store(job):
        job.pointer = tfraw.AllocatorAttributes.array(1).deallocator(
            lambda: seen.append((job.calls, job.params.isNull()))
        )
        job.params = tfraw.OpKernelContext.Params().output_attr_array(job.pointer)

    Job(store)
    collect()
    assert seen == [([], True)]


@pytest.mark.parametrize(
    "copy",
    [
        tfraw.Fn,
        lambda f: tfraw.OpKernelContext.Params().inc_num_deferred_ops_function(f).inc_num_deferred_ops_function(),
    ],
)
def test_a_copy_keeps_the_object_whole(copy):
    job = Job(in_function)
    alive, function = weakref.ref(job), copy(job.function)
    del job
    collect()
    function(), alive().function()
    assert alive().calls == [(), ()]


def test_a_callback_that_waits_in_a_pool_keeps_the_object_whole():
    may_start, has_run = threading.Event(), threading.Event()

    def store(job):
        job.pool = tfraw.thread.ThreadPool(tfraw.Env.Default(), "pool", 1)
        job.function = tfraw.Fn(lambda: job.pool.NumThreads() and has_run.set())
        job.pool.Schedule(may_start.wait), job.pool.Schedule(job.function)

    alive = weakref.ref(Job(store))
    collect()
    assert alive().function
    may_start.set()
    assert has_run.wait(60)


def test_an_array_keeps_memory_whose_deallocator_is_in_a_cycle():
    job = Job(as_deallocator)
    calls, array = job.calls, job.pointer.numpy()
    del job
    collect()
    assert (calls, array.tolist()) == ([], [0] * 4)
    del array
    collect()
    assert len(calls) == 1


def test_each_deallocator_runs_once_and_is_then_freed():
    data, jobs = tfraw.FloatPointer(16), [Job(id) for _ in range(3)]
    tensors = [tfraw.TF_NewTensor(tfraw.TF_FLOAT, [16], 1, data, 64, job.work, None) for job in jobs[:2]]
    with pytest.raises(tfraw.StatusError):
        tfraw.TF_NewTensor(tfraw.TF_FLOAT, [-16], 1, data, 64, jobs[2].work, None)
    del tensors[0]
    assert [len(job.calls) for job in jobs] == [1, 0, 0]
    alive = list(map(weakref.ref, jobs))
    del jobs
    collect()
    assert [job() is not None for job in alive] == [False, True, False]


@pytest.mark.parametrize("outer", [tfraw.AllocatorWrapper, lambda inner: tfraw.TrackingAllocator(inner, True)])
def test_an_allocator_outlives_a_buffer_that_tensorflow_has(outer):
    tracker = tfraw.TrackingAllocator(tfraw.cpu_allocator(), True)
    live = tracker.GetSizes
    tensor = tfraw.Tensor(outer(tfraw.AllocatorWrapper(tracker)), tfraw.DT_FLOAT, [64])
    store = tfraw.NewLocalRendezvous(1)
    key = tfraw.Rendezvous.ParsedKey()
    name = "/job:a/replica:0/task:0/cpu:0"
    tfraw.Rendezvous.ParseKey(tfraw.Rendezvous.CreateKey(name, 1, name, "x", tfraw.FrameAndIter(0, 0)), key).check()
    store.Send(key, tfraw.Rendezvous.Args(), tensor, False).check()
    del tensor
    collect()
    assert live()[2] == 256
    store.Recv(key, tfraw.Rendezvous.Args(), tfraw.Tensor(), tfraw.BoolPointer(1)).check()
    del store
    assert live()[2] == 0
