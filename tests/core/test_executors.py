import importlib
import operator
import os
import socket
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

import dask.config
import pytest
from distributed import Client

from polyarm.core.errors import InputError, PolyarmError
from polyarm.core.executors import ordered_results, scheduler

PAIRS = [(number, 2) for number in range(10)]


class Immediate:
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def before_waiting(monkeypatch, action):
    monkeypatch.setattr("polyarm.core.executors.wait", lambda *given, **named: (action(), wait(*given, **named))[1])


def test_results_come_in_order_with_or_without_an_executor():
    with ThreadPoolExecutor(3) as threads:
        for executor in None, threads:
            assert list(ordered_results(executor, operator.mul, PAIRS, ahead=4)) == list(range(0, 20, 2))


def test_a_finished_result_is_handed_over_before_more_is_sent():
    waiting = iter(PAIRS)
    assert next(ordered_results(Immediate(), operator.mul, waiting)) == 0
    assert len(list(waiting)) == 9


def test_no_more_than_so_many_calls_are_under_way(monkeypatch):
    waiting, full = iter(PAIRS), threading.Event()
    before_waiting(monkeypatch, full.set)
    with ThreadPoolExecutor(1) as thread:
        assert next(ordered_results(thread, lambda *_: full.wait(), waiting, ahead=4))
    assert len(list(waiting)) == 6


def test_what_is_no_executor_is_refused():
    with pytest.raises(InputError, match="executor is 4"):
        next(ordered_results(4, operator.mul, PAIRS))


def test_a_task_that_kills_every_worker_ends_in_a_message(local_cluster):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(n_workers=1) as cluster,
        Client(cluster, set_as_default=False) as client,
        pytest.raises(PolyarmError, match="worker died each time"),
    ):
        next(ordered_results(client, os._exit, [(1,)]))


def test_a_worker_without_our_modules_is_told_of(local_cluster):
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster,
        pytest.raises(InputError, match=r"cannot import polyarm\.absent"),
        scheduler(cluster.scheduler_address) as client,
    ):
        next(ordered_results(client, importlib.import_module, [("polyarm.absent",)]))


def test_a_scheduler_with_no_workers_says_so_and_its_loss_ends_in_a_message(local_cluster, capsys, monkeypatch):
    with local_cluster(n_workers=0) as cluster, scheduler(cluster.scheduler_address) as client:
        assert "has no workers yet" in capsys.readouterr().err
        before_waiting(monkeypatch, cluster.close)
        with pytest.raises(PolyarmError, match="scheduler was lost"):
            next(ordered_results(client, operator.mul, PAIRS))


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("", "such as tcp"),
        ("127.0.0.1", "such as tcp"),
        ("127.0.0.1:port", "such as tcp"),
        ("127.0.0.1:99999", "such as tcp"),
        ("http://127.0.0.1:{}/status", "such as tcp"),
        ("tls://127.0.0.1:{}", "needs certificates"),
    ],
)
def test_an_address_that_cannot_work_is_refused_at_once(address, message):
    with (
        socket.create_server(("127.0.0.1", 0)) as ours,
        pytest.raises(InputError, match=message),
        scheduler(address.format(ours.getsockname()[1])),
    ):
        pass
