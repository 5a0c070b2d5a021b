"""A thread pool that processes recordings concurrently and yields the results in input order."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from threading import Event

from linesift_reference.errors import LinesiftError

from ..audio.inputs import Input
from ..pipeline.sink import Sink

MAX_PENDING_PER_THREAD = 8  # submitted jobs whose results have not been yielded


class WorkerPool(Sink):
    """Runs one job per input. It is also a sink of each job, which makes the job cancellable."""

    needs_segments = False

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        self._stop_event = Event()

    def on_samples(self, block: object) -> None:
        """Abort the calling job if `map` has exited, for example after SIGINT."""
        if self._stop_event.is_set():
            raise KeyboardInterrupt

    def map[T](
        self, job: Callable[[Input], T], inputs: Sequence[Input]
    ) -> Generator[T | LinesiftError]:
        """Yield the result of `job` for each of `inputs`, or the `LinesiftError` that it raised."""

        def run_job(source: Input) -> T | LinesiftError:
            try:
                return job(source)
            except LinesiftError as error:
                return error

        if self._thread_count == 1 or len(inputs) == 1:
            yield from map(run_job, inputs)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        executor = ThreadPoolExecutor(self._thread_count)
        futures: deque[Future[T | LinesiftError]] = deque()
        try:
            for source in inputs:
                futures.append(executor.submit(run_job, source))
                if len(futures) > MAX_PENDING_PER_THREAD * self._thread_count:
                    yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()
        finally:
            self._stop_event.set()
            executor.shutdown(cancel_futures=True)
