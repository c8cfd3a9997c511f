"""Parallel map, on local threads or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice

from ..engines import set_thread_count
from ..errors import ArgumentError, MemoryLimitError
from ..runtime.memory import memory_budget
from ..runtime.system_resources import get_cpu_count
from ..runtime.tasks import Task, wait_cancellable
from ..values.formatters import format_integer
from ..values.validation import validate_integer
from .dask_client import connect_cluster

_MAX_JOBS = 1024
_MAX_PENDING_CLUSTER_ITEMS = 512


def validate_job_count(jobs: int) -> int:
    jobs = validate_integer(jobs, "jobs")
    if not 1 <= jobs <= _MAX_JOBS:
        raise ArgumentError(f"jobs must be from 1 to {_MAX_JOBS:,}, got {format_integer(jobs)}")
    return jobs


@contextmanager
def map_unordered[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Iterator[Result]]:
    """Provide an iterator of `function(item)` for each of `items`, in completion order.

    The calls run on `jobs` threads, or on the Dask cluster at `scheduler`. Exiting the context
    cancels the unfinished calls.
    """
    function = partial(_call_single_threaded, function)
    with ExitStack() as stack:
        if scheduler is not None:
            cluster = stack.enter_context(connect_cluster(scheduler))
            submit = partial(cluster.submit, function)
            yield _iter_completed_results(
                submit, items, _MAX_PENDING_CLUSTER_ITEMS, cluster.check_workers
            )
            return
        jobs = get_cpu_count() if jobs is None else validate_job_count(jobs)
        stack.enter_context(memory_budget.reserve_engine_memory())
        # Threads are sufficient, since the kernels release the GIL.
        thread_pool = stack.enter_context(ThreadPoolExecutor(jobs, "Sparse Life lab"))
        tasks: set[Task[Result]] = set()
        stack.callback(_cancel_tasks, tasks)

        def submit_task(item: Item) -> Future[Result]:
            task = Task(partial(function, item))
            tasks.add(task)
            task.future.add_done_callback(lambda _: tasks.discard(task))
            return task.start(thread_pool).future

        yield _iter_completed_results(submit_task, items, 2 * jobs)


def map_ordered[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Apply `function` to `items` in parallel, and yield the results in input order."""
    pending_results: dict[int, Result] = {}
    next_index = 0
    with map_unordered(lambda pair: (pair[0], function(pair[1])), enumerate(items)) as results:
        for index, result in results:
            pending_results[index] = result
            while next_index in pending_results:
                yield pending_results.pop(next_index)
                next_index += 1


def _cancel_tasks[Result](tasks: set[Task[Result]]) -> None:
    for task in tasks.copy():
        task.cancel()


def _call_single_threaded[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    with set_thread_count(1):
        return function(item)


def _iter_completed_results[Item, Result](
    submit: Callable[[Item], Future[Result]],
    items: Iterable[Item],
    max_concurrency: int,
    cancel_stalled: Callable[[], Iterable[Future[Result]]] = tuple,
) -> Iterator[Result]:
    """Keep up to `max_concurrency` items running, and yield their results.

    `cancel_stalled` is called after each wait. The items of the futures that it returns are
    submitted again.

    Concurrent items can exceed the memory limit although each fits alone. An item that raises
    MemoryLimitError is retried with a lower concurrency.
    """
    queued_items = iter(items)
    running_futures: dict[Future[Result], tuple[Item, int]] = {}
    while True:
        batch = list(islice(queued_items, max(max_concurrency - len(running_futures), 0)))
        concurrency = len(running_futures) + len(batch)
        for item in batch:
            running_futures[submit(item)] = item, concurrency
        if not running_futures:
            return
        finished_futures = wait_cancellable(running_futures)
        for future in cancel_stalled():
            finished_futures.discard(future)
            queued_items = chain([running_futures.pop(future)[0]], queued_items)
        while finished_futures:
            future = finished_futures.pop()
            item, submit_concurrency = running_futures.pop(future)
            if isinstance(error := future.exception(), MemoryLimitError) and submit_concurrency > 1:
                # The frames of the traceback reference the engine's memory.
                error.__traceback__ = error.__context__ = None
                max_concurrency = min(max_concurrency, submit_concurrency // 2)
                queued_items = chain([item], queued_items)
            else:
                yield future.result()
