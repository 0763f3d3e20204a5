"""An event loop with virtual time, on which simulated processes can be paused and killed.

Every callback runs in the context of one `Process`, or of none if it is the simulator's own. Time
stands still while anything is ready, and then jumps to the next timer.
"""

import asyncio
import gc
import heapq
import itertools
import sys
from collections import deque
from contextvars import Context, ContextVar, copy_context

_PROCESS = ContextVar("process", default=None)
_MAX_STEPS_AT_ONE_TIME = 2_000_000


def current_process():
    return _PROCESS.get()


def outside(delay_s, callback, *args):
    """Call later, on behalf of no process: it happens whatever becomes of the caller."""
    return asyncio.get_running_loop().call_later(delay_s, callback, *args, context=Context())


class Process:
    def __init__(self, name):
        self.name = name
        self.dead = False
        self.held = None
        """While it is paused, the callbacks that wait for it."""
        self.tasks = {}
        self.context = Context()
        self.context.run(_PROCESS.set, self)

    def call_soon(self, callback, *args):
        if not self.dead:
            asyncio.get_running_loop().call_soon(callback, *args, context=self.context)

    def call_later(self, delay_s, callback, *args):
        asyncio.get_running_loop().call_later(delay_s, callback, *args, context=self.context)

    def start(self, coroutine):
        return asyncio.get_running_loop().create_task(coroutine, context=self.context.copy())

    def pause(self):
        if self.held is None and not self.dead:
            self.held = []

    def resume(self):
        held, self.held = self.held or [], None
        if held:
            asyncio.get_running_loop().ready.extend(held)

    def kill(self):
        """Its tasks unwind, but no timer of its fires, and it can reach nobody."""
        self.dead = True
        self.resume()
        for task in list(self.tasks):
            task.cancel()
        if self.tasks:  # A task may wait again as it unwinds.
            outside(0.001, self.kill)


class _Handle:
    __slots__ = ("args", "callback", "context", "is_timer")

    def __init__(self, callback, args, context, is_timer):
        self.callback, self.args, self.is_timer = callback, args, is_timer
        self.context = copy_context() if context is None else context

    def cancel(self):
        self.callback = self.args = None

    def cancelled(self):
        return self.callback is None


class VirtualLoop(asyncio.AbstractEventLoop):
    def __init__(self):
        self.ready = deque()
        self.faults = []
        """What a real loop would log as an unhandled exception, in a process that was alive."""
        self._timers = []
        self._order = itertools.count()
        self._now = 0.0
        self._ended = False

    def run(self, coroutine):
        # When the cycle collector runs depends on what ran before, and it runs finalisers.
        hooks, collecting = sys.get_asyncgen_hooks(), gc.isenabled()
        gc.collect()
        gc.disable()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=self._finish_generator)
        asyncio._set_running_loop(self)
        try:
            main = self.create_task(coroutine)
            while not main.done():
                self._run_what_is_ready()
                if not main.done():
                    self._jump()
            return main.result()
        finally:
            self._ended = True
            asyncio._set_running_loop(None)
            sys.set_asyncgen_hooks(*hooks)
            if collecting:
                gc.enable()

    def time(self):
        return self._now

    def call_soon(self, callback, *args, context=None):
        self.ready.append(handle := _Handle(callback, args, context, False))
        return handle

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self._now + delay, callback, *args, context=context)

    def call_at(self, when, callback, *args, context=None):
        handle = _Handle(callback, args, context, True)
        heapq.heappush(self._timers, (when, next(self._order), handle))
        return handle

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coroutine, *, name=None, context=None):
        task = asyncio.Task(coroutine, loop=self, name=name, context=context)
        if process := current_process() if context is None else context.get(_PROCESS):
            process.tasks[task] = None
            task.add_done_callback(process.tasks.pop, context=Context())
            if process.dead:
                task.cancel()
        return task

    def call_exception_handler(self, context):
        process = current_process()
        if not self._ended and not (process and process.dead):
            self.faults.append((context["message"], context.get("exception")))

    def get_debug(self):
        return False

    def is_closed(self):
        return self._ended

    def is_running(self):
        return not self._ended

    def _finish_generator(self, generator):
        if not self._ended:
            self.create_task(generator.aclose())

    def _run_what_is_ready(self):
        ready = self.ready
        for _ in range(_MAX_STEPS_AT_ONE_TIME):
            if not ready:
                return
            handle = ready.popleft()
            if handle.callback is None:
                continue
            if process := handle.context.get(_PROCESS):
                if process.held is not None:
                    process.held.append(handle)
                    continue
                if process.dead and handle.is_timer:
                    continue
            try:
                handle.context.run(handle.callback, *handle.args)
            except Exception as fault:
                if not (process and process.dead):
                    self.faults.append(("a callback failed", fault))
        raise RuntimeError("Something keeps running, and never waits for time to pass.")

    def _jump(self):
        timers = self._timers
        if not timers:
            raise RuntimeError("Everything waits, and no timer is set.")
        self._now = max(self._now, timers[0][0])
        while timers and timers[0][0] <= self._now:
            self.ready.append(heapq.heappop(timers)[2])
